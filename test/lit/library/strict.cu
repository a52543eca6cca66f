// Of the library, only chunks and `fill` write under `strict`.
// RUN: %smem -fplugin-arg-smem-strict %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/smem.cuh>
using namespace smem;

#define KERNEL(name) SMEM_BLOCK(64) __global__ void name(float *io)

KERNEL(typed_object) {
  SMEM_SHARED array<float, 64> a;
  a.set(threadIdx.x, 1); // expected-error {{[smem-deref-mut]}}
}

KERNEL(carved_slice) {
  arena memory;
  memory.alloc<float>(64)[threadIdx.x] = 1; // expected-error {{[smem-deref-mut]}}
}

KERNEL(wide_chunk_made_mutable) {
  SMEM_SHARED float s[64];
  const float &element = chunk(s, linear(32), per_warp<32>)[threadIdx.x % 32];
  const_cast<float &>(element) = 1; // expected-error {{[smem-deref-mut]}}
}

struct Point {
  float x, y;
  SMEM_VIEW __device__ void clear() { x = y = 0; }
};

__device__ void store(SMEM_VIEW float &to) { to = 1; }

KERNEL(views_of_a_chunk) {
  SMEM_SHARED Point points[64];
  fill(points, {1, 2});
  auto mine = chunk(points, linear(1));
  mine[0].clear();
  store(mine[0].y);
  store(io[threadIdx.x]);
}
