// A fault that every plausible launch has is named, however little is known of the launch.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note \
// RUN:   -fplugin-arg-smem-allow=uninit %s

#define T threadIdx.x

int unseen(int);
[[noreturn]] void fail();
#define NEED(condition) ((condition) ? void() : fail())

// A condition would hide each of these, by leaving out threads, trips, code or sharing.

// expected-warning@+1 0-1 {{has no other race}}
__global__ void one_warp_would_do(int *io) {
  __shared__ int s[32];
  if (T % 32 == 0) s[T / 32] = io[T];
  if (T == 0)
    for (int w = 0; w < blockDim.x / 32; w++) io[0] += s[w]; // expected-warning {{[smem-race]}}
}

[[smem::block(64)]] __global__ void one_trip_would_do(int *io, int n) {
  __shared__ int s[64];
  for (int at = 0; at < n; at += 64) {
    s[T] = io[at + T]; // expected-warning {{[smem-race]}}
    __syncthreads();
    io[at + T] = s[63 - T];
  }
}

[[smem::block(64)]] __global__ void no_shift_would_do(int *io, unsigned shift) {
  __shared__ int s[64];
  s[T] = io[T];
  io[T] = s[(T + shift) % 64]; // expected-warning {{[smem-race]}}
}

[[smem::block(64)]] __global__ void no_tail_would_do(int *io, int n) {
  __shared__ int s[64];
  if (n % 4 == 0) return;
  s[T] = io[T];
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

__global__ void ragged_size(int *io, int n) {
  __shared__ int s[64];
  for (int i = T; i < n; i += 64) {
    s[T] = io[i];
    __syncthreads(); // expected-warning {{[smem-divergence]}}
    io[i] = s[T ^ 1];
    __syncthreads();
  }
  __syncthreads();
}
void size_is_not_followed(int *io) { ragged_size<<<1, 64>>>(io, unseen(0)); }

__global__ void steps_are_a_quotient(int *io, int batches, int tokens, int heads) {
  __shared__ int s[64];
  for (int step = 0; step < tokens / batches; step++) {
    s[T] = io[step * heads]; // expected-warning {{[smem-race]}}
    __syncthreads();
    io[T] += s[63 - T];
  }
}
void sizes_are_related(int *io) {
  const int batches = unseen(0), tokens = unseen(1), width = unseen(2), heads = unseen(3);
  NEED(width % heads == 0);
  NEED(width / heads == 64);
  NEED(tokens % batches == 0);
  steps_are_a_quotient<<<batches * heads, width / heads>>>(io, batches, tokens, heads);
}

__global__ void behind_many_tests(int *io, long n) {
  __shared__ int s[64];
  if (T < n) s[T] = io[T];
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

struct Array {
  long kind, size[4], step[4];
};

static void check(const Array &a, long kind) {
  NEED(a.kind == kind);
  NEED(a.step[0] == 2 * kind);
  NEED(a.size[0] % 48 == 0);
  NEED(a.size[3] == 1);
  NEED(a.step[1] == a.step[0] * a.size[0]);
  NEED(a.step[2] == a.step[1] * a.size[1]);
  NEED(a.step[3] >= a.step[2] * a.size[2]);
}

void many_tests(int *io, Array a, Array b, Array c, Array d) {
  check(a, 1), check(b, 2), check(c, 3), check(d, 4);
  NEED(a.size[0] == b.size[0]);
  NEED(b.size[2] % a.size[2] == 0);
  NEED(c.size[1] == a.size[1] + 7);
  NEED((a.size[1] & (a.size[1] - 1)) == 0);
  behind_many_tests<<<dim3(a.size[1], b.size[2]), 64>>>(io, a.size[0] / 2);
}

// Only the pitch 0 races, and nothing says that the host gives it.
__global__ void pitch_is_not_followed(int *io, int pitch) { // expected-warning {{if pitch >= 1}}
  extern __shared__ int pool[];
  pool[T * pitch] = io[T];
}
void launch_with_pitch(int *io) { pitch_is_not_followed<<<1, 64, unseen(1)>>>(io, unseen(0)); }

// The program's user can give it.
__global__ void pitch_is_an_input(int *io, int pitch) {
  extern __shared__ int pool[];
  pool[T * pitch] = io[T]; // expected-warning {{[smem-race]}}
}
void launch_with_input(int *io, int pitch) { pitch_is_an_input<<<1, 64, unseen(1)>>>(io, pitch); }

// The host expects each of the few values that it lets through.
__global__ void one_of_few_modes(int *io, int mode) {
  __shared__ int s[64];
  s[T] = io[T];
  if (mode != 2) __syncthreads();
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}
void launch_with_mode(int *io) {
  const int mode = unseen(0);
  if (mode >= 1 && mode <= 3) one_of_few_modes<<<1, 64>>>(io, mode);
}

// Each thread takes four rows of the tile, so a quarter as many rows of threads are plausible.
// expected-warning@+1 {{free of races if blockDim.x <= 16 and blockDim.y <= 4}}
__global__ void quarter_of_the_rows(const float *in, float *out) {
  __shared__ float s[16][17];
  for (int j = 0; j < 16; j += 4) s[threadIdx.x][threadIdx.y + j] = in[threadIdx.x + 16 * j];
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.y][threadIdx.x];
}

// Only the last block is ragged, whatever the size that the host has.
int rows_of_matrix();
static __global__ void clamped_rows(const float *in, float *out, int rows) {
  __shared__ float s[64];
  const int last = rows - (int)blockIdx.x * 64 - 1;
  s[(int)threadIdx.x < last ? (int)threadIdx.x : last] = in[threadIdx.x]; // expected-warning {{[smem-race]}}
  __syncthreads();
  out[threadIdx.x] = s[0];
}
void launch_clamped_rows(const float *in, float *out) {
  const int rows = rows_of_matrix();
  if (rows > 0 && rows % 64) clamped_rows<<<(rows + 63) / 64, 64>>>(in, out, rows);
}

// A size that leaves one trip is no cure, however long that trip is.
static __global__ void long_trips(const float *in, float *out, int depth) {
  __shared__ float s[256], t[256];
  float sum = 0;
  t[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int i = 0; i < depth; i += 32) {
    s[threadIdx.x] = in[i + threadIdx.x]; // expected-warning {{[smem-race]}}
    __syncthreads();
    sum += s[255 - threadIdx.x];
    for (int k = 0; k < 4000; k++) sum += t[(k + threadIdx.x) % 256];
  }
  out[threadIdx.x] = sum;
}
void launch_long_trips(const float *in, float *out) {
  long_trips<<<1, 256>>>(in, out, rows_of_matrix());
}

// A size at its bound takes another path, so the bound is tried with one below it too.
// expected-warning@+1 {{free of races if n <= 2}}
static __global__ void small_or_full(const float *in, float *out, int n) {
  __shared__ float s[4];
  const int t = threadIdx.x;
  if (t < 2) s[t] = s[2 + t] = 0;
  if (t < n && n == 2) s[t] = s[2 + t] = in[t];
  if (t < n && n != 2)
    for (int i = 0; i < n; i++) s[i * 2 + t] = in[i + t];
  __syncthreads();
  out[t] = s[t % 4];
}
void launch_small_or_full(const float *in, float *out) {
  small_or_full<<<1, 32>>>(in, out, rows_of_matrix());
}

// Only a warp of 16 lanes makes the tile's writes collide. Neither a fault that each block has nor
// a run without an end is a reason to blame the kernel for that.
__global__ void lanes_are_not_followed(int *io) {
  __shared__ int tile[16][16], flag, own[1024];
  for (int i = 0; i < 300; i++) own[threadIdx.y * blockDim.x + T] = i;
  flag = 1; // expected-warning {{[smem-same-value]}}
  for (int round = 0; round < 1 << 30; round++) {
    tile[0][(threadIdx.y * 32 + T) % 256] = io[threadIdx.y];
    __syncthreads();
    io[T] = tile[0][T] + flag;
    __syncthreads();
  }
}
void width_is_not_followed(int *io) {
  const int lanes = unseen(0);
  lanes_are_not_followed<<<1, dim3(lanes, 256 / lanes)>>>(io);
}

// Few rows race, and no condition gives a proof. A limit on the bytes admits few rows, but a least
// number of bytes or a limit on something else may not.
static __global__ void below_device_limit(int *io, int rows) {
  extern __shared__ int table[];
  table[64 + T] = io[T];
  __syncthreads();
  table[int(T * 1.0f)] = io[T];
  io[T] = table[(rows < 8 ? 63 : 127) - T]; // expected-warning {{[smem-race]}}
}
template <int test> static __global__ void beside_other_test(int *io, int rows) {
  extern __shared__ int table[];
  table[64 + T] = io[T];
  __syncthreads();
  table[int(T * 1.0f)] = io[T];             // expected-warning 1+ {{[smem-unproven]}}
  io[T] = table[(rows < 8 ? 63 : 127) - T]; // expected-warning 1+ {{[smem-unproven]}}
}
void launch_few_rows(int *io, int rows, int which) {
  if (rows < 1) return;
  const int bytes = 128 * rows * sizeof(int), limit = unseen(0);
  if (which == 0 && bytes <= limit) below_device_limit<<<1, 64, bytes>>>(io, rows);
  if (which == 1 && bytes >= limit) beside_other_test<1><<<1, 64, bytes>>>(io, rows);
  if (which == 2 && 4096 / rows <= limit) beside_other_test<2><<<1, 64, bytes>>>(io, rows);
}

// At each usual size the second sweep starts long after it does at the witness's.
static __global__ void long_sweeps(int *io, int n) {
  __shared__ int done[64], work[64];
  for (int sweep = 0; sweep < 2; sweep++) {
    done[T] = sweep; // expected-warning {{[smem-race]}}
    for (int step = 0; step < n * n * n; step++) {
      work[T] = step;
      __syncthreads();
      io[T] += work[63 - T];
      __syncthreads();
    }
    io[T] += done[63 - T];
  }
}
void launch_sweeps(int *io) {
  const int n = unseen(0);
  if (n > 0 && n <= 1024) long_sweeps<<<1, 64>>>(io, n);
}
