// A read of bytes that nothing wrote is reported where its value is used.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x

__global__ void ragged_tail(float *io, int n) {
  __shared__ float s[64];
  const int i = blockIdx.x * 64 + T;
  if (i < n) s[T] = io[i];
  __syncthreads();
  if (i < n) io[i] = s[T ^ 1]; // expected-warning {{[smem-uninit]}}
}

__global__ void never_cleared(const unsigned *in, unsigned *out) {
  __shared__ unsigned bins[64];
  atomicAdd(&bins[T], in[T]); // expected-warning {{[smem-uninit]}}
  __syncthreads();
  out[T] = bins[T];
}

__global__ void read_and_dropped(float *io, int n) {
  __shared__ float s[64];
  if (T < n) s[T] = io[T];
  __syncthreads();
  const float x = s[T] * 2;
  if (T < n) io[T] = x;
}

struct Padded {
  char tag;
  double value;
};

__global__ void copies_padding(Padded *out) {
  __shared__ Padded s[64];
  s[T].tag = 1;
  s[T].value = T;
  __syncthreads();
  out[T] = s[63 - T];
}

struct Flags {
  unsigned low : 4, high : 4;
};

__global__ void sets_bit_fields(unsigned *out) {
  __shared__ Flags s[64];
  s[T].low = T;
  s[T].high = 1;
  __syncthreads();
  out[T] = s[63 - T].low;
}

void launch(float *f, unsigned *u, Padded *p, int n) {
  ragged_tail<<<(n + 63) / 64, 64>>>(f, n);
  never_cleared<<<1, 64>>>(u, u);
  read_and_dropped<<<1, 64>>>(f, n);
  copies_padding<<<1, 64>>>(p);
  sets_bit_fields<<<1, 64>>>(u);
}

// Garbage may pass through branches and wide loads, as long as none of it comes out.
__global__ void branched_on_and_stored(const float *in, float *out, int n) {
  __shared__ float s[64];
  if (threadIdx.x < n) s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float value = s[threadIdx.x]; // expected-warning {{[smem-uninit]}}
  if (value > 0) value = 1 / value;
  out[threadIdx.x] = value;
}

__global__ void branched_on_and_dropped(const float *in, float *out, int n) {
  __shared__ float s[64];
  if (threadIdx.x < n) s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float value = s[threadIdx.x];
  if (value > 0) value = 1 / value;
  if (threadIdx.x < n) out[threadIdx.x] = value;
}

__global__ void one_byte_of_a_word(const char *in, int *out, int n) {
  __shared__ __align__(4) char s[64];
  if (threadIdx.x < n) s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const unsigned word = ((unsigned *)s)[threadIdx.x / 4];
  if (threadIdx.x < n) out[threadIdx.x] = word >> threadIdx.x % 4 * 8 & 255;
}

void launch_tails(float *f, int n) {
  branched_on_and_stored<<<1, 64>>>(f, f, n);
  branched_on_and_dropped<<<1, 64>>>(f, f, n);
  one_byte_of_a_word<<<1, 64>>>((char *)f, (int *)f, n);
}

__global__ void cleared_by_exchange(int *io) {
  __shared__ int count;
  atomicExch(&count, 0);
  __syncthreads();
  while (atomicAdd(&count, 0) < io[0]) io[T + 1]++;
}
