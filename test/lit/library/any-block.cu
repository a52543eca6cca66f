// The library is proved without a declared block, and with parameters that are arguments.
// RUN: %smem -fplugin-arg-smem-strict %verify %s
// expected-no-diagnostics
#include <smem/smem.cuh>
using namespace smem;

template <class Chunk> __device__ void load(Chunk mine, const float *in) {
  for (unsigned i = 0; i < mine.size(); i++) mine[i] = in[mine.index(i)];
}

__global__ void runs(const float *in) {
  SMEM_SHARED float striped[1000], blocked[1000];
  load(chunk(striped, linear(4)), in);
  load(chunk(blocked, contiguous(3)), in);
}

__global__ void rows(const float *in) {
  SMEM_SHARED float s[32][32];
  auto mine = chunk(s, tiled2d(32));
  for (unsigned j = 0; j < mine.rows(); j++)
    for (unsigned i = 0; i < mine.columns(); i++) mine(i, j) = in[mine.index(i, j)];
}

__global__ void warps(const float *in) {
  SMEM_SHARED float s[2048];
  load(chunk(chunk(s, contiguous(64), per_warp<32>), linear(1)), in);
}

__global__ void run_time_width(const float *in, int width) {
  extern SMEM_SHARED float dynamic[];
  load(chunk(dynamic, contiguous(width)), in);
}

__global__ void carved(const float *in, int n) {
  arena memory;
  auto singles = memory.alloc<float>(n);
  auto doubles = memory.alloc<double>(n, 32);
  fill(singles, 0);
  load(chunk(singles, linear(1)), in);
  load(chunk(doubles, linear(2)), in);
}

SMEM_BLOCK(64) __global__ void run_time_digits(const float *in, int n) {
  extern SMEM_SHARED float dynamic[];
  auto map = reshape(rank_digit<0>(8), index_digit(n), rank_digit<1>(8).reversed()).offset(n);
  load(chunk(dynamic, map), in);
}

__global__ void run_time_runs(const float *in, int width) {
  SMEM_SHARED float s[1000];
  load(chunk(s, linear(width)), in);
}

SMEM_BLOCK(64) __global__ void swizzled_runs(const float *in, int width) {
  SMEM_SHARED float s[1024];
  load(chunk(s, swizzle<3, 0, 5>(contiguous(width))), in);
}

__global__ void columns(int n) {
  extern SMEM_SHARED float dynamic[];
  SMEM_CHUNK(n, blockDim.x) float *column = dynamic + threadIdx.x;
  for (int i = 0; i < n; i++) column[i * blockDim.x] = 0;
}
