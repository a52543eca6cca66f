// A five-point stencil with a halo, and zeros beyond the image.
#include "../harness.cuh"

namespace stencil {

constexpr int TILE = 16, SIDE = TILE + 2, THREADS = TILE * TILE;

// Element k of the tile whose corner is at (left, top).
__device__ float pixel(const float *in, int n, int left, int top, unsigned k) {
  int x = left + k % SIDE, y = top + k / SIDE;
  return x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
}

__device__ float laplace(const float *tile) {
  int k = (threadIdx.y + 1) * SIDE + threadIdx.x + 1;
  return tile[k - 1] + tile[k + 1] + tile[k - SIDE] + tile[k + SIDE] - 4 * tile[k];
}

BENCH_KERNEL(TILE, TILE) direct(const float *in, float *out, int n) {
  SMEM_SHARED float tile[SIDE * SIDE];
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int i = 0; i < 2; i++)
    if (unsigned k = i * THREADS + threadIdx.y * TILE + threadIdx.x; k < SIDE * SIDE)
      tile[k] = pixel(in, n, left - 1, top - 1, k);
  __syncthreads();
  out[(top + threadIdx.y) * n + left + threadIdx.x] = laplace(tile);
}

BENCH_KERNEL(TILE, TILE) chunked(const float *in, float *out, int n) {
  SMEM_SHARED float tile[SIDE * SIDE];
  auto mine = smem::chunk(tile, smem::linear(1));
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int i = 0; i < 2; i++)
    if (mine.contains(i)) mine[i] = pixel(in, n, left - 1, top - 1, mine.index(i));
  __syncthreads();
  out[(top + threadIdx.y) * n + left + threadIdx.x] = laplace(tile);
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 8192 : 48;
  bench::buffer<float> in(n * n, bench::noise), out(n * n);
  return bench::measure(timed, out, n * n, [&] {
    Kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(in, out, n);
  });
}

} // namespace stencil
