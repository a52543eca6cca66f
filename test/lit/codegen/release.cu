// Objects whose lives do not overlap share their bytes, in that kernel alone.
// RUN: %smem -O2 -S %s -o - | FileCheck %s --implicit-check-not=__smem
// RUN: %smem -O0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR --implicit-check-not=__smem
// RUN: %smem -O0 -g -S -emit-llvm %s -o - | opt -passes=verify -disable-output 2>&1 | count 0

#include <smem/smem.cuh>

SMEM_SHARED int first[64];
SMEM_SHARED_ALIGNED(64) int second[32];

static __device__ __attribute__((noinline)) int pass(SMEM_VIEW int *row, int value) {
  row[threadIdx.x] = value;
  __syncthreads();
  return row[31 - threadIdx.x];
}

static __device__ __attribute__((noinline)) int second_pass(int value) {
  return pass(second, value);
}

// CHECK-LABEL: .entry reuses(
// CHECK: .shared .align 64 .b8 reuses_shared[256];
// CHECK-NOT: {{first|second}}
// CHECK: ret;
// IR-LABEL: void @reuses(
// IR-NOT: {{@first|second}}
// IR: @reuses_shared
// IR-NOT: {{@first|second}}
// IR: ret void
extern "C" SMEM_BLOCK(32) __global__ void reuses(int *io) {
  int value = pass(first, io[threadIdx.x]);
  smem::release(first);
  __syncthreads();
  io[threadIdx.x] = second_pass(value);
}

// An index is still checked against its own object, not against all the bytes.
// CHECK-LABEL: .entry checked(
// CHECK: checked_shared[256];
// CHECK: setp.{{gt.u(32|64) .*, (31|124)|lt.u(32|64) .*, (32|125)}};
// CHECK: trap;
extern "C" SMEM_BLOCK(32) __global__ void checked(int *io) {
  int value = pass(first, io[threadIdx.x]);
  smem::release(first);
  __syncthreads();
  value = second_pass(value);
  io[threadIdx.x] = second[value];
}

// CHECK-LABEL: .entry keeps(
// CHECK-NOT: _shared
// CHECK: first
// CHECK: second_pass
extern "C" SMEM_BLOCK(32) __global__ void keeps(int *io) {
  io[threadIdx.x] = second_pass(pass(first, io[threadIdx.x]) + first[0]);
}

// Clang keeps this table's addresses in a constant of its own, which must not outlive the move.
// CHECK-LABEL: .entry table(
// CHECK-NOT: {{first|second|__const}}
// CHECK: ret;
// IR-LABEL: void @table(
// IR-NOT: {{@first|@second|@__const}}
// IR: ret void
extern "C" SMEM_BLOCK(32) __global__ void table(int *io) {
  int value = pass(first, io[threadIdx.x]);
  const int *halves[2] = {first, first + 16};
  value += halves[value & 1][threadIdx.x % 16];
  smem::release(first);
  __syncthreads();
  io[threadIdx.x] = second_pass(value);
}

// An accepted arrival may still land in the released bytes, so nothing takes them.
// CHECK-LABEL: .entry lands_late(
// CHECK-NOT: lands_late_shared
// CHECK: ret;
extern "C" SMEM_BLOCK(32) __global__ void lands_late(int *io) {
  SMEM_SHARED unsigned long long ready;
  SMEM_SHARED int staged[32], next[32];
  const unsigned at = __cvta_generic_to_shared(&ready), to = __cvta_generic_to_shared(staged + threadIdx.x);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(at) : "memory");
  __syncthreads();
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(io) : "memory");
  // NOLINTNEXTLINE(smem-released)
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at) : "memory");
  __syncthreads();
  if (threadIdx.x == 0) asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(at) : "memory");
  smem::release(ready);
  __syncthreads();
  io[threadIdx.x] = pass(next, 1);
}

template <bool Invalidates> static __device__ void after_mbarrier(int *io) {
  SMEM_SHARED unsigned long long ready;
  SMEM_SHARED int next[32];
  const unsigned at = __cvta_generic_to_shared(&ready);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(at) : "memory");
  __syncthreads();
  if (Invalidates && threadIdx.x == 0)
    asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(at) : "memory");
  smem::release(ready);
  __syncthreads();
  io[threadIdx.x] = pass(next, 1);
}

// The bytes of an mbarrier are good for nothing else until it is invalidated.
// CHECK-LABEL: .entry invalidated(
// CHECK: invalidated_shared[128];
extern "C" SMEM_BLOCK(32) __global__ void invalidated(int *io) { after_mbarrier<true>(io); }

// CHECK-LABEL: .entry still_valid(
// CHECK-NOT: still_valid_shared
// CHECK: ret;
extern "C" SMEM_BLOCK(32) __global__ void still_valid(int *io) { after_mbarrier<false>(io); }
