// Three passes over a row, each with a buffer of its own. Each buffer is released once its values
// are in registers, so the next one takes its bytes.
// Shared bytes of sums_of_eight: 12288 with the plugin, 36864 without.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int THREADS = 256, EACH = 12, ROW = THREADS * EACH;
using registers = smem::local<float, EACH>;

// Adds to each element the one `distance` further on, around the row.
__device__ registers add_shifted(SMEM_VIEW float (&row)[ROW], registers values, unsigned distance) {
  auto mine = smem::chunk(row, smem::linear(1));
  for (int i = 0; i < EACH; i++) mine[i] = values[i];
  __syncthreads();
  for (int i = 0; i < EACH; i++) values[i] += row[(mine.index(i) + distance) % ROW];
  smem::release(row);
  __syncthreads();
  return values;
}

SMEM_BLOCK(THREADS) __global__ void sums_of_eight(const float *in, float *out) {
  SMEM_SHARED float singles[ROW];
  SMEM_SHARED float pairs[ROW];
  SMEM_SHARED float fours[ROW];
  registers values;
  for (int i = 0; i < EACH; i++) values[i] = in[blockIdx.x * ROW + i * THREADS + threadIdx.x];
  values = add_shifted(singles, values, 1);
  values = add_shifted(pairs, values, 2);
  values = add_shifted(fours, values, 4);
  for (int i = 0; i < EACH; i++) out[blockIdx.x * ROW + i * THREADS + threadIdx.x] = values[i];
}

int main() {
  constexpr int rows = 2;
  example::buffer<float> in(rows * ROW, example::noise), out(rows * ROW);
  sums_of_eight<<<rows, THREADS>>>(in, out);
  example::finish();
  for (int i = 0; i < rows * ROW; i++) {
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += in[i / ROW * ROW + (i + k) % ROW];
    example::expect("out", i, out[i], sum);
  }
}
