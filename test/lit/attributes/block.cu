// RUN: %smem -O2 -S %s -o - | FileCheck %s

// CHECK-LABEL: .entry _Z3onev
// CHECK: .reqntid 64
[[smem::block(64)]] __global__ void one() {}

// CHECK-LABEL: .entry _Z5threev
// CHECK: .reqntid 8, 4, 2
__global__ void __attribute__((smem_block(8, 4, 2))) three() {}

// CHECK-LABEL: .entry _Z7boundedv
// CHECK-NOT: .maxntid
// CHECK: .reqntid 128
// CHECK-NOT: .maxntid
[[smem::block(128)]] __global__ void __launch_bounds__(256) bounded() {}

// CHECK-LABEL: .entry _Z8declaredv
// CHECK: .reqntid 96
[[smem::block(96)]] __global__ void declared();
__global__ void declared() {}

template <int X, int Y> [[smem::block(X, Y)]] __global__ void generic() {}

// CHECK-LABEL: .entry _Z7genericILi16ELi2EEvv
// CHECK: .reqntid 16, 2
template __global__ void generic<16, 2>();

// CHECK-LABEL: .entry _Z7genericILi1ELi1EEvv
// CHECK: .reqntid 32
template <> [[smem::block(32)]] __global__ void generic<1, 1>() {}

// CHECK-LABEL: .entry _Z7genericILi0ELi2EEvv
// CHECK-NOT: .reqntid
template __global__ void generic<0, 2>();
