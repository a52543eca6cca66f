// A barrier diverges when a thread that skips it goes on to another, or to an access that the
// others make too. A thread that returns is no fault.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x

__global__ void other_barrier(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  if (T < 32) __syncthreads(); // expected-warning {{[smem-divergence]}}
  __syncthreads();
  io[T] = s[0];
}

__global__ void common_access(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  float x = s[T];
  if (T < 32) __syncthreads(); // expected-warning {{[smem-divergence]}}
  io[T] = x;
}

__global__ void other_iteration(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  for (unsigned i = 0; i < 2; i++)
    if ((T / 32 + i) % 2) __syncthreads(); // expected-warning {{[smem-divergence]}}
}

__global__ void on_data(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  if (io[T] > 3) __syncthreads(); // expected-warning {{[smem-divergence]}}
  __syncthreads();
}

__global__ void lanes_elsewhere(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  if (T % 32 < 16) __syncwarp(); // expected-warning {{warp barrier [smem-divergence]}}
  __syncthreads();
}

__global__ void returns_after_its_own_store(float *io, int n) {
  __shared__ float s[64];
  if (T >= n) {
    io[T] = 0;
    return;
  }
  s[T] = io[T];
  __syncthreads();
  io[T] = s[0];
}

__global__ void leaves_the_loop_and_returns(float *io, int n) {
  __shared__ float s[64];
  for (int i = T; i < n; i += 64) {
    s[T] = io[i];
    __syncthreads();
    io[i] = s[T];
  }
}

void launch(float *f, int n) {
  other_barrier<<<1, 64>>>(f);
  common_access<<<1, 64>>>(f);
  other_iteration<<<1, 64>>>(f);
  on_data<<<1, 64>>>(f);
  lanes_elsewhere<<<1, 64>>>(f);
  returns_after_its_own_store<<<1, 64>>>(f, n);
  leaves_the_loop_and_returns<<<1, 64>>>(f, n);
}
