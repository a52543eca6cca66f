// Sums an array with a halving tree. A helper that writes shared memory takes a view of it.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int THREADS = 256;

__device__ float block_sum(SMEM_VIEW float *partial, float value) {
  partial[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  return partial[0];
}

SMEM_BLOCK(THREADS) __global__ void reduce(const float *in, float *total, int n) {
  SMEM_SHARED float partial[THREADS];
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) sum += in[i];
  sum = block_sum(partial, sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

int main() {
  constexpr int n = 10000;
  example::buffer<float> in(n, example::noise), total(1);
  reduce<<<4, THREADS>>>(in, total, n);
  example::finish();
  float sum = 0;
  for (int i = 0; i < n; i++) sum += in[i];
  example::expect("total", 0, total[0], sum);
}
