// Transposes a matrix through a padded tile, so that both the reads and the writes of global
// memory are coalesced. Each thread writes its chunk of the tile, and reads other threads'
// elements.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int TILE = 32, ROWS = 8;

SMEM_BLOCK(TILE, ROWS)
__global__ void transpose(const float *in, float *out, int width, int height) {
  SMEM_SHARED smem::tile<float, TILE, TILE, 1> tile;
  auto mine = smem::chunk(tile, smem::tiled2d(TILE));

  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE / ROWS; j++)
    mine(0, j) = x < width && y + j * ROWS < height ? in[(y + j * ROWS) * width + x] : 0;
  __syncthreads();

  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    if (x < height && y + j < width)
      out[(y + j) * height + x] = tile.get(threadIdx.y + j, threadIdx.x);
}

int main() {
  constexpr int width = 100, height = 70;
  example::buffer<float> in(width * height, [](size_t i) { return i; }), out(width * height);
  dim3 grid((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
  transpose<<<grid, dim3(TILE, ROWS)>>>(in, out, width, height);
  example::finish();
  for (int i = 0; i < width * height; i++)
    example::expect("out", i, out[i], in[i % height * width + i / height]);
}
