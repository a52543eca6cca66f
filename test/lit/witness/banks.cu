// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-banks %verify %s

#define T threadIdx.x

__global__ void column(float *io) {
  __shared__ float tile[32][32]; // expected-note {{padding the rows of 'tile' from 32 to 33 elements removes it}}
  tile[threadIdx.y][T] = io[T];
  __syncthreads();
  io[T] = tile[T][threadIdx.y]; // expected-warning {{this read of 'tile' has a 32-way bank conflict [smem-bank]}}
}

__global__ void padded_column(float *io) {
  __shared__ float tile[32][33];
  tile[threadIdx.y][T] = io[T];
  __syncthreads();
  io[T] = tile[T][threadIdx.y];
}

__global__ void every_other(float *io) {
  __shared__ float s[128]; // expected-note {{element i is kept at i + i / 32, removes it}}
  s[2 * T] = io[T];        // expected-warning {{this write to 's' has a 2-way bank conflict}}
}

__global__ void broadcasts_and_bytes(float *io) {
  __shared__ float s[64];
  __shared__ char bytes[64];
  s[T] = io[T];
  bytes[T] = T;
  __syncthreads();
  io[T] = s[0] + s[T / 4] + bytes[T];
}

__global__ void wide_and_dense(double *d, float4 *v) {
  __shared__ double doubles[64];
  __shared__ float4 vectors[64];
  doubles[T] = d[T];
  vectors[T] = v[T];
  __syncthreads();
  const float4 x = vectors[63 - T];
  d[T] = doubles[63 - T] + x.x + x.y + x.z + x.w;
}

__global__ void wide_column(float4 *v) {
  __shared__ float4 tile[64][8]; // expected-note {{from 8 to 9 elements}}
  tile[T][0] = v[T];             // expected-warning {{8-way}}
}

// Padding would bring a conflict into the rows, which each warp reads two at a time.
__global__ void needs_a_swizzle(float *io) {
  __shared__ float tile[32][16]; // expected-note {{swizzling 'tile'}}
  for (int i = T; i < 32 * 16; i += 32) tile[i / 16][i % 16] = io[i];
  __syncthreads();
  io[T] = tile[T][0]; // expected-warning {{16-way}}
}

// The data decides, so the layout is not to blame.
__global__ void table(float *io, const unsigned *index) {
  __shared__ float s[64];
  s[T] = io[T];
  __syncthreads();
  io[T] = s[index[T] * 32 % 64];
}

void launch(float *f, double *d, float4 *v, unsigned *u) {
  column<<<1, dim3(32, 32)>>>(f);
  padded_column<<<1, dim3(32, 32)>>>(f);
  every_other<<<1, 64>>>(f);
  broadcasts_and_bytes<<<1, 64>>>(f);
  wide_and_dense<<<1, 64>>>(d, v);
  wide_column<<<1, 64>>>(v);
  needs_a_swizzle<<<1, 32>>>(f);
  table<<<1, 64>>>(f, u);
}
