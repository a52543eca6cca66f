// A five-point stencil with a halo. Both the image and the tile are read through windows, at the
// image's coordinates; the zeros beyond the image's edges need no code.
#include "example.cuh"
#include <smem/smem.cuh>

using X = smem::axis<struct XName>;
using Y = smem::axis<struct YName>;

constexpr int TILE = 16, SIDE = TILE + 2;

SMEM_BLOCK(TILE, TILE) __global__ void laplace(const float *in, float *out, int width, int height) {
  SMEM_SHARED float tile[SIDE][SIDE];
  int left = blockIdx.x * TILE - 1, top = blockIdx.y * TILE - 1;

  auto image = smem::window(in, Y(height), X(width));
  auto mine = smem::chunk(tile, smem::linear(1));
  for (unsigned i = 0; i < mine.size(); i++)
    mine[i] = image(X(left + mine.index(i) % SIDE), Y(top + mine.index(i) / SIDE));
  __syncthreads();

  int x = left + 1 + threadIdx.x, y = top + 1 + threadIdx.y;
  auto near = smem::window<Y, X>(tile).starting_at(X(left), Y(top)).origin(X(x), Y(y));
  if (x < width && y < height)
    out[y * width + x] =
        near(X(x - 1)) + near(X(x + 1)) + near(Y(y - 1)) + near(Y(y + 1)) - 4 * near();
}

int main() {
  constexpr int width = 50, height = 37;
  example::buffer<float> in(width * height, example::noise), out(width * height);
  dim3 grid((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
  laplace<<<grid, dim3(TILE, TILE)>>>(in, out, width, height);
  example::finish();
  auto at = [&](int x, int y) {
    return x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0;
  };
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      example::expect("out", y * width + x, out[y * width + x],
                      at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * at(x, y));
}
