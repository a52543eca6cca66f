// A kernel whose launch is not known is proved under a simple condition, and not accused.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s
// With the suggested annotations, nothing is left to say.
// RUN: %smem -fplugin-arg-smem-audit -fsyntax-only %s 2> %t.txt
// RUN: %python %inputs/paste_advice.py %s %t.txt > %t.cu
// RUN: %smem -fplugin-arg-smem-audit -fsyntax-only %t.cu 2>&1 | count 0
// RUN: FileCheck %s < %t.txt

#define X threadIdx.x
#define Y threadIdx.y

int unseen(int);
dim3 unseen_block();

// expected-warning@+1 {{if the block is one-dimensional and blockDim.x <= 256 [smem-assumes]}}
__global__ void two_for_each_thread(int *io) {
  __shared__ int s[512];
  s[X] = 0;
  __syncthreads();
  s[X + blockDim.x] = io[X];
}

// expected-warning@+1 {{if blockDim.x <= 8 and blockDim.y <= 8 and blockDim.z == 1}}
__global__ void square_by_columns(int *io) {
  __shared__ int s[64];
  s[X * 8 + Y] = io[X];
}

// expected-warning@+1 {{if blockDim.x <= 8 and blockDim.z == 1}}
__global__ void narrow_rows(int *io, int n) {
  __shared__ int s[16 * 64];
  if (Y * 64 >= n) return;
  for (int i = 0; i < 8; i++) s[Y * 64 + i * 8 + X] = io[i];
}
void passes_block_on(int *io, int n, dim3 block) { narrow_rows<<<1, block>>>(io, n); }

// expected-warning@+1 {{if blockDim.z == 1 and blockDim.x == blockDim.y}}
__global__ void any_square(int *io) {
  extern __shared__ int pool[];
  pool[X * blockDim.x + Y] = io[0];
  __syncthreads();
  pool[Y * blockDim.y + X] += 1;
}

// expected-warning@+1 {{if blockDim.x <= 4 and blockDim.y <= 4 and blockDim.z <= 4}}
__global__ void cube(int *io) {
  __shared__ int s[4][4][6];
  s[threadIdx.z][Y][X + 1] = io[0];
  if (X == 0) s[threadIdx.z][Y][0] = 0;
  if (X == 3) s[threadIdx.z][Y][5] = 0;
}

// expected-warning@+1 {{if blockDim.x <= 32 and blockDim.z == 1}}
__global__ void warp_in_each_row(int *io) {
  extern __shared__ int pool[];
  pool[Y * 32 + X] = io[X];
  __syncwarp();
  io[X] = pool[Y * 32 + X];
}
void block_is_not_followed(int *io) { warp_in_each_row<<<1, unseen_block(), unseen(0)>>>(io); }

// expected-warning@+1 {{if the block is one-dimensional and offset >= blockDim.x}}
__global__ void two_halves(int *io, int offset) {
  extern __shared__ int pool[];
  pool[X] = io[X];
  pool[offset + X] = 1;
  __syncthreads();
  io[X] = pool[blockDim.x - 1 - X] + pool[offset + blockDim.x - 1 - X];
}

// expected-warning@+1 {{if length is a power of two}}
__global__ void merge_runs(unsigned *keys, unsigned length, unsigned rising) {
  __shared__ unsigned k[256];
  k[X] = keys[X];
  k[X + 128] = keys[X + 128];
  for (unsigned gap = length / 2; gap > 0; gap >>= 1) {
    __syncthreads();
    const unsigned low = 2 * X - (X & (gap - 1)), a = k[low], b = k[low + gap];
    if ((a > b) == rising) k[low] = b, k[low + gap] = a;
  }
}
void length_is_not_followed(unsigned *keys, unsigned rising) {
  const unsigned length = unseen(0);
  if (length <= 256) merge_runs<<<1, 128>>>(keys, length, rising);
}

// expected-warning@+1 {{if n is a multiple of blockDim.x}}
[[smem::block(64)]] __global__ void whole_tiles(int *io, int n) {
  __shared__ int s[64];
  for (int i = X; i < n; i += 64) {
    s[X] = io[i];
    __syncthreads();
    io[X] += s[blockDim.x - 1 - X];
    __syncthreads();
  }
  __syncthreads();
}

// The advice must not shut out the launch that is known.
// CHECK: state that with 'SMEM_REQUIRES((blockDim.x <= 64) || (blockDim.x == 96 && blockDim.y == 1 && blockDim.z == 1));'
// expected-warning@+1 {{if blockDim.x <= 64}}
__global__ void also_launched(int *io) {
  __shared__ int s[128];
  s[blockDim.x == 96 ? X : X % 64] = io[X];
}
void both_ways(int *io) {
  also_launched<<<1, 96>>>(io);
  also_launched<<<1, unseen(0)>>>(io);
}
