// Integer PTX is followed exactly. A result other than the expected one would lead to a race.
// RUN: %smem -fsyntax-only %s -fplugin-arg-smem-audit -fplugin-arg-smem-remarks 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %smem -fsyntax-only %s -fplugin-arg-smem-audit -DFAULT 2>&1 | FileCheck %s --check-prefix=FAULT

// CHECK: 'computes'{{.*}}[smem-proved]
// FAULT: [smem-race]

#include "Inputs/arithmetic.h"

[[smem::block(32)]] __global__ void computes() {
  __shared__ volatile unsigned s;
  if (threadIdx.x == 0) s = 0;
#ifdef FAULT
  if (all_as_expected()) s = threadIdx.x;
#else
  if (!all_as_expected()) s = threadIdx.x;
#endif
}
