// Ordinary uses of the library are proved in bounds, and write only through chunks.
// RUN: %smem -fplugin-arg-smem-strict -fplugin-arg-smem-checks=error %verify %s
// RUN: %smem -O2 -S -o - %s | FileCheck %s --implicit-check-not=trap --implicit-check-not=.local
// expected-no-diagnostics
#include <smem/smem.cuh>
using namespace smem;

template <class Map> SMEM_BLOCK(16, 4) __global__ void whole_chunk(float *io) {
  SMEM_SHARED float s[600];
  auto mine = chunk(s, Map::make());
  for (unsigned i = 0; i < mine.size(); i++) mine[i] = io[mine.index(i)];
}

#define MAP(name, ...)                                                                             \
  struct name {                                                                                    \
    __device__ static auto make() { return __VA_ARGS__; }                                          \
  };                                                                                               \
  template __global__ void whole_chunk<name>(float *)

struct Spread {
  __device__ unsigned operator()(unsigned rank, unsigned i) { return rank + 64 * i; } // not const
};

// CHECK-COUNT-8: .entry _Z11whole_chunk
MAP(Striped, linear(1));
MAP(Runs, linear(4));
MAP(Blocked, contiguous(10));
MAP(Tiled, tiled2d(40));
MAP(Swizzled, swizzle<3, 0, 5>(contiguous(8)));
MAP(Reshaped, reshape(index_digit(4).padded(5), rank_digit<1>(8).reversed(), rank_digit<0>(8)));
MAP(Own, take(2, [](unsigned rank, unsigned i) { return (rank ^ 5) + 64 * i; }));
MAP(OwnClass, take(2, Spread{}));

SMEM_BLOCK(96) __global__ void chain(float *io) {
  SMEM_SHARED tile<float, 100, 3, 4> t;
  auto row = chunk(t, contiguous(100), per_warp<32>);
  auto mine = chunk(row, linear(1));
  for (unsigned i = 0; i < mine.size(); i++) mine[i] = io[mine.index(i)];
  __syncwarp();
  io[threadIdx.x] = row[99];
}

SMEM_BLOCK(64) __global__ void vectors(const float4 *in, float *out) {
  SMEM_SHARED float s[8][64];
  fill(slice(s).first(256), 0);
  local<float, 4> values = in[threadIdx.x];
  for (float &value : values) value *= 2;
  chunk(slice(s).last(256).as<float4>(), linear(1))[0] = values;
  __syncthreads();
  using Row = axis<struct RowName>;
  using Column = axis<struct ColumnName>;
  out[threadIdx.x] = window<Row, Column>(s)(Row(out[0]), Column(out[1]));
}

// Each stage of a sorting network halves its stride down to 1.
SMEM_BLOCK(64) __global__ void stages(float *io) {
  SMEM_SHARED float s[128];
  fill(s, 0);
  for (unsigned size = 2; size <= 128; size *= 2)
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      auto pair = chunk(s, [=](unsigned rank, unsigned i) {
        return 2 * rank - (rank & (stride - 1)) + i * stride;
      });
      pair[0] = pair[1] + io[threadIdx.x];
      __syncthreads();
    }
  io[threadIdx.x] = s[threadIdx.x];
}

// The width differs between warps, and is the same within each.
SMEM_BLOCK(64) __global__ void width_for_each_warp(float *io) {
  SMEM_SHARED float s[128];
  auto row = chunk(s, contiguous(64), per_warp<32>);
  chunk(row, contiguous(threadIdx.x / 32 + 1))[0] = io[threadIdx.x];
}

// The launch's byte count settles every bound, and is itself checked once.
// CHECK: .entry _Z12enough_bytes
// CHECK: trap;
SMEM_BLOCK(64) __global__ void enough_bytes(float *io) {
  arena memory;
  fill(memory.alloc<char>(3), 0);
  auto values = memory.alloc<float>(64, 32);
  chunk(values, linear(1))[0] = io[threadIdx.x];
}
void launch(float *io) { enough_bytes<<<1, 64, 288>>>(io); }
