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
