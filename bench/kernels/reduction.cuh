// The sum of each block's share of an array, with a halving tree.
#include "../harness.cuh"

namespace reduction {

constexpr int THREADS = 256;

BENCH_KERNEL(THREADS, 1) direct(const float *in, float *sums, int n) {
  SMEM_SHARED float partial[THREADS];
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (unsigned half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

BENCH_KERNEL(THREADS, 1) chunked(const float *in, float *sums, int n) {
  SMEM_SHARED float partial[THREADS];
  auto mine = smem::chunk(partial, smem::linear(1));
  float sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) sum += in[i];
  mine[0] = sum;
  __syncthreads();
  for (unsigned half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) mine[0] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 1 << 26 : 4096, blocks = n / (8 * THREADS);
  bench::buffer<float> in(n, bench::noise), sums(blocks);
  return bench::measure(timed, sums, blocks, [&] { Kernel<<<blocks, THREADS>>>(in, sums, n); });
}

} // namespace reduction
