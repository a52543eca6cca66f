// Each map and chain on the device, against its definition written out on the host.
#include "../../examples/example.cuh"
#include <smem/smem.cuh>

constexpr int NOBODY = -1;

__host__ __device__ int tag(unsigned rank, unsigned i) { return static_cast<int>(rank * 1000 + i); }

__device__ unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// Writes each element's owner and local index. `index` must lead to the element itself.
template <class Divide, int N, int X, int Y, int Z>
SMEM_BLOCK(X, Y, Z)
__global__ void draw(int *out) {
  SMEM_SHARED int s[N];
  smem::fill(s, NOBODY);
  auto mine = Divide::of(s);
  for (unsigned i = 0; i < mine.size(); i++)
    if (mine.contains(i)) {
      mine[i] = tag(rank_in_block(), i);
      out[N + mine.index(i)] = mine[i];
    }
  __syncthreads();
  for (int k = rank_in_block(); k < N; k += X * Y * Z) out[k] = s[k];
}

template <class Divide, int N, int X, int Y = 1, int Z = 1, class Owner>
void expect_owners(const char *name, Owner owner_of) {
  example::buffer<int> out(2 * N, [](size_t) { return NOBODY; });
  draw<Divide, N, X, Y, Z><<<1, dim3(X, Y, Z)>>>(out);
  example::finish();
  for (int k = 0; k < 2 * N; k++) example::expect(name, k, out[k], owner_of(k % N));
}

#define DIVISION(name, ...)                                                                        \
  struct name {                                                                                    \
    template <int N> __device__ static auto of(SMEM_VIEW int (&s)[N]) { return __VA_ARGS__; }      \
  }

using smem::chunk;
using smem::index_digit;
using smem::per_warp;
using smem::rank_digit;

DIVISION(Linear, chunk(s, smem::linear(3)));
DIVISION(Contiguous, chunk(s, smem::contiguous(5)));
DIVISION(Tiled, chunk(s, smem::tiled2d(10)));
DIVISION(Swizzled, chunk(s, smem::swizzle<2, 1, 3>(smem::contiguous(8))));
DIVISION(Reshaped, chunk(s, smem::reshape(index_digit<1>(2).padded(3), rank_digit<1>(2).reversed(),
                                          index_digit<0>(4).cut(3), rank_digit<0>(4).cut(3))
                                .offset(5)));
DIVISION(Own,
         chunk(s, smem::take(2, [](unsigned rank, unsigned i) { return rank * 5 % 8 + 8 * i; })));
DIVISION(Lanes, chunk(chunk(s, smem::contiguous(70), per_warp<32>), smem::linear(1)));
DIVISION(Quads,
         chunk(chunk(chunk(s, smem::linear(32), per_warp<32>), smem::contiguous(8), per_warp<4>),
               smem::linear(1)));

// No block is declared, and the width is an argument.
__global__ void draw_linear(int *out, unsigned width) {
  SMEM_SHARED int s[5][20];
  smem::fill(s, NOBODY);
  auto mine = chunk(s, smem::linear(width));
  for (unsigned i = 0; i < mine.size(); i++) mine[i] = tag(threadIdx.x, i);
  __syncthreads();
  for (unsigned k = threadIdx.x; k < 100; k += blockDim.x) out[k] = s[k / 20][k % 20];
}

SMEM_BLOCK(64) __global__ void reverse_in_warps(int *out) {
  SMEM_SHARED smem::tile<int, 8, 8, 1> t;
  auto rows = chunk(t, smem::contiguous(32), per_warp<32>);
  chunk(rows, smem::linear(1))[0] = threadIdx.x;
  __syncwarp();
  out[threadIdx.x] = rows[31 - threadIdx.x % 32];
}

int main() {
  expect_owners<Linear, 100, 3, 2, 2>("linear",
                                      [](int k) { return tag(k / 3 % 12, k / 36 * 3 + k % 3); });
  expect_owners<Contiguous, 37, 9>("contiguous", [](int k) { return tag(k / 5, k % 5); });
  expect_owners<Tiled, 75, 4, 3>("tiled2d", [](int k) {
    int x = k % 10, y = k / 10, columns = x % 4 < 2 ? 3 : 2;
    return tag(y % 3 * 4 + x % 4, y / 3 * columns + x / 4);
  });
  expect_owners<Swizzled, 128, 16>("swizzle", [](int k) {
    int plain = k ^ (k >> 3 & 6);
    return tag(plain / 8, plain % 8);
  });
  expect_owners<Reshaped, 64, 10>("reshape", [](int k) {
    k -= 5;
    if (k < 0 || k >= 54 || k % 3 == 2) return NOBODY;
    return tag((1 - k / 3 % 2) * 4 + k / 18, k % 3 * 4 + k / 6 % 3);
  });
  expect_owners<Own, 16, 8>("callable", [](int k) { return tag(k * 5 % 8, k / 8); });
  expect_owners<Lanes, 130, 16, 4>(
      "lanes", [](int k) { return tag(k / 70 * 32 + k % 70 % 32, k % 70 / 32); });
  expect_owners<Quads, 128, 64>("quads", [](int k) {
    int in_warp = k / 64 * 32 + k % 32;
    return tag(k / 32 % 2 * 32 + in_warp / 8 * 4 + in_warp % 4, in_warp % 8 / 4);
  });

  example::buffer<int> out(100);
  for (unsigned width : {1u, 7u, 200u}) {
    draw_linear<<<1, 6>>>(out, width);
    example::finish();
    for (unsigned k = 0; k < 100; k++)
      example::expect("run-time width", k, out[k],
                      tag(k / width % 6, k / width / 6 * width + k % width));
  }
  reverse_in_warps<<<1, 64>>>(out);
  example::finish();
  for (int k = 0; k < 64; k++) example::expect("warp reads", k, out[k], k ^ 31);
}
