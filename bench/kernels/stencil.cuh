// A five-point stencil with a halo, and zeros beyond the image.
#include "../harness.cuh"

namespace stencil {

using X = smem::axis<struct XName>;
using Y = smem::axis<struct YName>;

constexpr int TILE = 16, SIDE = TILE + 2;

BENCH_KERNEL(TILE, TILE) direct(const float *in, float *out, int n) {
  SMEM_SHARED float tile[SIDE * SIDE];
  int left = blockIdx.x * TILE - 1, top = blockIdx.y * TILE - 1;
  for (unsigned k = threadIdx.y * TILE + threadIdx.x; k < SIDE * SIDE; k += TILE * TILE) {
    int x = left + k % SIDE, y = top + k / SIDE;
    tile[k] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
  }
  __syncthreads();
  int x = left + 1 + threadIdx.x, y = top + 1 + threadIdx.y;
  int k = (threadIdx.y + 1) * SIDE + threadIdx.x + 1;
  out[y * n + x] = tile[k - 1] + tile[k + 1] + tile[k - SIDE] + tile[k + SIDE] - 4 * tile[k];
}

BENCH_KERNEL(TILE, TILE) chunked(const float *in, float *out, int n) {
  SMEM_SHARED float tile[SIDE][SIDE];
  int left = blockIdx.x * TILE - 1, top = blockIdx.y * TILE - 1;
  auto image = smem::window(in, Y(n), X(n));
  auto mine = smem::chunk(tile, smem::linear(1));
  for (unsigned i = 0; i < mine.size(); i++)
    mine[i] = image(X(left + mine.index(i) % SIDE), Y(top + mine.index(i) / SIDE));
  __syncthreads();
  int x = left + 1 + threadIdx.x, y = top + 1 + threadIdx.y;
  auto near = smem::window<Y, X>(tile).starting_at(X(left), Y(top)).origin(X(x), Y(y));
  out[y * n + x] = near(X(x - 1)) + near(X(x + 1)) + near(Y(y - 1)) + near(Y(y + 1)) - 4 * near();
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 8192 : 48;
  bench::buffer<float> in(n * n, bench::noise), out(n * n);
  return bench::measure(timed, out, n * n, [&] {
    Kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(in, out, n);
  });
}

} // namespace stencil
