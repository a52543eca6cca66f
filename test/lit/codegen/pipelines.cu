// The checks are there however the compile is split up, and whatever a kernel's symbol is.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %smem -O2 -S %s -o - -save-temps | FileCheck %s
// RUN: %smem -O1 -S %s -o - -Xclang -disable-llvm-passes | FileCheck %s
// RUN: %smem -Os -S %s -o - -ffast-math -fno-inline -fwrapv | FileCheck %s
// RUN: %smem -O3 -S %s -o - -funique-internal-linkage-names -ftrivial-auto-var-init=pattern | FileCheck %s

// CHECK: .reqntid 32
// CHECK: trap;
// CHECK: .reqntid 32
// CHECK: trap;
// CHECK: .reqntid 32
// CHECK: trap;

template <class Index> [[smem::block(32)]] __global__ void gather(int *io, Index index) {
  [[smem::shared]] int s[32];
  s[threadIdx.x] = 0;
  __syncthreads();
  io[threadIdx.x] = s[index(io)];
}

static auto unused = [](int) {};
static auto at_file_scope = [] __device__(const int *io) { return io[33]; };

namespace {
struct Anonymous {
  __device__ int operator()(const int *io) const { return io[34]; }
};
} // namespace

void launch(int *io) {
  gather<<<1, 32>>>(io, [] __device__(const int *io) { return io[32]; });
  gather<<<1, 32>>>(io, at_file_scope);
  gather<<<1, 32>>>(io, Anonymous());
}
