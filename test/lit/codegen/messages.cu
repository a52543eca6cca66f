// A failed check says which it is in a debug build, and is a bare trap otherwise.
// RUN: %smem -O0 -g -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --check-prefix=TEXT < %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: opt -passes=verify -disable-output %t.ll 2>&1 | count 0
// RUN: %smem -O2 -g -S -emit-llvm %s -o - | FileCheck %s
// RUN: %smem -O2 -S %s -o - | FileCheck %s --check-prefix=BARE --implicit-check-not=assertfail --implicit-check-not=.global.align

// TEXT-DAG: c"smem check of the index into 'table'\00"
// TEXT-DAG: c"smem check of the launch: {{.*}}block
// TEXT-DAG: c"smem check of a precondition\00"
// TEXT-DAG: messages.cu\00"
// TEXT-DAG: c"look_up\00"
// BARE: trap;

#include <smem/smem.cuh>

static __device__ int look_up(const int *values, int at) {
  // CHECK-LABEL: void @indexed(
  // CHECK: call void @__assertfail(ptr {{.*}}, i32 [[@LINE+1]], ptr
  return values[at];
}

extern "C" SMEM_BLOCK(32) __global__ void indexed(int *io) {
  SMEM_SHARED int table[32];
  table[threadIdx.x] = 0;
  __syncthreads();
  io[threadIdx.x] = look_up(table, io[32]);
}

// CHECK-LABEL: void @shaped(
// CHECK: call void @__assertfail(ptr {{.*}}, i32 [[@LINE+1]], ptr
extern "C" __global__ void shaped(int *io) {
  SMEM_SHARED int s[1024];
  s[threadIdx.x] = io[0];
}

// A check inside the library names the user's line.
// CHECK-LABEL: void @chunked(
// CHECK: call void @__assertfail(ptr {{.*}}, i32 [[@LINE+3]], ptr
extern "C" SMEM_BLOCK(32) __global__ void chunked(int *io) {
  SMEM_SHARED int s[64];
  smem::chunk(s, smem::contiguous(2))[io[0]] = 1;
}

// CHECK-LABEL: void @required(
// CHECK: call void @__assertfail(ptr {{.*}}, i32 [[@LINE+2]], ptr
extern "C" __global__ void required(int *io, int count) {
  SMEM_REQUIRES(count > 0);
  io[0] = count;
}

// CHECK-LABEL: void @own_array(
// CHECK: call void @__assertfail(ptr {{.*}}, i32 [[@LINE+3]], ptr
extern "C" __global__ void own_array(int *io) {
  smem::local<int, 4> values = {1, 2, 3, 4};
  io[1] = values[io[0]];
}
