// Prefix sums of each run of 1,024 numbers: within each thread's eight, then across threads.
#include "../harness.cuh"

namespace scan {

constexpr int THREADS = 128, EACH = 8, RUN = THREADS * EACH;

BENCH_KERNEL(THREADS, 1) direct(const int *in, int *out) {
  SMEM_SHARED int values[RUN];
  SMEM_SHARED int totals[THREADS];
  unsigned t = threadIdx.x, first = blockIdx.x * RUN;
  for (int i = 0; i < EACH; i++) values[i * THREADS + t] = in[first + (i * THREADS + t)];
  __syncthreads();
  for (int i = 1; i < EACH; i++) values[t * EACH + i] += values[t * EACH + i - 1];
  totals[t] = values[t * EACH + EACH - 1];
  __syncthreads();
  for (unsigned distance = 1; distance < THREADS; distance *= 2) {
    int before = t >= distance ? totals[t - distance] : 0;
    __syncthreads();
    totals[t] += before;
    __syncthreads();
  }
  int before = t > 0 ? totals[t - 1] : 0;
  for (int i = 0; i < EACH; i++) values[t * EACH + i] += before;
  __syncthreads();
  for (int i = 0; i < EACH; i++) out[first + (i * THREADS + t)] = values[i * THREADS + t];
}

BENCH_KERNEL(THREADS, 1) chunked(const int *in, int *out) {
  SMEM_SHARED int values[RUN];
  SMEM_SHARED int totals[THREADS];
  auto striped = smem::chunk(values, smem::linear(1));
  auto run = smem::chunk(values, smem::contiguous(EACH));
  auto total = smem::chunk(totals, smem::linear(1));
  unsigned t = threadIdx.x, first = blockIdx.x * RUN;
  for (int i = 0; i < EACH; i++) striped[i] = in[first + striped.index(i)];
  __syncthreads();
  for (int i = 1; i < EACH; i++) run[i] += run[i - 1];
  total[0] = run[EACH - 1];
  __syncthreads();
  for (unsigned distance = 1; distance < THREADS; distance *= 2) {
    int before = t >= distance ? totals[t - distance] : 0;
    __syncthreads();
    total[0] += before;
    __syncthreads();
  }
  int before = t > 0 ? totals[t - 1] : 0;
  for (int i = 0; i < EACH; i++) run[i] += before;
  __syncthreads();
  for (int i = 0; i < EACH; i++) out[first + striped.index(i)] = striped[i];
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 1 << 25 : 2 * RUN;
  bench::buffer<int> in(n, bench::noise), out(n);
  return bench::measure(timed, out, n, [&] { Kernel<<<n / RUN, THREADS>>>(in, out); });
}

} // namespace scan
