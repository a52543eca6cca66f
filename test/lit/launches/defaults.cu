// What the host is seen to choose is no matter for a condition.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s
int option(int);
bool has_option();
int getchar();

// expected-warning@+2 {{'rows<0>' is free of races if n <= 32}}
template <int Variant>
static __global__ void rows(int *io, int n) {
  __shared__ int s[65][32];
  // expected-warning@+1 {{cannot prove that this write}}
  for (int i = 0; i < n; i++) s[threadIdx.x][i] = io[threadIdx.x + i];
}
void launch_rows(int *io) {
  rows<0><<<1, 64>>>(io, has_option() ? option(0) : 24);
  rows<1><<<1, 64>>>(io, has_option() ? option(0) : 40);
}

// The extents are computed from one of a few sizes, in more steps than a choice is kept for.
static __global__ void layers(int *io) {
  __shared__ int s[32][32];
  // expected-warning@+1 {{races with}}
  s[threadIdx.y][threadIdx.x] = io[threadIdx.z];
}
static int at_least_one(int n) { return n < 1 ? 1 : n; }
void launch_layers(int *io) {
  const int k = option(getchar());
  const int warps = k == 0 ? 1 : k == 1 ? 2 : k == 2 ? 4 : k == 3 ? 8 : k == 4 ? 16 : 32;
  const int deep = at_least_one(warps / 3), high = at_least_one(warps / deep);
  layers<<<1, dim3(32, high, at_least_one(warps / high))>>>(io);
}

// The argument steers only through a shuffle, whose value no proof follows.
static __global__ void shuffled(int *io, int a) {
  __shared__ int s[32];
  int x;
  asm volatile("shfl.sync.up.b32 %0, %1, 31, 4096, -1;" : "=r"(x) : "r"(threadIdx.x * 2 + a));
  s[threadIdx.x] = 0;
  // expected-warning@+1 {{cannot prove}}
  if (x > 65) io[threadIdx.x] = s[threadIdx.x / 2];
}
void launch_shuffled(int *io, int a) {
  if (a >= 0 && a <= 3) shuffled<<<1, 32>>>(io, a);
}

// No launch can happen, which only the solver sees. A narrower block would race.
__global__ void never(int *io) {
  __shared__ int s[64][64];
  s[threadIdx.y][threadIdx.x] = io[0];
  io[1] = s[threadIdx.y][(threadIdx.x + blockDim.x - 32) % 64];
}
void launch_never(int *io, int n) {
  if (n > 16 && n < 8) never<<<1, dim3(32, 2)>>>(io);
}

// It races in the very block that is written.
__global__ void never_right(int *io) {
  __shared__ int s[64];
  // expected-warning@+1 {{races with}}
  s[threadIdx.x] = io[threadIdx.y];
}
void launch_never_right(int *io, int n) {
  if (n > 16 && n < 8) never_right<<<1, dim3(32, 2)>>>(io);
}
