// The arena's alignments and byte count, and objects that share bytes after a release.
#include "../../examples/example.cuh"
#include <smem/smem.cuh>

struct Slices {
  smem::slice<char> bytes;
  smem::slice<double> doubles;
  smem::slice<short> lines, pages;
};

__host__ __device__ Slices carve(smem::arena &arena, int n) {
  return {arena.alloc<char>(n), arena.alloc<double>(n, 1), arena.alloc<short>(n, 64),
          arena.alloc<short>(n, 512)};
}

template <class T> __device__ unsigned misalignment(const T *address, unsigned alignment) {
  return reinterpret_cast<size_t>(address) % alignment;
}

SMEM_BLOCK(32) __global__ void carved(int *out, int n) {
  SMEM_SHARED int before;
  smem::arena arena;
  Slices slices = carve(arena, n);
  smem::fill(before, 10000);
  smem::fill(slices.pages, 1000);
  smem::fill(slices.lines, 100);
  smem::fill(slices.doubles, 10);
  smem::fill(slices.bytes, 1);
  for (int i = threadIdx.x; i < n; i += 32)
    out[i] = before + slices.pages[i] + slices.lines[i] + static_cast<int>(slices.doubles[i]) +
             slices.bytes[i] + misalignment(slices.doubles.data(), 8) +
             misalignment(slices.lines.data(), 64) + misalignment(slices.pages.data(), 512);
}

// `kept` outlives the rest, and `late` takes the bytes of `early` at a stricter alignment.
SMEM_BLOCK(64) __global__ void phases(int *out, int rounds) {
  SMEM_SHARED char kept[65];
  SMEM_SHARED int early[1024];
  SMEM_SHARED_ALIGNED(256) double late[512];
  unsigned t = threadIdx.x;
  kept[t] = static_cast<char>(t);
  int value = 0;
  for (int round = 0; round < rounds; round++) {
    early[t * 16] = value + t;
    __syncthreads();
    value = early[(63 - t) * 16];
    __syncthreads();
  }
  smem::release(early);
  __syncthreads();
  smem::fill(late, 0.5);
  late[t * 8] += value;
  __syncthreads();
  out[t] = static_cast<int>(2 * late[(t ^ 1) * 8]) + kept[63 - t] + misalignment(late, 256);
}

int main() {
  smem::arena counter;
  counter.alloc<char>(3);
  counter.alloc<double>(2);
  counter.alloc<char>(1, 32);
  example::expect("bytes", 0, counter.bytes(), 33);
  counter.alloc<double>(1ull << 61);
  counter.alloc<char>(1);
  example::expect("bytes", 1, counter.bytes(), smem::arena::too_many);
  example::expect("bytes", 2, smem::dynamic_bytes(carve, -1), smem::arena::too_many);

  example::buffer<int> out(100);
  for (int n = 1; n < 100; n += 49) {
    carved<<<2, 32, smem::dynamic_bytes(carve, n)>>>(out, n);
    example::finish();
    for (int i = 0; i < n; i++) example::expect("carved", i, out[i], 11111);
  }

  phases<<<1, 64>>>(out, 3);
  example::finish();
  for (int t = 0; t < 64; t++)
    example::expect("phases", t, out[t], 2 * (126 - (t ^ 1)) + 1 + 63 - t);
}
