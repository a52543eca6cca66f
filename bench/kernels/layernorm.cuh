// Rows of 512, one for each warp, with the weights and each warp's row in shared memory.
#include "../harness.cuh"

namespace layernorm {

constexpr int WARPS = 4, THREADS = WARPS * 32, ROW = 512, EACH = ROW / 32;

__device__ float mean_across_warp(float sum) {
  return bench::across_warp(sum, [](float a, float b) { return a + b; }) / ROW;
}

BENCH_KERNEL(32, WARPS) direct(const float *in, const float4 *weights, float *out) {
  SMEM_SHARED float scale[ROW];
  SMEM_SHARED float rows[WARPS][ROW];
  unsigned lane = threadIdx.x, warp = threadIdx.y, first = (blockIdx.x * WARPS + warp) * ROW + lane;
  reinterpret_cast<float4 *>(scale)[warp * 32 + lane] = weights[warp * 32 + lane];
  float sum = 0, squares = 0;
  for (int i = 0; i < EACH; i++) sum += rows[warp][i * 32 + lane] = in[first + i * 32];
  __syncthreads();
  float mean = mean_across_warp(sum);
  for (int i = 0; i < EACH; i++) {
    float centred = rows[warp][i * 32 + lane] - mean;
    squares += centred * centred;
  }
  float inverse = rsqrtf(mean_across_warp(squares) + 1e-5f);
  for (int i = 0; i < EACH; i++)
    out[first + i * 32] = (rows[warp][i * 32 + lane] - mean) * inverse * scale[i * 32 + lane];
}

BENCH_KERNEL(32, WARPS) chunked(const float *in, const float4 *weights, float *out) {
  SMEM_SHARED float scale[ROW];
  SMEM_SHARED float rows[WARPS][ROW];
  auto my_scale = smem::chunk(smem::slice(scale).as<float4>(), smem::linear(1));
  auto row = smem::chunk(rows, smem::contiguous(ROW), smem::per_warp<32>);
  auto mine = smem::chunk(row, smem::linear(1));
  unsigned lane = threadIdx.x, warp = threadIdx.y, first = (blockIdx.x * WARPS + warp) * ROW + lane;
  my_scale[0] = weights[my_scale.index(0)];
  float sum = 0, squares = 0;
  for (int i = 0; i < EACH; i++) sum += mine[i] = in[first + i * 32];
  __syncthreads();
  float mean = mean_across_warp(sum);
  for (int i = 0; i < EACH; i++) {
    float centred = mine[i] - mean;
    squares += centred * centred;
  }
  float inverse = rsqrtf(mean_across_warp(squares) + 1e-5f);
  for (int i = 0; i < EACH; i++)
    out[first + i * 32] = (mine[i] - mean) * inverse * scale[i * 32 + lane];
}

template <auto Kernel> bench::result run(bool timed) {
  int rows = timed ? 1 << 17 : 2 * WARPS;
  bench::buffer<float> in(rows * ROW, bench::noise), out(rows * ROW);
  bench::buffer<float4> weights(THREADS, [](size_t i) { return float4{1, 2, 0.5f, 0.25f * i}; });
  return bench::measure(timed, out, rows * ROW,
                        [&] { Kernel<<<rows / WARPS, dim3(32, WARPS)>>>(in, weights, out); });
}

} // namespace layernorm
