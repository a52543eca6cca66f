// Barriers order memory. Exchanges between lanes carry values, and order nothing.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

KERNEL(64) block_barrier(int *out) {
  __shared__ int s[64];
  s[T] = T;
  asm volatile(TWIN("bar.sync 0;", "bar.warp.sync 0xffffffff;") ::: "memory");
  out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(64) predicated_barrier(int *out) {
  __shared__ int s[64];
  s[T] = T;
  // expected-warning@+1 {{[smem-divergence]}}
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %0, %1; @p barrier.sync.aligned 0; }" ::"r"(T),
               "n"(TWIN(64, 32)) : "memory");
  __syncthreads();
  out[T] = s[63 - T];
}

KERNEL(64) reducing_barrier(int *out) {
  __shared__ int s[64];
  s[T] = T;
  int votes = TWIN(__syncthreads_count(out[T]), __ballot_sync(~0U, out[T]));
  out[T] = s[63 - T] + votes; // expected-warning {{[smem-race]}}
}

KERNEL(32) warp_barrier(int *out) {
  __shared__ int s[32];
  s[T] = T;
  int value = T;
  asm volatile(TWIN("bar.warp.sync -1;", "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;") : "+r"(value)::"memory");
  out[T] = s[31 - T] + value; // expected-warning {{[smem-lockstep]}}
}

KERNEL(TWIN(32, 64)) lane_number() {
  __shared__ int s[32];
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  s[lane] = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) lane_mask() {
  __shared__ int s;
  unsigned mask;
  asm("mov.u32 %0, %%lanemask_" TWIN("lt", "eq") ";" : "=r"(mask));
  if (mask == 0 || mask == 2 || mask == 4) s = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) shuffle_in_range() {
  __shared__ int s;
  int value, inside;
  asm volatile("{ .reg .pred p; shfl.sync.up.b32 %0|p, %2, %3, 0, -1; selp.u32 %1, 1, 0, p; }"
               : "=r"(value), "=r"(inside) : "r"(T), "n"(TWIN(1, 2)));
  if (!inside) s = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) shuffled_index() {
  __shared__ int s[32];
  int index;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(index) : "r"(T), "n"(3));
  s[TWIN(T + index - 3, index)] = T; // expected-warning {{[smem-race]}}
}

KERNEL(TWIN(32, 64)) elected() {
  __shared__ int s;
  int leads;
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(leads));
  if (leads) s = T; // expected-warning {{[smem-unproven]}}
}

// The lanes that match are those that are there.
KERNEL(64) match_without_some_lanes(const int *in) {
  __shared__ int s;
  if (T >= TWIN(32, 48)) return;
  int same;
  unsigned peers = __nvvm_match_all_sync_i32p(~0U, in[0], &same);
  if (same && peers != ~0U && T >= 32) s = T; // expected-warning {{[smem-race]}}
}
