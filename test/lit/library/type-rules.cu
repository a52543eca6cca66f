// What the library hands out stays under the type rules.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s
// RUN: %smem -I %root/include %verify -Xclang -verify-ignore-unexpected=note %s
#include <smem/smem.cuh>
using namespace smem;

#define KERNEL(name) SMEM_BLOCK(64) __global__ void name(float *io)

KERNEL(wide_write) {
  SMEM_SHARED float s[512];
  chunk(s, contiguous(64), per_warp<32>)[0] += 1; // expected-error {{[smem-scope]}}
}

KERNEL(element_escapes) {
  SMEM_SHARED float s[64];
  float *p = slice(s).data(); // expected-error {{[smem-deref-mut]}}
}

KERNEL(arena_escapes) {
  arena memory;
  auto values = memory.alloc<float>(64);
  float &first = values[0]; // expected-error {{[smem-deref-mut]}}
}

KERNEL(row_escapes) {
  SMEM_SHARED tile<float, 8, 8> t;
  float *p = &t.row(1)[0]; // expected-error {{[smem-deref-mut]}}
}

KERNEL(these_are_fine) {
  SMEM_SHARED array<float, 64> a;
  local<float, 2> values;
  float *own = values.data();
  for (float value : a) *own += value;
  SMEM_CHUNK() auto mine = chunk(a, linear(1));
  SMEM_CHUNK() float &element = mine[0];
  const float &wide = chunk(a, linear(1), per_warp<32>)[0];
}
