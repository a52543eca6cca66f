// Each way in which the source lets LLVM move a shared access across a barrier is closed for an
// annotated kernel, and only for it.
// RUN: %smem -O2 -S %s -o - | FileCheck %s

#define KERNEL extern "C" [[smem::block(64)]] __global__ void

// CHECK-LABEL: .entry barrier_without_clobber(
// CHECK: ld.shared
// CHECK: bar.sync 1, 64
KERNEL barrier_without_clobber(int *io, unsigned n) {
  [[smem::shared]] int s[64];
  s[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  const int first = s[63 - threadIdx.x];
  asm volatile("bar.sync 1, 64;");
  if (threadIdx.x < n) io[threadIdx.x] = first;
  s[threadIdx.x] = 1;
}

__device__ int broadcast_twice([[smem::view]] int *__restrict__ s, int a, int b) {
  s[threadIdx.x] = a;
  __syncthreads();
  const int first = s[0];
  __syncthreads();
  if (threadIdx.x == 0) s[0] = b;
  __syncthreads();
  return first + s[0];
}

// CHECK-LABEL: .entry after_aligning(
// CHECK-COUNT-3: bar.sync
// CHECK: ld.
// CHECK: ret;
KERNEL after_aligning(int *io, int a, int b) {
  [[smem::shared]] char raw[512];
  [[smem::view]] int *s = (int *)(((size_t)raw + 127) & ~(size_t)127);
  io[threadIdx.x] = broadcast_twice(s, a, b);
}

// A kernel without annotations keeps the helper as it was written.
// CHECK-LABEL: .entry plain(
// CHECK-COUNT-3: bar.sync
// CHECK-NOT: ld.
// CHECK: ret;
extern "C" __global__ void plain(int *__restrict__ out, int a, int b, size_t at) {
  __shared__ int s[64];
  *(int *)at = broadcast_twice(s, a, b);
}

__attribute__((const)) static __device__ int peek(const int *s) { return s[0]; }

// CHECK-LABEL: .entry const_helper(
// CHECK: ld.shared
// CHECK-COUNT-2: bar.sync
// CHECK: ld.shared
KERNEL const_helper(int *io) {
  [[smem::shared]] int s[64];
  s[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  const int first = peek(s);
  __syncthreads();
  s[threadIdx.x] = first;
  __syncthreads();
  io[threadIdx.x] = peek(s);
}

// CHECK-LABEL: .entry const_array(
// CHECK: ld.shared
// CHECK-COUNT-2: bar.sync
// CHECK: ld.shared
KERNEL const_array(int *io) {
  extern __attribute__((smem_shared)) int written[];
  extern __shared__ const int read[];
  written[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  const int first = read[63 - threadIdx.x];
  __syncthreads();
  written[threadIdx.x] = first;
  __syncthreads();
  io[threadIdx.x] = read[63 - threadIdx.x];
}
