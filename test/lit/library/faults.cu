// Each part of the library is under the proof, and a fault is reported at the user's line.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/smem.cuh>
using namespace smem;

#define KERNEL(name) SMEM_BLOCK(64) __global__ void name(float *io, unsigned n)

KERNEL(past_the_run) {
  SMEM_SHARED float s[512];
  chunk(s, contiguous(4))[4] = 0; // expected-error {{[smem-bounds]}}
}

KERNEL(past_the_object) {
  SMEM_SHARED float s[100];
  chunk(s, linear(1))[1] = 0; // expected-error {{[smem-bounds]}}
}

KERNEL(past_the_parent) {
  SMEM_SHARED float s[512];
  auto row = chunk(s, contiguous(40), per_warp<32>);
  chunk(row, linear(1))[1] = 0; // expected-error {{[smem-bounds]}}
}

KERNEL(past_the_row) {
  SMEM_SHARED tile<float, 63, 2, 1> t;
  t.set(threadIdx.x, 0, 0); // expected-error {{[smem-bounds]}}
}

KERNEL(past_the_slice) {
  SMEM_SHARED float s[128];
  slice(s).first(63)[threadIdx.x] = 0; // expected-error {{[smem-bounds]}}
}

KERNEL(past_the_local) {
  SMEM_SHARED float s[64];
  local<float, 4> values;
  s[threadIdx.x] = values[4]; // expected-error {{[smem-bounds]}}
}

KERNEL(misaligned_vectors) {
  SMEM_SHARED float s[260];
  auto vectors = slice(s).subslice(2, 256).as<float4>(); // expected-error {{[smem-bounds]}}
  vectors[threadIdx.x] = {};
}

KERNEL(empty_digit) {
  SMEM_SHARED float s[512];
  chunk(s, reshape(index_digit(4).padded(3), rank_digit(64)))[0] = 0; // expected-error {{[smem-map]}}
}

KERNEL(width_for_each_warp) {
  SMEM_SHARED float s[512];
  chunk(s, contiguous(threadIdx.x / 32 + 1))[0] = 0; // expected-error {{[smem-uniform]}}
}

KERNEL(two_maps_without_a_barrier) {
  SMEM_SHARED float s[128];
  fill(s, 0);
  chunk(s, linear(1))[1] = io[threadIdx.x];
  io[threadIdx.x] = chunk(s, contiguous(2))[0]; // expected-error {{[smem-race]}}
}

KERNEL(fill_after_reads) {
  SMEM_SHARED float s[64];
  fill(s, 1);
  io[threadIdx.x] = s[63 - threadIdx.x];
  fill(s, 2); // expected-error {{[smem-race]}}
}

KERNEL(vectors_overlap_scalars) {
  SMEM_SHARED float s[256];
  slice(s).as<float4>()[threadIdx.x] = {};
  io[threadIdx.x] = s[threadIdx.x]; // expected-error {{[smem-race]}}
}

KERNEL(window_without_a_barrier) {
  using Along = axis<struct Name>;
  SMEM_SHARED float s[64];
  s[threadIdx.x] = io[threadIdx.x];
  io[threadIdx.x] = window<Along>(s)(Along(threadIdx.x + 32)); // expected-error {{[smem-race]}}
}

KERNEL(two_arenas) {
  arena first, second;
  first.alloc<float>(64)[threadIdx.x] = io[threadIdx.x];
  io[threadIdx.x] = second.alloc<float>(64)[63 - threadIdx.x]; // expected-error {{[smem-race]}}
}

KERNEL(too_few_bytes) {
  arena memory;
  memory.alloc<char>(1);
  fill(memory.alloc<float>(64), 0); // expected-error {{[smem-bounds]}}
}
void launch(float *io) { too_few_bytes<<<1, 64, 257>>>(io, 0); }

KERNEL(slice_after_release) {
  SMEM_SHARED array<float, 64> a;
  slice<float> view = a;
  fill(a, 0);
  release(a);
  io[threadIdx.x] = view[threadIdx.x]; // expected-error {{[smem-released]}}
}

KERNEL(release_by_some) {
  SMEM_SHARED float s[64];
  fill(s, 0);
  if (threadIdx.x < 32) release(s); // expected-error {{[smem-uniform]}}
  __syncthreads();
}

// The element that is checked is the one that is written.
KERNEL(map_that_counts) {
  SMEM_SHARED float s[128];
  unsigned calls = 0;
  auto mine = chunk(slice(s).first(64), [&](unsigned rank, unsigned) { return rank + 64 * calls++; });
  mine[0] = 0;
  mine[0] = 0; // expected-error {{[smem-bounds]}}
}

KERNEL(fill_of_own_row) {
  SMEM_SHARED tile<float, 64, 2> t;
  fill(t.row(threadIdx.x / 32), 0); // expected-error {{[smem-uniform]}}
}
