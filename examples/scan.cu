// The inclusive prefix sums of each run of 1,024 numbers. One object is divided in two ways: with
// `linear` to move data coalesced, and with `contiguous` for each thread to scan a run of its own.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int THREADS = 128, EACH = 8, RUN = THREADS * EACH;

SMEM_BLOCK(THREADS) __global__ void scan(const int *in, int *out) {
  SMEM_SHARED int values[RUN];
  SMEM_SHARED int totals[THREADS];
  auto striped = smem::chunk(values, smem::linear(1));
  auto run = smem::chunk(values, smem::contiguous(EACH));
  auto total = smem::chunk(totals, smem::linear(1));

  for (int i = 0; i < EACH; i++) striped[i] = in[blockIdx.x * RUN + striped.index(i)];
  __syncthreads();

  for (int i = 1; i < EACH; i++) run[i] += run[i - 1];
  total[0] = run[EACH - 1];
  __syncthreads();

  for (unsigned distance = 1; distance < THREADS; distance *= 2) {
    int before = threadIdx.x >= distance ? totals[threadIdx.x - distance] : 0;
    __syncthreads();
    total[0] += before;
    __syncthreads();
  }

  int before = threadIdx.x > 0 ? totals[threadIdx.x - 1] : 0;
  for (int i = 0; i < EACH; i++) run[i] += before;
  __syncthreads();
  for (int i = 0; i < EACH; i++) out[blockIdx.x * RUN + striped.index(i)] = striped[i];
}

int main() {
  constexpr int runs = 3;
  example::buffer<int> in(runs * RUN, example::noise), out(runs * RUN);
  scan<<<runs, THREADS>>>(in, out);
  example::finish();
  for (int i = 0, sum = 0; i < runs * RUN; i++) {
    sum = (i % RUN ? sum : 0) + in[i];
    example::expect("out", i, out[i], sum);
  }
}
