// Two objects share bytes only if a block barrier ends every use of one before the other begins.
// Together they are past the static limit, so a kernel compiles exactly if they share.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/smem.cuh>
using smem::release;

#define KERNEL(name) SMEM_BLOCK(64) __global__ void name(float *io, int n)

SMEM_SHARED float a[8192], b[8192];

__device__ void reverse(SMEM_VIEW float *s, float *io) {
  s[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  io[threadIdx.x] = s[63 - threadIdx.x];
}

__device__ void start_copy(SMEM_VIEW float *s, const float *from) {
  unsigned to = __cvta_generic_to_shared(s + threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from));
}

KERNEL(in_turns_of_a_loop) {
  for (int turn = 0; turn < 2; turn++) {
    if (turn == 0) {
      reverse(a, io);
      release(a);
    } else {
      reverse(b, io);
    }
    __syncthreads();
  }
}

KERNEL(chunk_made_early) {
  auto mine = smem::chunk(b, smem::linear(1));
  reverse(a, io);
  release(a);
  __syncthreads();
  mine[0] = 0;
}

template <int Phase> __device__ void with_own_object(float *io) {
  SMEM_SHARED float own[8000 + Phase];
  reverse(own, io);
  release(own);
  __syncthreads();
}

KERNEL(objects_of_helpers) {
  with_own_object<0>(io);
  with_own_object<1>(io);
  with_own_object<2>(io);
}

KERNEL(copy_completed) {
  start_copy(a, io);
  asm volatile("cp.async.wait_all;");
  release(a);
  __syncthreads();
  reverse(b, io);
}

KERNEL(copy_pending) { // expected-error {{[smem-limit]}}
  start_copy(a, io);
  release(a);
  __syncthreads();
  reverse(b, io);
}

KERNEL(only_a_warp_barrier) { // expected-error {{[smem-limit]}}
  reverse(a, io);
  release(a);
  __syncwarp();
  reverse(b, io);
}

KERNEL(barrier_may_be_skipped) { // expected-error {{[smem-limit]}}
  reverse(a, io);
  release(a);
  for (int i = 0; i < n; i++) __syncthreads();
  reverse(b, io);
}

KERNEL(writers_leave_before_the_barrier) { // expected-error {{[smem-limit]}}
  a[63 - threadIdx.x] = 1;
  release(a);
  if (threadIdx.x >= 32) return;
  __syncthreads();
  b[threadIdx.x] = 1;
}

KERNEL(later_use_is_silenced) { // expected-error {{[smem-limit]}}
  reverse(a, io);
  release(a);
  __syncthreads();
  reverse(b, io);
  io[threadIdx.x] += a[threadIdx.x]; // NOLINT(smem-released)
}

KERNEL(next_turn_uses_it) {
  for (int i = 0; i < n; i++) {
    a[threadIdx.x] = i; // expected-error {{[smem-released]}}
    release(a);
    __syncthreads();
  }
}

KERNEL(view_may_lead_there) {
  SMEM_VIEW float *either = n ? a : io;
  either[threadIdx.x] = 1;
  release(a);
  io[threadIdx.x] = either[threadIdx.x]; // expected-error {{[smem-released]}}
}

KERNEL(one_slice_of_an_arena) {
  smem::arena arena;
  auto before = arena.alloc<float>(n), ended = arena.alloc<float>(n), after = arena.alloc<float>(n);
  smem::fill(ended, 0);
  release(ended);
  smem::fill(before, 1);
  smem::fill(after, 2);
}

KERNEL(that_slice_again) {
  smem::arena arena;
  arena.alloc<char>(3);
  auto ended = arena.alloc<float>(64);
  smem::fill(ended, 0);
  release(ended);
  io[threadIdx.x] = ended[63]; // expected-error {{[smem-released]}}
}

KERNEL(all_dynamic_memory) {
  extern SMEM_SHARED float dynamic[];
  reverse(dynamic, io);
  release(dynamic);
  io[threadIdx.x] = dynamic[63]; // expected-error {{[smem-released]}}
}
