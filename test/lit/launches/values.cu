// The values of a launch, and how they relate.
// RUN: %smem -fsyntax-only -w -I %inputs -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
#include "launches.h"

// CHECK-LABEL: fields: 1
// CHECK-NEXT: <<<(n + 15) / 16, dim3(16, 8, 1), 0>>>(n)
#define SIDE 16
__global__ void fields(float *, int) BODY
void launch_fields(float *data, int n) {
  dim3 grid, block(SIDE, SIDE);
  block.y /= 2;
  grid.x = (n + (SIDE - 1)) / block.x;
  fields<<<grid, block>>>(data, n);
}

// CHECK-LABEL: shape_parameter: 1
// CHECK-NEXT: <<<1, dim3(block.x, block.y, 1), (block.x * block.y) * 8>>>(block.y)
__global__ void shape_parameter(unsigned) BODY
void launch_shape(dim3 block) {
  block.z = 1;
  shape_parameter<<<1, block, block.x * block.y * sizeof(double)>>>(block.y);
}

// CHECK-LABEL: structure: 1
// CHECK-NEXT: <<<1, plan.threads, 0>>>(plan.threads, 3, 1, 1)
struct Plan { int threads; };
struct Parameters { int width; float scale; short rim = 3; bool wrap; };
__global__ void structure(Parameters, bool) BODY
void launch_structure(const Plan &plan) {
  Parameters parameters{plan.threads, 2.F};
  parameters.wrap = true;
  structure<<<1, plan.threads>>>(parameters, sizeof(int) == 4);
}

// CHECK-LABEL: helpers: 1
// CHECK-NEXT: <<<((n + 128) - 1) / 128, (256 < n) ? 256 : n, 0>>>()
template <class T> const T &least(const T &a, const T &b) { return b < a ? b : a; }
static int ceil_div(int a, int b) { return (a + b - 1) / b; }
__global__ void helpers() BODY
void launch_helpers(int n) { helpers<<<ceil_div(n, 128), least(n, 256)>>>(); }

// CHECK-LABEL: globals: 1
// CHECK-NEXT: <<<64, dim3(4, 2, 1), ?1>>>(?2)
const dim3 constant_block(4, 2);
static int never_written = 64, written = 64;
int visible = 64;
void write() { written++; }
__global__ void globals(int) BODY
void launch_globals() { globals<<<never_written, constant_block, written>>>(visible); }

// CHECK-LABEL: narrow: 1
// CHECK-NEXT: <<<1, 44, 0>>>()
__global__ void narrow() BODY
void launch_narrow() {
  unsigned char threads = 200;
  threads += 100;
  narrow<<<1, threads>>>();
}

// CHECK-LABEL: runtime: 1
// CHECK-NEXT: <<<2, threads, 8>>>(threads)
__global__ void runtime(float *, int) BODY
void launch_runtime(float *data, int threads) {
  void *arguments[] = {&data, &threads};
  cudaFuncSetAttribute((const void *)runtime, 8, 1 << 16);
  cudaLaunchKernel((const void *)runtime, 2, threads, arguments, 8, nullptr);
}

// CHECK-LABEL: described: 1
// CHECK-NEXT: <<<1, 64, 256>>>()
__global__ void described() BODY
__host__ __device__ void reserve(int &bytes, int count) { bytes += 4 * count; }
template <class Description> int bytes_of(Description describe) {
  int bytes = 0;
  describe(bytes, 64);
  return bytes;
}
void launch_described() { described<<<1, 64, bytes_of(reserve)>>>(); }

// An object with a copy constructor is passed in place.
// CHECK-LABEL: in_place: 1
// CHECK-NEXT: <<<1, 64, 0>>>()
struct Result {
  int value = 32, &into;
  Result(int &into) : into(into) {}
  Result(const Result &);
  ~Result() { into = value; }
};
static void widen(Result result) { result.value = 64; }
__global__ void in_place() BODY
void launch_in_place() {
  int threads;
  widen(threads);
  in_place<<<1, threads>>>();
}

// CHECK-LABEL: bytes: 1
// CHECK-NEXT: <<<1, 32, 0>>>(1, 0)
struct Flags { bool set[2]; };
__global__ void bytes(Flags) BODY
void launch_bytes() { bytes<<<1, 32>>>({true, false}); }

// CHECK-LABEL: packed: 1
// CHECK-NEXT: <<<1, 32, 0>>>()
struct Packed { unsigned wide : 1, warps : 5; };
__global__ void packed() BODY
void launch_packed() {
  Packed shape{0, 1};
  packed<<<1, shape.wide ? 1024 : 32 * shape.warps>>>();
}

// CHECK-LABEL: picked: 2
// CHECK-NEXT: <<<1, 128, 0>>>() if wide
// CHECK-NEXT: <<<1, 32, 0>>>() if {{.*wide.*}}
__global__ void picked() BODY
void launch_picked(bool wide) {
  int index = 0, sizes[] = {16, 32, 64};
  if (wide) index = 2;
  sizes[index] *= 2;
  picked<<<1, sizes[index]>>>();
}

// More than a hundred ways lead to the pointer.
// CHECK-LABEL: chosen: 1
// CHECK-NEXT: <<<1, 32, 0>>>() if {{.*}}n{{.*}}
__global__ void chosen() BODY
__global__ void passed_over() BODY
#define PICK(bit) kernel = n & bit ? (n < -bit ? passed_over : kernel) : (n > bit ? passed_over : kernel);
void launch_chosen(int n) {
  auto kernel = chosen;
  PICK(1) PICK(2) PICK(4) PICK(8) PICK(16) PICK(32)
  kernel<<<1, 32>>>();
}
