// After static objects, extern arrays of different alignments start at different addresses.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note -fplugin-arg-smem-remarks %s
// The linker gives them all one start.
// RUN: %smem -fgpu-rdc -fsyntax-only %s
#include <smem/macros.h>

extern SMEM_SHARED int counts[], flags[];
extern SMEM_SHARED_ALIGNED(128) int tile[], rows[];
#define KERNEL SMEM_BLOCK(64) __global__ void

static __device__ int broadcast(int value) {
  __shared__ int first;
  if (threadIdx.x == 0) first = value;
  __syncthreads();
  return first;
}

KERNEL noStaticObject() { counts[64 + threadIdx.x] = tile[threadIdx.x] = 0; } // expected-remark {{smem-proved}}

KERNEL oneArray(int x) { counts[threadIdx.x] = broadcast(x); } // expected-remark {{smem-proved}}

KERNEL bothAligned(int x) { // expected-remark {{smem-proved}}
  rows[64 + threadIdx.x] = tile[threadIdx.x] = broadcast(x);
}

KERNEL farApart(int x) { // expected-error {{the extern arrays 'counts' and 'tile' may start at different addresses; use one array, or align each to 128 bytes [smem-unproven]}}
  counts[256 + threadIdx.x] = tile[threadIdx.x] = broadcast(x);
}

// 'tile' comes between these two in the module, though this kernel does not use it.
KERNEL movedByAnother(int x) { // expected-error {{'counts' and 'flags' may start at different addresses}}
  counts[256 + threadIdx.x] = flags[threadIdx.x] = broadcast(x);
}
