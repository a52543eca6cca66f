// Totals are those of ptxas, which places a module's internal object after a kernel's own.
// REQUIRES: nvcc
// RUN: %smem -O2 -S -fplugin-arg-smem-report=%t.json %s -o %t.ptx
// RUN: %ptxas -v -arch=sm_90 %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=PTXAS
// RUN: FileCheck %s < %t.json
// PTXAS-COUNT-2: 48644 bytes smem
// CHECK-COUNT-2: "total":{{ *}}48644
#include <smem/macros.h>

static __device__ int broadcast(int value) {
  SMEM_SHARED int first;
  if (threadIdx.x == 0) first = value;
  __syncthreads();
  return first;
}

template <int Turn> SMEM_BLOCK(64) __global__ void rotate(int *io) {
  const int first = broadcast(io[0]);
  SMEM_SHARED_ALIGNED(1024) int tile[12160];
  tile[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  io[threadIdx.x] = tile[(threadIdx.x + Turn) % 64] + first;
}
template __global__ void rotate<1>(int *);
template __global__ void rotate<2>(int *);
