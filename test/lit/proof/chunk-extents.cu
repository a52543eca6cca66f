// All of a chunk or of a matrix must lie inside the chunk that it is taken from.
// REQUIRES: cuda
// RUN: %smem-cuda %verify %s -Xclang -verify-ignore-unexpected=note \
// RUN:   -fplugin-arg-smem-checks=error -fplugin-arg-smem-allow=uninit,bounds

#include <mma.h>
#include <smem/macros.h>
using namespace nvcuda;

SMEM_BLOCK(64) __global__ void narrowing() {
  SMEM_SHARED float s[512];
  SMEM_CHUNK(4) float *outer = s + 8 * threadIdx.x;
  SMEM_CHUNK(2) float *inner = outer + 2;
  inner[0] = 0;
}

SMEM_BLOCK(64) __global__ void growing() {
  SMEM_SHARED float s[512];
  SMEM_CHUNK(2) float *outer = s + 8 * threadIdx.x;
  SMEM_CHUNK(4) float *inner = outer; // expected-error {{reaches outside the chunk that it is taken from}}
  inner[0] = 0;
}

// Only the first of the sixteen rows is the thread's own.
SMEM_BLOCK(32) __global__ void rows(float *out) {
  SMEM_SHARED_ALIGNED(32) float s[1024];
  SMEM_CHUNK(16) float *mine = s + 16 * threadIdx.x;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::load_matrix_sync(c, mine, 16, wmma::mem_row_major); // expected-error {{a run-time check is needed}}
  out[threadIdx.x] = c.x[0];
}
