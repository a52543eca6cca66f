// A suggested requirement admits the launches seen, and leaves the kernel its work.
// RUN: %smem -fplugin-arg-smem-audit -fsyntax-only %s 2>&1 | FileCheck %s

__device__ void blend(int *io, int rounds) {
  __shared__ int s[64];
  s[threadIdx.x] = io[threadIdx.x];
  for (int i = 0; i < rounds; i++) __syncthreads();
  io[threadIdx.x] = s[63 - threadIdx.x];
}

// CHECK: when rounds = 0
// CHECK: advice.cu:[[#@LINE+1]]:{{.*}}SMEM_REQUIRES(rounds >= 1)
__global__ void any_rounds(int *io, int rounds) { blend(io, rounds); }
void launch_any(int *io, int rounds) { any_rounds<<<1, 64>>>(io, rounds); }

// CHECK: [smem-race]
// CHECK-NOT: SMEM_REQUIRES
__global__ void also_none(int *io, int rounds) {
  __shared__ int s[64];
  s[threadIdx.x] = io[threadIdx.x];
  for (int i = 0; i < rounds; i++) __syncthreads();
  io[threadIdx.x] = s[63 - threadIdx.x];
}
void launch_also_none(int *io, int rounds) {
  also_none<<<1, 64>>>(io, rounds);
  also_none<<<1, 64>>>(io, 0);
}

// CHECK: advice.cu:[[#@LINE+6]]:{{.*}}[smem-race]
// CHECK-NOT: SMEM_REQUIRES
__global__ void idle_without_work(int *io, int n) {
  __shared__ int s[64];
  if (n <= 0) return;
  s[threadIdx.x] = io[threadIdx.x];
  io[threadIdx.x] = s[63 - threadIdx.x];
}
void launch_idle(int *io, int n) { idle_without_work<<<1, 64>>>(io, n); }
