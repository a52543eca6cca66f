// What would mean something else without the plugin is refused.
// RUN: %smem %verify %s
// RUN: %smem -DSAFE -O2 -S %s -o - | FileCheck %s
// RUN: %plain -I %root/include -DSAFE -O2 -S %s -o - | FileCheck %s

#include <smem/smem.cuh>

struct alignas(64) Wide {
  int x[32];
};
typedef int Line[32] __attribute__((aligned(128)));

__device__ void keep(int *io, const void *address) { io[0] += *(const volatile int *)address; }

// CHECK-DAG: .align 64 .b8 {{.*}}named
// CHECK-DAG: .align 64 .b8 {{.*}}stated
// CHECK-DAG: .align 128 .b8 {{.*}}line
SMEM_BLOCK(32) __global__ void aligned(int *io) {
  SMEM_SHARED_ALIGNED(alignof(Wide)) Wide named;
  SMEM_SHARED __align__(64) Wide stated;
#ifdef __SMEM_PLUGIN__
  [[smem::shared]] Line line;
#else
  __shared__ Line line;
#endif
  named.x[threadIdx.x] = stated.x[threadIdx.x] = line[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  keep(io, &named), keep(io, &stated), keep(io, line);
}

struct Sum {
  int total = 0;
  __device__ void add(int n) { total += n; }
};
template <class T> __device__ T twice(T n) {
  Sum sum;
  for (int i = 0; i < 2; i++) sum.add(n);
  return sum.total;
}

SMEM_BLOCK(32) __global__ void sized(int *io) {
  SMEM_SHARED int s[128];
  int half = 2;
  SMEM_CHUNK(twice(half), blockDim.x) int *mine = s + threadIdx.x;
  mine[96] = io[0];
}

#ifndef SAFE
template <class T> __global__ void generic() {
  SMEM_SHARED T s[2]; // expected-error {{is aligned to 16, and its type needs 64}}
}
template __global__ void generic<int>();
template __global__ void generic<Wide>(); // expected-note 0+ {{}}

__global__ void lowered() {
  SMEM_SHARED Wide wide; // expected-error {{write 'SMEM_SHARED_ALIGNED(64)' [smem-attribute]}}
  SMEM_SHARED Line line; // expected-error {{its type needs 128}}
  SMEM_SHARED_ALIGNED(4) float4 vectors[2]; // expected-error {{aligned to 4, and its type needs 16}}
  extern SMEM_SHARED Wide dynamic[]; // expected-error {{its type needs 64}}
}

__device__ int later(int &n);
template <class T> __device__ T take(T *counter) { return atomicAdd(counter, 1); }

__global__ void effects(int *io) {
  SMEM_SHARED int s[64];
  int n = 0;
  auto bump = [&] { return ++n; };
  SMEM_CHUNK(later(n)) int *a = s; // expected-error {{compute it in a variable first [smem-attribute]}}
  SMEM_CHUNK(1, take(io)) int *b = s; // expected-error {{must have no side effects}}
  SMEM_CHUNK(bump()) int *c = s; // expected-error {{must have no side effects}}
  SMEM_CHUNK(__syncthreads_count(1)) int *d = s; // expected-error {{must have no side effects}}
}

__device__ int later(int &n) { return ++n; }
#endif
