// Counts of bytes, in shared bins.
#include "../harness.cuh"

namespace histogram {

constexpr int BINS = 256, THREADS = 128;

BENCH_KERNEL(THREADS, 1) direct(const unsigned char *in, unsigned *counts, int n) {
  SMEM_SHARED unsigned bins[BINS];
  for (int i = 0; i < BINS / THREADS; i++) bins[i * THREADS + threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    atomicAdd(&bins[in[i]], 1u);
  __syncthreads();
  for (int i = 0; i < BINS / THREADS; i++)
    atomicAdd(&counts[i * THREADS + threadIdx.x], bins[i * THREADS + threadIdx.x]);
}

BENCH_KERNEL(THREADS, 1) chunked(const unsigned char *in, unsigned *counts, int n) {
  SMEM_SHARED smem::array<unsigned, BINS> bins;
  smem::fill(bins, 0);
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    atomicAdd(&bins[in[i]], 1u);
  __syncthreads();
  auto mine = smem::chunk(bins, smem::linear(1));
  for (unsigned i = 0; i < mine.size(); i++) atomicAdd(&counts[mine.index(i)], mine[i]);
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 1 << 27 : 1 << 15;
  bench::buffer<unsigned char> in(n, [](size_t i) { return i * i / 7; });
  bench::buffer<unsigned> counts(BINS);
  return bench::measure(timed, counts, BINS,
                        [&] { Kernel<<<n / 16384, THREADS>>>(in, counts, n); });
}

} // namespace histogram
