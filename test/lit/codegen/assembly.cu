// Assembly without `volatile` could be merged or moved across a barrier, so an access to an
// annotated object is pinned in its place. Other assembly is left to the optimiser.
// RUN: %smem -O2 -S %s -o - | FileCheck %s

static __device__ int read(unsigned address) {
  int value;
  asm("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address));
  return value;
}

static __device__ int read_only(const int *address) {
  int value;
  asm("ld.global.nc.u32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}

// CHECK: bar.sync
// CHECK: ld.shared.u32
// CHECK: bar.sync
// CHECK: bar.sync
// CHECK: ld.shared.u32
// CHECK: ld.global.nc
// CHECK-NOT: ld.global.nc
[[smem::block(32)]] __global__ void twice(int *io, const int *in) {
  [[smem::shared]] int s[32];
  unsigned address = __cvta_generic_to_shared((const int *)s);
  s[threadIdx.x] = 1;
  __syncthreads();
  int sum = read(address);
  __syncthreads();
  s[threadIdx.x] = 2;
  __syncthreads();
  sum += read(address);
  io[threadIdx.x] = sum + read_only(in) + read_only(in);
}
