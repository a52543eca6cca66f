// Kernels with a warp in each row, whose block the host takes from somewhere unknown.
// RUN: %smem -fplugin-arg-smem-audit -fsyntax-only %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

// Wider rows would collide, and narrower ones would not.
// CHECK: warning: 'at_most_a_warp' is free of races if blockDim.x <= 32 and blockDim.y <= 4
__global__ __launch_bounds__(128) void at_most_a_warp(int *out) {
  __shared__ int s[128];
  s[threadIdx.y * 32 + threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = s[127 - threadIdx.x];
}

// Its rows have 32 elements, but only eight threads.
// CHECK: warning: 'short_rows' is free of races if blockDim.x <= 8
__global__ __launch_bounds__(256) void short_rows(int *out) {
  __shared__ int s[32 * 32];
  for (int i = 0; i < 4; i++) s[threadIdx.y * 32 + threadIdx.x * 4 + i] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.y * 32];
}

// Rows of 16 threads would hide the missing barrier. The siblings that have it are not blamed, not
// even the one that would race at the same lines if its rows were warps.
// CHECK: warning: this read of 's' races {{.*}} [smem-lockstep]
// CHECK: note: {{.*}} blockDim = (32,4,1)
// CHECK: warning: 'turn<32, 2, true>' is free of races if blockDim.x <= 32
// CHECK: warning: 'turn<16, 8, true>' is free of races if blockDim.x == 16
template <int width, int rows, bool waits>
__global__ __launch_bounds__(width * rows) void turn(int *out) {
  __shared__ int s[width * rows];
  const int row = threadIdx.y * width;
  s[row + threadIdx.x] = threadIdx.x;
  if (waits) __syncwarp();
  out[row + threadIdx.x] = s[row + width - 1 - threadIdx.x];
}

int width(), rows();
void run(int *out) {
  const dim3 block(width(), rows());
  at_most_a_warp<<<1, block>>>(out);
  short_rows<<<1, block>>>(out);
  turn<32, 4, false><<<1, block>>>(out);
  turn<32, 8, false><<<1, block>>>(out);
  turn<32, 2, true><<<1, block>>>(out);
  turn<16, 8, true><<<1, block>>>(out);
}
