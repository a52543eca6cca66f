// Each way of binding a `shared_chunk` pointer or reference reaches the proof.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note -fplugin-arg-smem-strict %s
#include <smem/macros.h>

SMEM_SHARED float s[1024];
#define KERNEL SMEM_BLOCK(64) __global__ void

KERNEL disjoint() {
  SMEM_CHUNK(4) float *run = s + 4 * threadIdx.x;
  SMEM_CHUNK(4, 64) float *const column{s + 256 + threadIdx.x};
  SMEM_CHUNK() float &one = s[512 + threadIdx.x];
  SMEM_CHUNK(1) float *later = nullptr;
  later = s + 576 + threadIdx.x;
  run[3] = column[192] = one = *later = 0;
}

KERNEL initialiser() {
  SMEM_CHUNK(4) float *mine = s + 3 * threadIdx.x; // expected-error {{smem-race}}
}

KERNEL assignment() {
  SMEM_CHUNK(2) float *mine;
  mine = s + threadIdx.x; // expected-error {{smem-race}}
}

KERNEL reference() {
  SMEM_CHUNK() float &mine = s[threadIdx.x / 2]; // expected-error {{smem-race}}
}

// Clang folds the uses of a reference whose initialiser is constant.
KERNEL constantReference() {
  if (threadIdx.x != 0) return;
  SMEM_CHUNK() float &mine = s[0];
  mine = 0;
  [] { mine = 1; }();
  [](auto x) { mine = x; }(2);
}

KERNEL offStride() {
  SMEM_CHUNK(4, 64) float *mine = s + threadIdx.x;
  mine[256] = 0; // expected-error {{smem-bounds}}
}

KERNEL walks() {
  SMEM_CHUNK(2) float *mine = s + 4 * threadIdx.x;
  *mine++ = 0;
  *mine-- = 0;
  mine += 1;
  mine[0] = 0;
  mine[1] = 0; // expected-error {{smem-bounds}}
}

__device__ void takes(SMEM_CHUNK(2) float *, SMEM_CHUNK() float &);
__device__ void takes(float *pair, float &one) {
  pair[1] = 0;
  [&] { one = 0; }();
}
KERNEL parameters() { takes(s + 2 * threadIdx.x, s[128 + threadIdx.x]); }

template <int N> __device__ void takesMany(SMEM_CHUNK(N) float *mine) {} // expected-error {{smem-race}}
KERNEL parameter() { takesMany<3>(s + 2 * threadIdx.x); }

template <class T> __device__ unsigned threads() { return blockDim.x; }
template <class T> KERNEL runTimeSize(unsigned n) {
  SMEM_REQUIRES(n >= 1 && n <= 4);
  SMEM_CHUNK(n, threads<T>()) T *mine = s + threadIdx.x;
  for (unsigned i = 0; i < n; i++) mine[i * 64] = 0;
}
template __global__ void runTimeSize<float>(unsigned);

KERNEL varyingSize() {
  SMEM_CHUNK(threadIdx.x % 2 + 1) float *mine = s + 2 * threadIdx.x; // expected-error {{the same for all threads}}
}

// Only the IR shows this write.
KERNEL throughView() {
  SMEM_VIEW float *view = s;
  view[threadIdx.x] = 0; // expected-error {{smem-deref-mut}}
}
