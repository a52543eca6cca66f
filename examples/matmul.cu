// The classic tiled matrix product. It is plain CUDA but for SMEM_SHARED and SMEM_BLOCK.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int TILE = 16;

// `n` is a multiple of TILE.
SMEM_BLOCK(TILE, TILE) __global__ void matmul(const float *a, const float *b, float *c, int n) {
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

int main() {
  constexpr int n = 48;
  example::buffer<float> a(n * n, example::noise), c(n * n);
  example::buffer<float> b(n * n, [](size_t i) { return example::noise(3 * i); });
  matmul<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(a, b, c, n);
  example::finish();
  for (int i = 0; i < n * n; i++) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i / n * n + k] * b[k * n + i % n];
    example::expect("c", i, c[i], sum);
  }
}
