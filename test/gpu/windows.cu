// Each rule of windows: absolute coordinates, the origin, lacking axes, zero, conversion,
// composing.
#include "../../examples/example.cuh"
#include <smem/smem.cuh>

using X = smem::axis<struct XName>;
using Y = smem::axis<struct YName>;
using Z = smem::axis<struct ZName>;

// `in` holds 0, 1, 2 and so on. Each result is followed by what it should be.
SMEM_BLOCK(4, 3) __global__ void windows(const int *in, float2 *out, int far) {
  SMEM_SHARED smem::tile<short, 4, 3, 1> tile;
  SMEM_SHARED smem::array<float, 4> row;
  tile.set(threadIdx.x, threadIdx.y, 100 + 10 * threadIdx.y + threadIdx.x);
  smem::fill(row, 1.5f);
  if (threadIdx.x + threadIdx.y > 0) return;
  auto expect = [&](float actual, float wanted) { *out++ = {actual, wanted}; };

  auto cube = smem::window(in, Z(2), Y(3), X(4));
  expect(cube(X(1), Z(1), Y(2)), 21);
  expect(cube(Y(1)), 4);
  expect(cube.origin(Z(1), X(3))(Y(1)), 19);
  expect(cube.origin(Z(1), X(3))(X(1)), 13);
  expect(cube.origin(Z(1)).origin(X(2))(), 14);
  expect(cube(X(4)) + cube(X(-1), Y(1)) + cube(Z(far)) + cube(Y(-far)), 0);
  expect(cube.origin(Z(2))(X(1)), 0);
  expect(smem::window(in, Y(-1), X(4))(X(1)), 0);
  expect(smem::window(in, Y(2), X(2)).strides(Y(1), X(8))(X(1), Y(1)), 9);

  auto plane = smem::window<Y, X>(tile);
  expect(plane(X(3), Y(2), Z(far)), 123);
  expect(plane(X(4), Y(0)), 0);
  expect(plane.starting_at(X(far), Y(-5))(X(far + 1), Y(-3)), 121);
  expect(plane.starting_at(X(far))(X(far - 1)), 0);
  expect(plane.read<float>(X(1)) / 2, 50.5f);
  expect(smem::window<X>(row).read<int>(X(3)), 1);
  expect(smem::window(smem::slice(row), Y(2), X(2))(X(1), Y(1)), 1.5f);

  auto ramp = smem::function_of<Z, X>([](int z, int x) { return 10 * z + x; });
  auto mixed = (plane + ramp) * smem::window<X>(row) + 0.25f;
  expect(ramp.origin(Z(7))(X(far), Y(1)), 70 + far);
  expect(mixed.origin(Z(2), Y(1))(X(1)), (111 + 21) * 1.5f + 0.25f);
  expect(mixed.read<int>(X(1)), 102);
  expect((2 * ramp + plane)(X(-1)), -2);

  static_assert(smem::reads_axis<decltype(mixed), Y> && smem::reads_axis<decltype(mixed), Z>);
  static_assert(!smem::reads_axis<decltype(plane * 2), Z> && !smem::reads_axis<decltype(ramp), Y>);
}

int main() {
  constexpr int results = 20;
  example::buffer<int> in(24, [](size_t i) { return i; });
  example::buffer<float2> out(results, [](size_t) { return float2{0, 1}; });
  windows<<<1, dim3(4, 3)>>>(in, out, 1000000);
  example::finish();
  for (int k = 0; k < results; k++) example::expect("result", k, out[k].x, out[k].y);
}
