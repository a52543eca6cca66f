// RUN: %smem %verify %s
#include <smem/macros.h>

SMEM_SHARED float s[1024];

template <class T> __device__ void sizes(int n) {
  [&, n] { SMEM_CHUNK(n) T *captured = s; }();
  [] { SMEM_CHUNK(sizeof n) T *unevaluated = s; }();
  [&] { SMEM_CHUNK(n) T *uncaptured = s; }(); // expected-error {{this lambda cannot evaluate the chunk's size}}
  SMEM_CHUNK(n) T *outside;
  [&] { outside = s; }(); // expected-error {{this lambda cannot evaluate the chunk's size}}
}
template __device__ void sizes<float>(int);
