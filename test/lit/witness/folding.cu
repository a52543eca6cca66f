// One finding never hides another. What has the same cause is not printed, but is in the report.
// RUN: rm -f %t.json
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-report=%t.json %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s
// RUN: %python %S/Inputs/findings.py %t.json | FileCheck %s

#include <smem/smem.cuh>

#define T threadIdx.x

// One barrier cures them all, and they are more than a word's trail holds.
// CHECK: many_readers: race 1 printed, 5 folded, 0 silenced{{$}}
SMEM_BLOCK(64) __global__ void many_readers(float *io) {
  __shared__ float s[64];
  float sum = 0;
  s[T] = io[T];
  __syncthreads();
  sum += s[(T + 1) % 64];
  sum += s[(T + 2) % 64];
  sum += s[(T + 3) % 64];
  sum += s[(T + 4) % 64];
  sum += s[(T + 5) % 64];
  sum += s[(T + 6) % 64];
  s[T] = sum; // expected-warning {{[smem-race]}}
}

// CHECK: after_a_mild_one: race 1 printed, 0 folded, 0 silenced; same-value 1 printed
SMEM_BLOCK(64) __global__ void after_a_mild_one(float *io, int n) {
  __shared__ float flag, s[64];
  flag = 1; // expected-warning {{[smem-same-value]}}
  __syncthreads();
  s[T] = io[T];
  if (n != 77) __syncthreads();
  io[T] = s[63 - T] + flag; // expected-warning {{[smem-race]}}
}

__device__ float swap_ends(float *s, float value) {
  s[T] = value;
  return s[63 - T]; // expected-warning {{[smem-race]}}
}

// CHECK: silenced_at_one_call: race 1 printed, 0 folded, 1 silenced{{$}}
SMEM_BLOCK(64) __global__ void silenced_at_one_call(float *io) {
  __shared__ float s[64];
  const float first = swap_ends(s, io[T]); // NOLINT(smem-race)
  __syncthreads();
  io[T] = swap_ends(s, first);
}

// The first launch has one warp, and shows only the milder tag.
// CHECK: graver_launch: lockstep 0 printed, 1 folded, 0 silenced; race 1 printed, 0 folded
__global__ void graver_launch(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  io[T] = s[blockDim.x - 1 - T]; // expected-warning {{[smem-race]}}
}

void launch(float *io) {
  graver_launch<<<1, 32>>>(io);
  graver_launch<<<1, 64>>>(io);
}

// CHECK: two_overruns: bounds 1 printed, 1 folded, 0 silenced{{$}}
SMEM_BLOCK(64) __global__ void two_overruns(float *io) {
  __shared__ float s[64];
  s[T + 1] = io[T]; // expected-warning {{[smem-bounds]}}
  __syncthreads();
  io[T] = s[T + 1];
}

// A race that one launch has shown is not asked about again, but the next launch has another.
// CHECK: second_launch: race 1 printed, 1 folded, 0 silenced{{$}}
static __global__ void second_launch(int *io, int shift) {
  __shared__ int a[128], b[128];
  a[T % 32] = T; // expected-warning {{[smem-race]}}
  __syncthreads();
  b[T] = io[T];
  io[T] = b[T ^ shift];
}
void launch_twice(int *io) {
  second_launch<<<1, 64>>>(io, 0);
  second_launch<<<1, 128>>>(io, 32);
}

// The first copies of the pair race within a warp, which is accepted. Only the last is worse.
// CHECK: later_copy: race 1 printed, 0 folded, 0 silenced{{$}}
SMEM_BLOCK(64) __global__ void later_copy(int *io) {
  __shared__ int s[6][64];
  for (int step = 1, row = 0; step < 64; step *= 2, row++) {
    s[row][T] = io[T];
    // NOLINTNEXTLINE(smem-lockstep)
    io[T] = s[row][T ^ step]; // expected-warning {{[smem-race]}}
  }
}

// CHECK: copies_in_a_warp: lockstep 0 printed, 0 folded, 1 silenced{{$}}
SMEM_BLOCK(64) __global__ void copies_in_a_warp(int *io) {
  __shared__ int s[5][64];
  for (int step = 1, row = 0; step < 32; step *= 2, row++) {
    s[row][T] = io[T];
    io[T] = s[row][T ^ step]; // NOLINT(smem-lockstep)
  }
}
