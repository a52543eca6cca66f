// Nothing proves the conditions of a kernel without annotated objects, so only checks=off drops them.
// RUN: %smem -O2 -S %s -o - | FileCheck %s
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-checks=error | FileCheck %s
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-checks=off | not grep trap

#include <smem/smem.cuh>

// CHECK-LABEL: .entry inside(
// CHECK-NOT: trap;
extern "C" __global__ void inside(int *io, unsigned i) {
  smem::local<int, 4> values(1, 2, 3, 4);
  *io = values[i % 4];
}

// CHECK-LABEL: .entry anywhere(
// CHECK: trap;
extern "C" __global__ void anywhere(int *io, unsigned i) {
  smem::local<int, 4> values(1, 2, 3, 4);
  *io = values[i];
}

// Other compilers test the arena too, so checks=error neither refuses that test nor drops it.
// CHECK-LABEL: .entry carved(
// CHECK: trap;
extern "C" SMEM_BLOCK(64) __global__ void carved(int *io) {
  smem::arena memory;
  memory.alloc<int>(64)[threadIdx.x] = *io;
}
