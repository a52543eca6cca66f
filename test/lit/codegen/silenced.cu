// Silencing a finding leaves the checks in, and the kernel's meaning as it was.
// REQUIRES: clang-22
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-allow=unproven | FileCheck %s

#include <smem/macros.h>

struct Descriptor {
  char bytes[128];
};

// A tensor map must not be copied to the thread's own memory.
// CHECK-LABEL: .entry bulk(
// CHECK-NOT: .local
// CHECK: cp.async.bulk.tensor
// CHECK-NOT: .local
// CHECK: trap;
extern "C" SMEM_BLOCK(32) __global__
    void bulk(int *io, const __attribute__((grid_constant)) Descriptor map) {
  SMEM_SHARED int s[32];
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(&map),
               "r"(unsigned(__cvta_generic_to_shared((const int *)s))));
  io[threadIdx.x] = s[io[32]];
}

static __device__ int depth(const int *parents, int node) {
  return node ? depth(parents, parents[node]) * depth(parents, node - 1) : 1;
}

// CHECK-LABEL: .entry recursive(
// CHECK: trap;
extern "C" SMEM_BLOCK(32) __global__ void recursive(int *io, int node) {
  SMEM_REQUIRES(node < 32);
  SMEM_SHARED int s[32];
  s[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  io[threadIdx.x] = depth(s, node);
}

static __device__ int counted(int n) {
  SMEM_REQUIRES(n >= 0);
  return n < 2 ? n : counted(n - 1) + counted(n - 2);
}

// A recursion that cannot be inlined is checked where it is.
// CHECK-LABEL: .entry without_objects(
// CHECK-NOT: trap
// CHECK: counted
// CHECK: ret;
// CHECK: .func {{.*}}counted
// CHECK: trap;
extern "C" __global__ void without_objects(int *io) { io[0] = counted(40); }
