// Neither shared bytes nor a check changes what a kernel does with its pointers.
// RUN: %smem -O2 -S %s -o - | FileCheck %s

#include <smem/smem.cuh>

#define KERNEL extern "C" SMEM_BLOCK(32) __global__ void
#define IN_TURN                                                                                    \
  SMEM_SHARED int a[32], b[32];                                                                    \
  a[threadIdx.x] = io[threadIdx.x];                                                                \
  __syncthreads();                                                                                 \
  int x = a[31 - threadIdx.x];                                                                     \
  smem::release(a);                                                                                \
  __syncthreads();                                                                                 \
  b[threadIdx.x] = x;                                                                              \
  __syncthreads()

// CHECK-LABEL: .entry compared(
// CHECK-NOT: compared_shared
// CHECK: ret;
KERNEL compared(int *io, int first) {
  IN_TURN;
  const int *p = first ? a : b;
  io[threadIdx.x] = p == a ? x : b[31 - threadIdx.x];
}

// CHECK-LABEL: .entry from_table(
// CHECK-NOT: from_table_shared
// CHECK: ret;
KERNEL from_table(int *io, int which) {
  IN_TURN;
  const int *table[3] = {a, b, b};
  table[io[32] % 3] = b;
  io[threadIdx.x] = table[which] - a ? b[31 - threadIdx.x] : x;
}

// CHECK-LABEL: .entry within_one(
// CHECK: within_one_shared[128];
KERNEL within_one(int *io) {
  IN_TURN;
  for (const int *p = b; p != b + 32; p++) x += *p * (p - b);
  io[threadIdx.x] = x;
}

// In global memory a stride may be larger than any that a check can count with.
// CHECK-LABEL: .entry long_stride(
// CHECK: isspacep.shared
// CHECK: trap;
KERNEL long_stride(int *io, int staged, int pitch, int at) {
  SMEM_SHARED int s[64];
  SMEM_CHUNK(2, staged ? 32 : pitch) int *column = (staged ? s : io) + threadIdx.x;
  column[at] = 1;
}
