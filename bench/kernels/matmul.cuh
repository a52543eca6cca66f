// A tiled matrix product, with one result for each thread.
#include "../harness.cuh"

namespace matmul {

constexpr int TILE = 16;

BENCH_KERNEL(TILE, TILE) direct(const float *a, const float *b, float *c, int n) {
  SMEM_SHARED float a_tile[TILE][TILE];
  SMEM_SHARED float b_tile[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[ty][tx] = a[row * n + start + tx];
    b_tile[ty][tx] = b[(start + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

BENCH_KERNEL(TILE, TILE) chunked(const float *a, const float *b, float *c, int n) {
  SMEM_SHARED float a_tile[TILE][TILE];
  SMEM_SHARED float b_tile[TILE][TILE];
  auto my_a = smem::chunk(a_tile, smem::tiled2d(TILE));
  auto my_b = smem::chunk(b_tile, smem::tiled2d(TILE));
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    my_a(0, 0) = a[row * n + start + tx];
    my_b(0, 0) = b[(start + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 1024 : 32;
  bench::buffer<float> a(n * n, bench::noise), b(n * n, bench::noise), c(n * n);
  return bench::measure(
      timed, c, n * n, [&] { Kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(a, b, c, n); });
}

} // namespace matmul
