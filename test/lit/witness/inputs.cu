// Faults that need particular inputs, and inputs that a kernel is not to be blamed for.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven,assumes %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x

__global__ void negative_data(const float *in, float *out) {
  __shared__ float s[64], t[64];
  s[T] = t[T] = in[T];
  __syncthreads();
  if (t[T] < 0) s[T] = 0;
  out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

__global__ void sentinel_and_offsets(const int *offsets, int *level, int *out) {
  __shared__ int count;
  if (T == 0) count = 0;
  __syncthreads();
  for (int e = offsets[T]; e < offsets[T + 1]; e++)
    if (atomicCAS(&level[e], -1, 1) == -1) out[count++] = e; // expected-warning {{[smem-race]}}
}

__global__ void warp_skips_its_zeros(const int *in, int *out) {
  __shared__ int s[128];
  s[T] = in[T];
  if (__ballot_sync(~0U, in[T])) __syncthreads(); // expected-warning {{[smem-divergence]}}
  __syncthreads();
  out[T] = s[127 - T];
}

__global__ void unaligned_fallback(const float *in, float *out) {
  __shared__ __align__(16) float s[256];
  if ((size_t)in % 16 == 0)
    ((float4 *)s)[T] = ((const float4 *)in)[T];
  else
    s[T] = in[T];
  __syncthreads();
  out[T] = s[255 - T]; // expected-warning {{[smem-uninit]}}
  // expected-note@-1 {{when in is aligned to 4 bytes only}}
}

__global__ void last_row_of_blocks(const float *in, float *out, int n) {
  __shared__ float s[64];
  const int rows = min(n - blockIdx.y * 64, 64), columns = min(n - blockIdx.x * 64, 64);
  if (T < rows) s[T] = in[T];
  __syncthreads();
  for (int i = 0; i < columns; i++) out[T] += s[i]; // expected-warning {{[smem-uninit]}}
}

// The fault comes after far more reads than the search could afford for every warp.
__global__ void after_a_long_product(const float *in, float *out, int n) {
  __shared__ float a[32][32], b[32][32];
  float sum = 0;
  for (int tile = 0; tile < n; tile++) {
    a[T / 32][T % 32] = b[T / 32][T % 32] = in[tile];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += a[T / 32][k] * b[k][T % 32];
    __syncthreads();
  }
  out[T] = sum + a[T / 32 + 1][0]; // expected-warning {{[smem-bounds]}}
}

__global__ void clamped_length(const int *lengths, float *out, int most) {
  extern __shared__ float s[];
  const int padded = (__builtin_elementwise_min(*lengths, most) + 15) / 16 * 16;
  for (int i = T; i < padded; i += 64) s[i] = 0; // expected-warning {{[smem-bounds]}}
}

__global__ void loaded_length(const int *lengths, const float *in, float *out) {
  __shared__ float s[64];
  if (T < *lengths) s[T] = in[T];
  __syncthreads();
  out[T] = s[63 - T]; // expected-warning {{[smem-uninit]}}
}

// Loaded indices and lengths are meant to stay on the `n` elements.
__global__ void gather(const int *indices, const float *in, float *out, int n) {
  __shared__ float s[64];
  if (T < n) s[T] = in[T];
  __syncthreads();
  out[T] = s[indices[T]];
  for (int i = 0; i < indices[64]; i++) out[T] += s[i];
}

__global__ void buffers_swapped_by_xor(float *out) {
  __shared__ float a[64], b[64];
  a[T] = b[T] = T;
  __syncthreads();
  out[T] = ((float *)((size_t)a ^ (size_t)b ^ (size_t)b))[63 - T];
}

__global__ void bytes_for_elements(float *io) {
  extern __shared__ float s[];
  s[T] = io[T]; // expected-warning {{[smem-bounds]}}
}

__global__ void sized_elsewhere(float *io, int n) {
  extern __shared__ float s[];
  for (int i = T; i < n; i += 64) s[i] = io[i];
}

// The threads part because they raced for the tile's number.
__global__ void raced_for_the_exit(int *counter, const float *in, int tiles) {
  __shared__ int tile;
  for (;;) {
    if (T == 0) tile = atomicAdd(counter, 1); // expected-warning {{[smem-race]}}
    __syncthreads();
    if (tile >= tiles) break;
  }
}

// It starts inside each warp, but no warp barrier cures it.
__global__ void crosses_warps_later(float *io) {
  __shared__ float s[128];
  s[T] = io[T];
  for (int d = 1; d < 128; d *= 2) {
    __syncthreads();
    const float other = s[T ^ d];
    s[T] += other; // expected-warning {{[smem-race]}}
  }
}

__global__ void needs_a_multiple(float *io, int n) { // expected-note {{SMEM_REQUIRES(n % 4 == 0);}}
  extern __shared__ float row[];
  for (int i = 4 * T; i < n; i += 4 * 64)
    for (int j = 0; j < 4; j++) row[i + j] = 0; // expected-warning {{[smem-bounds]}}
}

// Zero is no ordinary size, but it is an ordinary flag.
__global__ void flag_is_off(float *io, int has_bias) {
  __shared__ float bias[64];
  if (has_bias) bias[T] = io[T];
  __syncthreads();
  io[T] += bias[63 - T]; // expected-warning {{[smem-uninit]}}
}

// The sum takes too long to compute, so the race goes without a word on its values.
__global__ void after_a_long_sum(float *io, int n) {
  __shared__ float s[2];
  float sum = 0;
  for (int i = T; i < n; i += 64) sum += io[i];
  s[T / 32] = sum; // expected-warning {{[smem-race]}}
}

__global__ void wider_than_a_warp(float *io) {
  [[smem::shared]] float s[256];
  s[T % 32] = T; // expected-error {{[smem-race]}}
  __syncthreads();
  io[T] = s[blockDim.x - 1 - T];
}

// The last thread would fail its run-time check.
[[smem::block(64)]] __global__ void races_and_overruns(int n) {
  [[smem::shared]] int s[128];
  if (n < 1) return;
  for (int j = 0; j <= 2; j++) s[2 * T + j] = T; // expected-error {{[smem-race]}}
}

__global__ void sized_by_the_caller(float *io) {
  extern __shared__ float s[];
  s[T] = io[T];
}

void launch_with_bytes(float *f, int bytes) { sized_by_the_caller<<<1, 64, bytes>>>(f); }

// Here the data alone part them, so the race does not answer for the divergence.
__global__ void parted_by_shared_data(const int *in, int *out) {
  __shared__ int s[64], t[64];
  s[T] = in[T];
  t[T] = T;
  if (s[T] & 1) __syncthreads(); // expected-warning {{[smem-divergence]}}
  out[T] = t[63 - T];            // expected-warning 0-1 {{[smem-race]}}
  __syncthreads();
}

// The word starts undefined, but none of that is read.
__global__ void state_in_bit_fields(float *io, int n) {
  __shared__ float s[2][64];
  struct {
    unsigned stage : 1, step : 3;
  } state;
  state.stage = state.step = 0;
  for (int i = 0; i < n; i++, state.step++) {
    s[state.stage][T] = io[i]; // expected-warning {{[smem-race]}}
    __syncthreads();
    io[T] += s[state.stage][63 - T];
    state.stage ^= state.step < 2;
  }
}

__global__ void in_the_last_block(unsigned *finished, float *io) {
  __shared__ float s[64];
  __shared__ bool is_last;
  if (T == 0) is_last = atomicAdd(finished, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  s[T] = io[T];
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
  // expected-note@-2 {{the values loaded from global memory are all 239}}
}

__global__ void long_loaded_range(const uint2 *ranges, float *io) {
  __shared__ float s[64];
  const uint2 range = ranges[blockIdx.x];
  for (unsigned first = range.x; first < range.y; first += 64) {
    s[T] = io[first + T]; // expected-warning {{[smem-race]}}
    __syncthreads();
    io[first + T] = s[63 - T];
  }
}

__global__ void floats_in_vectors(const float4 *in, float *out) {
  __shared__ float4 s[64];
  __shared__ int count;
  s[T] = in[T];
  if (T == 0) count = 0;
  __syncthreads();
  if (s[63 - T].y > 0.5f) out[count++] = T; // expected-warning {{[smem-race]}}
}

int pick_threads();
size_t bytes_for(int n);

void launch(float *f, int *i, int n) {
  negative_data<<<1, 64>>>(f, f);
  sentinel_and_offsets<<<1, 64>>>(i, i, i);
  warp_skips_its_zeros<<<1, 128>>>(i, i);
  unaligned_fallback<<<1, 64>>>(f, f);
  last_row_of_blocks<<<dim3((n + 63) / 64, (n + 63) / 64), 64>>>(f, f, n);
  after_a_long_product<<<1, 1024>>>(f, f, 4);
  clamped_length<<<1, 64, n * sizeof(float)>>>(i, f, n);
  loaded_length<<<1, 64>>>(i, f, f);
  gather<<<1, 64>>>(i, f, f, n);
  buffers_swapped_by_xor<<<1, 64>>>(f);
  sized_elsewhere<<<1, 64, bytes_for(n)>>>(f, n);
  raced_for_the_exit<<<1, 64>>>(i, f, n);
  crosses_warps_later<<<1, 128>>>(f);
  needs_a_multiple<<<1, 64, n * sizeof(float)>>>(f, n);
  parted_by_shared_data<<<1, 64>>>(i, i);
  state_in_bit_fields<<<1, 64>>>(f, n);
  in_the_last_block<<<240, 64>>>((unsigned *)i, f);
  floats_in_vectors<<<1, 64>>>((float4 *)f, f);
  long_loaded_range<<<1, 64>>>((uint2 *)i, f);
  flag_is_off<<<1, 64>>>(f, n);
  after_a_long_sum<<<1, 64>>>(f, 1 << 28);
  const int threads = pick_threads();
  bytes_for_elements<<<1, threads, threads>>>(f);
}
