// Sorts each run of 512 keys. In each step a thread owns one pair, which is a user's map.
#include "../harness.cuh"

namespace bitonic {

constexpr unsigned THREADS = 256, RUN = 2 * THREADS;

BENCH_KERNEL(THREADS, 1) direct(const unsigned *in, unsigned *out) {
  SMEM_SHARED unsigned keys[RUN];
  unsigned t = threadIdx.x, first = blockIdx.x * RUN;
  for (int i = 0; i < 2; i++) keys[i * THREADS + t] = in[first + (i * THREADS + t)];
  for (unsigned size = 2; size <= RUN; size *= 2)
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      unsigned low = 2 * t - (t & (stride - 1)), a = keys[low], b = keys[low + stride];
      if ((a > b) == !(t & size / 2)) {
        keys[low] = b;
        keys[low + stride] = a;
      }
    }
  __syncthreads();
  for (int i = 0; i < 2; i++) out[first + (i * THREADS + t)] = keys[i * THREADS + t];
}

BENCH_KERNEL(THREADS, 1) chunked(const unsigned *in, unsigned *out) {
  SMEM_SHARED unsigned keys[RUN];
  auto mine = smem::chunk(keys, smem::linear(1));
  unsigned t = threadIdx.x, first = blockIdx.x * RUN;
  for (int i = 0; i < 2; i++) mine[i] = in[first + mine.index(i)];
  for (unsigned size = 2; size <= RUN; size *= 2)
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      auto pair = smem::chunk(keys, [=](unsigned rank, unsigned i) {
        unsigned low = 2 * rank - (rank & (stride - 1));
        return i ? low + stride : low;
      });
      unsigned a = pair[0], b = pair[1];
      if ((a > b) == !(t & size / 2)) {
        pair[0] = b;
        pair[1] = a;
      }
    }
  __syncthreads();
  for (int i = 0; i < 2; i++) out[first + mine.index(i)] = mine[i];
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 1 << 23 : 2 * RUN;
  bench::buffer<unsigned> in(n, [](size_t i) { return i * 2654435761u; }), out(n);
  return bench::measure(timed, out, n, [&] { Kernel<<<n / RUN, THREADS>>>(in, out); });
}

} // namespace bitonic
