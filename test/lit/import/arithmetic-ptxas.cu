// The expected results are those of NVIDIA's assembler, which folds them and so drops the barrier.
// REQUIRES: cuda, nvcc
// RUN: %plain -O2 -DONLY_WHAT_PTXAS_FOLDS -S %s -o %t.ptx
// RUN: %nvcc -cubin -arch=sm_90 --resource-usage %t.ptx -o %t.cubin 2>&1 | FileCheck %s

// CHECK: used 0 barriers

#include "Inputs/arithmetic.h"

__global__ void computes() {
  if (!all_as_expected()) __syncthreads();
}
