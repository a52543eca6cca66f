// An assumption that the proof may have used becomes a check, which LLVM cannot take for granted.
// RUN: %smem -O2 -S %s -o - | FileCheck %s --implicit-check-not=__smem
// RUN: %smem -O0 -S %s -o - | FileCheck %s --implicit-check-not=__smem
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-checks=off | not grep -e trap -e __smem

#include <smem/macros.h>

#define KERNEL extern "C" SMEM_BLOCK(32) __global__ void

// CHECK-LABEL: .entry assumed(
// CHECK: trap;
KERNEL assumed(int *io, unsigned pitch) {
  SMEM_SHARED int s[128];
  __builtin_assume(pitch >= 1 && pitch <= 4);
  s[threadIdx.x * pitch] = io[0];
}

// CHECK-LABEL: .entry required(
// CHECK: trap;
KERNEL required(int *io, unsigned pitch) {
  SMEM_SHARED int s[128];
  SMEM_REQUIRES(pitch >= 1 && pitch <= 4);
  s[threadIdx.x * pitch] = io[0];
}

// CHECK-LABEL: .entry assumed_late(
// CHECK: trap;
KERNEL assumed_late(int *io) {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = io[0];
  __syncthreads();
  unsigned at = io[threadIdx.x];
  __builtin_assume(at < 32);
  io[threadIdx.x] = s[at];
}

// LLVM would drop the mask that keeps this index inside.
// CHECK-LABEL: .entry unreachable(
// CHECK: trap;
KERNEL unreachable(int *io) {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = io[0];
  __syncthreads();
  unsigned at = io[threadIdx.x];
  if (at >= 32) __builtin_unreachable();
  io[threadIdx.x] = s[at & 31];
}

// CHECK-LABEL: .entry already_true(
// CHECK-NOT: trap
KERNEL already_true(int *io) {
  SMEM_SHARED int s[32];
  SMEM_REQUIRES(blockDim.x == 32);
  __builtin_assume(threadIdx.x < 32);
  s[threadIdx.x] = io[0];
}

// CHECK-LABEL: .entry required_without_objects(
// CHECK: trap;
extern "C" __global__ void required_without_objects(int *io, int count) {
  SMEM_REQUIRES(count > 0);
  io[0] = count;
}

// CHECK-LABEL: .entry assumed_without_objects(
// CHECK-NOT: trap
extern "C" __global__ void assumed_without_objects(int *io, int count) {
  __builtin_assume(count > 0);
  io[0] = count / 2;
}

// CHECK-LABEL: .func {{.*}} pointed_at(
// CHECK: trap;
extern "C" __device__ int pointed_at(int count) {
  SMEM_REQUIRES(count > 0);
  return count;
}
__device__ int (*handler)(int) = pointed_at;
extern "C" __global__ void indirect(int *io) { io[0] = handler(io[1]); }
