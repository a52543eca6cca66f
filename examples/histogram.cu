// Counts bytes in shared bins. Atomic updates need no chunk, and `fill` ends in a barrier.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int BINS = 256, THREADS = 96;

SMEM_BLOCK(THREADS) __global__ void histogram(const unsigned char *in, unsigned *counts, int n) {
  SMEM_SHARED smem::array<unsigned, BINS> bins;
  smem::fill(bins, 0);
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
    atomicAdd(&bins[in[i]], 1u);
  __syncthreads();
  for (int bin = threadIdx.x; bin < BINS; bin += THREADS) atomicAdd(&counts[bin], bins.get(bin));
}

int main() {
  constexpr int n = 20000;
  example::buffer<unsigned char> in(n, [](size_t i) { return i * i / 7; });
  example::buffer<unsigned> counts(BINS);
  histogram<<<3, THREADS>>>(in, counts, n);
  example::finish();
  unsigned wanted[BINS] = {};
  for (int i = 0; i < n; i++) wanted[in[i]]++;
  for (int bin = 0; bin < BINS; bin++) example::expect("counts", bin, counts[bin], wanted[bin]);
}
