// A square matrix, through a padded tile.
#include "../harness.cuh"

namespace transpose {

constexpr int TILE = 32, ROWS = 8;

BENCH_KERNEL(TILE, ROWS) direct(const float *in, float *out, int n) {
  SMEM_SHARED float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE / ROWS; j++)
    tile[threadIdx.y + j * ROWS][threadIdx.x] = in[(y + j * ROWS) * n + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

BENCH_KERNEL(TILE, ROWS) chunked(const float *in, float *out, int n) {
  SMEM_SHARED smem::tile<float, TILE, TILE, 1> tile;
  auto mine = smem::chunk(tile, smem::tiled2d(TILE));
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE / ROWS; j++) mine(0, j) = in[(y + j * ROWS) * n + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    out[(y + j) * n + x] = tile.get(threadIdx.y + j, threadIdx.x);
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 8192 : 64;
  bench::buffer<float> in(n * n, bench::noise), out(n * n);
  return bench::measure(timed, out, n * n, [&] {
    Kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, ROWS)>>>(in, out, n);
  });
}

} // namespace transpose
