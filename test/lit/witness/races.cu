// Each kind of race gets its own tag, at one of its two accesses.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s

__global__ void missing_barrier(const float *in, float *out) {
  __shared__ float s[64];
  s[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x] = s[63 - threadIdx.x]; // expected-warning {{this read of 's' races with another thread's write [smem-race]}}
}

// Two arrays lack the same barrier, which is one cause.
__global__ void one_cause(const float *in, float *out, int tiles) {
  __shared__ float a[64], b[64];
  float sum = 0;
  for (int i = 0; i < tiles; i++) {
    a[threadIdx.x] = in[i * 64 + threadIdx.x]; // expected-warning {{[smem-race]}}
    b[threadIdx.x] = in[i * 64 + threadIdx.x + 1];
    __syncthreads();
    sum += a[63 - threadIdx.x] * b[63 - threadIdx.x];
  }
  out[threadIdx.x] = sum;
}

__global__ void two_causes(const float *in, float *out) {
  __shared__ float a[64], b[64];
  a[threadIdx.x] = in[threadIdx.x];
  float x = a[63 - threadIdx.x]; // expected-warning {{this read of 'a'}}
  b[threadIdx.x] = x;
  out[threadIdx.x] = b[63 - threadIdx.x]; // expected-warning {{this read of 'b'}}
}

__global__ void same_value(float *out, float scale) {
  __shared__ float s;
  s = scale * 2; // expected-warning {{[smem-same-value]}}
  out[threadIdx.x] = s;
}

// On most data both threads get NaN, which says nothing of the data that the kernel is meant for.
__global__ __launch_bounds__(64) void equal_as_nan(const double *in, double *out) {
  __shared__ double s[32];
  const double root = __builtin_sqrt(in[64] - 1e30);
  s[threadIdx.x % 32] = root * in[threadIdx.x]; // expected-warning {{[smem-race]}}
  __syncthreads();
  out[threadIdx.x] = s[0];
}
void launch_equal_as_nan(const double *in, double *out) { equal_as_nan<<<1, 64>>>(in, out); }

// The values are equal only for some data.
__global__ void equal_by_chance(const int *in, int *out) {
  __shared__ int s;
  s = in[threadIdx.x] > 100000; // expected-warning {{[smem-race]}}
  __syncthreads();
  out[threadIdx.x] = s;
}

__global__ void lock_step(const float *in, float *out) {
  __shared__ float s[64];
  s[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x] = s[threadIdx.x ^ 1]; // expected-warning {{[smem-lockstep]}}
}

// The lanes all store the same sum, and no warp barrier would help.
__global__ void lost_update(int *out) {
  __shared__ int count[2];
  if (threadIdx.x < 2) count[threadIdx.x] = 0;
  __syncthreads();
  count[threadIdx.x / 32]++; // expected-warning {{[smem-race]}}
  __syncthreads();
  out[threadIdx.x] = count[0];
}

__global__ void one_byte(unsigned *out) {
  __shared__ unsigned words[64];
  words[threadIdx.x] = threadIdx.x;
  if (threadIdx.x == 40) reinterpret_cast<unsigned char *>(words)[7] = 9; // expected-warning {{[smem-race]}}
  __syncthreads();
  out[threadIdx.x] = words[threadIdx.x];
}

__global__ void returned_writer(float *io) {
  __shared__ float s[64];
  s[threadIdx.x] = io[threadIdx.x];
  if (threadIdx.x >= 48) return;
  __syncthreads();
  io[threadIdx.x] = s[63 - threadIdx.x]; // expected-warning {{[smem-race]}}
}

__global__ void rare_mode(const float *in, float *out, int mode, int depth) {
  __shared__ float s[64];
  s[threadIdx.x] = in[threadIdx.x];
  if (mode != 77 || depth < 300) __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x]; // expected-warning {{[smem-race]}}
}

__global__ void late_block(const float *in, float *out) {
  __shared__ float s[64];
  s[threadIdx.x] = in[threadIdx.x];
  if (blockIdx.x != gridDim.x - 1 || blockIdx.x == 0) __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x]; // expected-warning {{[smem-race]}}
}

__global__ void scatter(const unsigned *slot, float *io) {
  __shared__ float s[64];
  s[threadIdx.x] = 0;
  __syncthreads();
  s[slot[threadIdx.x] % 64] = io[threadIdx.x]; // expected-warning {{[smem-race]}}
  __syncthreads();
  io[threadIdx.x] = s[threadIdx.x];
}

void launch(float *f, int *i, unsigned *u, int a, int b) {
  missing_barrier<<<1, 64>>>(f, f);
  one_cause<<<1, 64>>>(f, f, a);
  two_causes<<<1, 64>>>(f, f);
  same_value<<<1, 64>>>(f, 2);
  equal_by_chance<<<1, 64>>>(i, i);
  lock_step<<<1, 64>>>(f, f);
  lost_update<<<1, 64>>>(i);
  one_byte<<<1, 64>>>(u);
  returned_writer<<<1, 64>>>(f);
  rare_mode<<<1, 64>>>(f, f, a, b);
  late_block<<<a, 64>>>(f, f);
  scatter<<<1, 64>>>(u, f);
}
