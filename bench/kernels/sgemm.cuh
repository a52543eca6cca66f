// A matrix product with 64 by 64 results for each block, 4 by 4 of them in each thread's registers.
#include "../harness.cuh"

namespace sgemm {

constexpr int TILE = 64, DEPTH = 16, EACH = 4, THREADS = 256;

// A's tile is stored transposed, so that both operands are read along rows.
BENCH_KERNEL(THREADS, 1) direct(const float *a, const float *b, float *c, int n) {
  SMEM_SHARED float a_tile[DEPTH][TILE];
  SMEM_SHARED float b_tile[DEPTH][TILE];
  unsigned t = threadIdx.x, x = t % 16 * EACH, y = t / 16 * EACH;
  a += (blockIdx.y * TILE + t / 4) * n + t % 4 * 4;
  b += t / 16 * n + blockIdx.x * TILE + x;
  float sums[EACH * EACH] = {};
  for (int start = 0; start < n; start += DEPTH) {
    float4 four = *reinterpret_cast<const float4 *>(a + start);
    a_tile[t % 4 * 4][t / 4] = four.x;
    a_tile[t % 4 * 4 + 1][t / 4] = four.y;
    a_tile[t % 4 * 4 + 2][t / 4] = four.z;
    a_tile[t % 4 * 4 + 3][t / 4] = four.w;
    reinterpret_cast<float4 *>(b_tile)[t] = *reinterpret_cast<const float4 *>(b + start * n);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int i = 0; i < EACH * EACH; i++)
        sums[i] += a_tile[k][y + i / EACH] * b_tile[k][x + i % EACH];
    __syncthreads();
  }
  c += (blockIdx.y * TILE + y) * n + blockIdx.x * TILE + x;
#pragma unroll
  for (int i = 0; i < EACH * EACH; i++) c[i / EACH * n + i % EACH] = sums[i];
}

BENCH_KERNEL(THREADS, 1) chunked(const float *a, const float *b, float *c, int n) {
  SMEM_SHARED float a_tile[DEPTH][TILE];
  SMEM_SHARED float b_tile[DEPTH][TILE];
  auto my_a = smem::chunk(a_tile, smem::reshape(smem::rank_digit<1>(TILE), smem::index_digit(4),
                                                smem::rank_digit<0>(4)));
  auto my_b = smem::chunk(smem::slice(b_tile).as<float4>(), smem::linear(1));
  unsigned t = threadIdx.x, x = t % 16 * EACH, y = t / 16 * EACH;
  a += (blockIdx.y * TILE + t / 4) * n + t % 4 * 4;
  b += t / 16 * n + blockIdx.x * TILE + x;
  smem::local<float, EACH * EACH> sums;
  for (int start = 0; start < n; start += DEPTH) {
    smem::local<float, 4> four = *reinterpret_cast<const float4 *>(a + start);
    for (int i = 0; i < 4; i++) my_a[i] = four[i];
    my_b[0] = *reinterpret_cast<const float4 *>(b + start * n);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int i = 0; i < EACH * EACH; i++)
        sums[i] += a_tile[k][y + i / EACH] * b_tile[k][x + i % EACH];
    __syncthreads();
  }
  c += (blockIdx.y * TILE + y) * n + blockIdx.x * TILE + x;
#pragma unroll
  for (int i = 0; i < EACH * EACH; i++) c[i / EACH * n + i % EACH] = sums[i];
}

template <auto Kernel> bench::result run(bool timed) {
  int n = timed ? 2048 : 64;
  bench::buffer<float> a(n * n, bench::noise), b(n * n, bench::noise), c(n * n);
  return bench::measure(timed, c, n * n,
                        [&] { Kernel<<<dim3(n / TILE, n / TILE), THREADS>>>(a, b, c, n); });
}

} // namespace sgemm
