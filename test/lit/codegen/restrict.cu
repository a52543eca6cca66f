// `__restrict__` would let LLVM move a shared access across a barrier, so a helper that has both
// loses it. Other helpers keep it.
// RUN: %smem -O2 -S %s -o - | FileCheck %s
// RUN: %smem -O0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR

// IR: define {{.*}} @twice(ptr noundef %
extern "C" __device__ int twice([[smem::view]] int *__restrict__ s) {
  int before = s[0];
  __syncthreads();
  s[threadIdx.x + 1] = before;
  __syncthreads();
  int after = s[1];
  __syncthreads();
  return after * s[1];
}

// IR: define {{.*}} @without_barrier(ptr noalias
extern "C" __device__ int without_barrier(const int *__restrict__ s) { return s[2]; }

// IR: define {{.*}} @from_global(ptr noalias
extern "C" __device__ void from_global(const int *__restrict__ in, [[smem::view]] int *s) {
  s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
}

static __device__ int outer([[smem::view]] int *s) { return twice(s); }

// CHECK-LABEL: .entry reads(
// CHECK: ld.shared{{.*}}+4];
// CHECK: bar.sync
// CHECK: ld.shared{{.*}}+4];
extern "C" [[smem::block(32)]] __global__ void reads(int *io) {
  [[smem::shared]] int s[33];
  from_global(io, s);
  io[threadIdx.x] = outer(s) + without_barrier(s);
}
