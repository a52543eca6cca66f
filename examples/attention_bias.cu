// Adds a bias to a tile of attention scores. The bias is put together from a half-precision table
// for each head, a mask for each batch and a function of the distance. It is then cut to the
// block's batch and head, and the code that applies it knows only queries and keys.
#include "example.cuh"
#include <cuda_fp16.h>
#include <smem/smem.cuh>

using Batch = smem::axis<struct BatchName>;
using Head = smem::axis<struct HeadName>;
using Query = smem::axis<struct QueryName>;
using Key = smem::axis<struct KeyName>;

constexpr int BATCHES = 2, HEADS = 3, QUERIES = 8, KEYS = 32;

template <class Scores, class Bias> __device__ void add_bias(Scores mine, Bias bias) {
  static_assert(smem::reads_axis<Bias, Key>,
                "softmax ignores a bias that is the same for all keys");
  mine(0, 0) += bias.template read<float>(Query(threadIdx.y), Key(threadIdx.x));
}

// The table covers only the first `table_keys` keys.
SMEM_BLOCK(KEYS, QUERIES)
__global__ void best_scores(const float *scores, const __half *table, int table_keys,
                            const signed char *mask, float *best) {
  SMEM_SHARED smem::tile<float, KEYS, QUERIES, 1> tile;
  int batch = blockIdx.y, head = blockIdx.x, first = (batch * HEADS + head) * QUERIES;
  auto mine = smem::chunk(tile, smem::tiled2d(KEYS));
  mine(0, 0) = scores[first * KEYS + mine.index(0, 0)];

  auto distance =
      smem::function_of<Query, Key>([](int query, int key) { return abs(query - key); });
  auto slope = smem::function_of<Head>([](int h) { return -0.25f * (h + 1); });
  auto bias = smem::window(table, Head(HEADS), Query(QUERIES), Key(table_keys)) +
              smem::window(mask, Batch(BATCHES), Key(KEYS)) * -100 + slope * distance;
  add_bias(mine, bias.origin(Batch(batch), Head(head)));
  __syncthreads();

  if (threadIdx.x == 0) {
    float largest = -INFINITY;
    for (float score : tile.row(threadIdx.y)) largest = fmaxf(largest, score);
    best[first + threadIdx.y] = largest;
  }
}

int main() {
  constexpr int rows = BATCHES * HEADS * QUERIES, table_keys = 5;
  example::buffer<float> scores(rows * KEYS, example::noise), best(rows);
  example::buffer<__half> table(HEADS * QUERIES * table_keys,
                                [](size_t i) { return i % 7 * 0.5f; });
  example::buffer<signed char> mask(BATCHES * KEYS, [](size_t i) { return i % 3 == 0; });
  best_scores<<<dim3(HEADS, BATCHES), dim3(KEYS, QUERIES)>>>(scores, table, table_keys, mask, best);
  example::finish();
  for (int row = 0; row < rows; row++) {
    int batch = row / (HEADS * QUERIES), head = row / QUERIES % HEADS, query = row % QUERIES;
    float largest = -INFINITY;
    for (int key = 0; key < KEYS; key++) {
      float score = scores[row * KEYS + key] - 100 * mask[batch * KEYS + key] -
                    0.25f * (head + 1) * abs(query - key);
      if (key < table_keys)
        score += __half2float(table[(head * QUERIES + query) * table_keys + key]);
      largest = fmaxf(largest, score);
    }
    example::expect("best", row, best[row], largest);
  }
}
