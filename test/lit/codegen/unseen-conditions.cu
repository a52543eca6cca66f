// A function that the proof does not see keeps its conditions.
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-allow=unproven | FileCheck %s

#include <smem/macros.h>

// CHECK: setp{{.*}}, {{776|777}};
// CHECK: trap;
extern "C" __device__ int small(int n) {
  SMEM_REQUIRES(n < 777);
  return n;
}
__device__ int (*callback)(int) = small;

// The kernel has checks of its own, and the proof has not seen the callback's.
// CHECK-LABEL: .entry through_a_pointer(
// CHECK: trap;
extern "C" SMEM_BLOCK(32) __global__ void through_a_pointer(int *io, int n) {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  io[threadIdx.x] = s[n] + callback(n);
}
