// A helper that several kernels share is checked in those that need it, and is itself unchanged.
// RUN: %smem -O2 -S %s -o - | FileCheck %s
// RUN: %smem -O0 -S %s -o - | FileCheck %s

// CHECK-LABEL: .func {{.*}} look_up(
// CHECK-NOT: trap
extern "C" __device__ __attribute__((noinline)) int look_up(const int *table, int at) {
  return table[at];
}

// CHECK-LABEL: .entry small(
// CHECK-NOT: look_up
// CHECK: trap;
// CHECK-NOT: look_up
extern "C" [[smem::block(32)]] __global__ void small(int *io) {
  [[smem::shared]] int s[32];
  s[threadIdx.x] = 0;
  __syncthreads();
  io[threadIdx.x] = look_up(s, io[32]);
}

// CHECK-LABEL: .entry through_pointer(
// CHECK-NOT: call
// CHECK: trap;
// CHECK-NOT: call
extern "C" [[smem::block(32)]] __global__ void through_pointer(int *io) {
  [[smem::shared]] int s[32];
  s[threadIdx.x] = 0;
  __syncthreads();
  int (*const read)(const int *, int) = look_up;
  io[threadIdx.x] = read(s, io[32]);
}

// CHECK-LABEL: .entry proved(
// CHECK-NOT: trap
// CHECK: look_up
// CHECK-NOT: trap
extern "C" [[smem::block(32)]] __global__ void proved(int *io) {
  [[smem::shared]] int s[32];
  s[threadIdx.x] = 0;
  __syncthreads();
  io[threadIdx.x] = look_up(s, 31 - threadIdx.x);
}

// CHECK-LABEL: .entry plain(
// CHECK-NOT: trap
// CHECK: look_up
// CHECK-NOT: trap
extern "C" __global__ void plain(int *io) { io[threadIdx.x] = look_up(io, io[32]); }
