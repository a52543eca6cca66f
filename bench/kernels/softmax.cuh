// Rows of 1,024, one for each block, kept in shared memory between the three passes.
#include "../harness.cuh"

namespace softmax {

constexpr int THREADS = 128, WARPS = THREADS / 32, EACH = 8, ROW = THREADS * EACH;

BENCH_KERNEL(THREADS, 1) direct(const float *in, float *out) {
  SMEM_SHARED float row[ROW];
  SMEM_SHARED float peaks[WARPS];
  SMEM_SHARED float sums[WARPS];
  unsigned t = threadIdx.x, first = blockIdx.x * ROW;
  float peak = -INFINITY, sum = 0;
  for (int i = 0; i < EACH; i++)
    peak = fmaxf(peak, row[i * THREADS + t] = in[first + (i * THREADS + t)]);
  peak = bench::across_warp(peak, [](float a, float b) { return fmaxf(a, b); });
  if (t % 32 == 0) peaks[t / 32] = peak;
  __syncthreads();
  for (int w = 0; w < WARPS; w++) peak = fmaxf(peak, peaks[w]);
  for (int i = 0; i < EACH; i++) sum += row[i * THREADS + t] = __expf(row[i * THREADS + t] - peak);
  sum = bench::across_warp(sum, [](float a, float b) { return a + b; });
  if (t % 32 == 0) sums[t / 32] = sum;
  __syncthreads();
  float scale = 1 / (sums[0] + sums[1] + sums[2] + sums[3]);
  for (int i = 0; i < EACH; i++) out[first + (i * THREADS + t)] = row[i * THREADS + t] * scale;
}

BENCH_KERNEL(THREADS, 1) chunked(const float *in, float *out) {
  SMEM_SHARED float row[ROW];
  SMEM_SHARED float peaks[WARPS];
  SMEM_SHARED float sums[WARPS];
  auto mine = smem::chunk(row, smem::linear(1));
  auto warp_peak = smem::chunk(peaks, smem::contiguous(1), smem::per_warp<32>);
  auto warp_sum = smem::chunk(sums, smem::contiguous(1), smem::per_warp<32>);
  unsigned t = threadIdx.x, first = blockIdx.x * ROW;
  float peak = -INFINITY, sum = 0;
  for (int i = 0; i < EACH; i++) peak = fmaxf(peak, mine[i] = in[first + mine.index(i)]);
  peak = bench::across_warp(peak, [](float a, float b) { return fmaxf(a, b); });
  if (t % 32 == 0) smem::chunk(warp_peak, smem::linear(1))[0] = peak;
  __syncthreads();
  for (int w = 0; w < WARPS; w++) peak = fmaxf(peak, peaks[w]);
  for (int i = 0; i < EACH; i++) sum += mine[i] = __expf(mine[i] - peak);
  sum = bench::across_warp(sum, [](float a, float b) { return a + b; });
  if (t % 32 == 0) smem::chunk(warp_sum, smem::linear(1))[0] = sum;
  __syncthreads();
  float scale = 1 / (sums[0] + sums[1] + sums[2] + sums[3]);
  for (int i = 0; i < EACH; i++) out[first + mine.index(i)] = mine[i] * scale;
}

template <auto Kernel> bench::result run(bool timed) {
  int rows = timed ? 1 << 16 : 2;
  bench::buffer<float> in(rows * ROW, bench::noise), out(rows * ROW);
  return bench::measure(timed, out, rows * ROW, [&] { Kernel<<<rows, THREADS>>>(in, out); });
}

} // namespace softmax
