// In audit, an overrun that a launch, an argument or a masked value reaches is reported, and raw
// data is not. For an annotated object, only what no input avoids is an error.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=assumes %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x
#define FILL(s)                                                                                    \
  s[T] = io[T];                                                                                    \
  __syncthreads()

__global__ void before_the_start(float *io) {
  __shared__ float s[64];
  FILL(s);
  io[T] = s[T - 1]; // expected-warning {{[smem-bounds]}}
}

__global__ void by_argument(float *io, int n) {
  __shared__ float s[64];
  FILL(s);
  for (int i = 0; i < n; i++) io[T] += s[i]; // expected-warning {{[smem-bounds]}}
}

__global__ void excluded_by_the_launch(float *io, int n) {
  __shared__ float s[64];
  FILL(s);
  for (int i = 0; i < n; i++) io[T] += s[i];
}

__global__ void masked(float *io, const unsigned *index) {
  __shared__ float s[64];
  FILL(s);
  io[T] = s[index[T] & 127]; // expected-warning {{[smem-bounds]}}
}

__global__ void clamped_too_high(float *io, const int *index) {
  __shared__ float s[64];
  FILL(s);
  io[T] = s[min(max(index[T], 0), 64)]; // expected-warning {{[smem-bounds]}}
}

__global__ void raw(float *io, const unsigned *index, const int *count) {
  __shared__ float s[64];
  FILL(s);
  io[T] = s[index[T]];
  for (int i = 0; i < *count; i++) io[T] += s[i];
}

__global__ void few_bytes(float *io) {
  extern __shared__ float d[];
  d[T] = io[T]; // expected-warning {{[smem-bounds]}}
}

// Some block shape fits it, and nothing says that another is meant.
__global__ void never_launched(float *io) {
  __shared__ float s[48];
  FILL(s);
  io[T] = s[T];
}

[[smem::block(64)]] __global__ void always_outside(float *io) {
  [[smem::shared]] float s[64];
  FILL(s);
  io[T] = s[T + 1]; // expected-error {{[smem-bounds]}}
}

[[smem::block(64)]] __global__ void checked_at_run_time(float *io, int n) {
  [[smem::shared]] float s[64];
  FILL(s);
  if (n > 3) io[T] = s[T + 1];
  io[T] += s[n];
}

void launch(float *f, unsigned *u, int *i, int n, int threads) {
  before_the_start<<<1, 64>>>(f);
  by_argument<<<1, 64>>>(f, n);
  if (n <= 64) excluded_by_the_launch<<<1, 64>>>(f, n);
  masked<<<1, 64>>>(f, u);
  clamped_too_high<<<1, 64>>>(f, i);
  raw<<<1, 64>>>(f, u, i);
  few_bytes<<<1, threads, threads>>>(f);
}

// The second thread traps before its write could collide, so that is no fault of the proof.
static __global__ void traps_before_race() {
  [[smem::shared]] int s[8];
  __builtin_memset(s + 4 * T, 0, 20); // expected-error {{[smem-bounds]}}
  s[4 * T] = 1;
}
void launch_traps_before_race() { traps_before_race<<<1, 2>>>(); }
