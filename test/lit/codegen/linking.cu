// With relocatable device code, no kernel of another file may get at an annotated object unproved.
// RUN: %smem %verify=expected,linked %s -fgpu-rdc
// RUN: %smem %verify %s
// RUN: %smem -O2 -S %s -o - -fgpu-rdc -DCOMPILES | FileCheck %s

#include <smem/macros.h>

#ifndef COMPILES
// linked-error@+1 {{cannot prove 'exported': with -fgpu-rdc, kernels in other files can call it unchecked; make it 'static' or 'inline' [smem-unproven]}}
__device__ void exported() {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = 0;
}

// linked-error@+1 {{its address can reach kernels in other files}}
static __device__ void pointed_at() {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = 0;
}
__device__ void (*handler)() = pointed_at;

__attribute__((weak)) __device__ void hook() {}

SMEM_BLOCK(32) __global__ void hooked() {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = 0;
  hook(); // expected-error {{a call to 'hook', which the linker may replace}} expected-note 0+ {{}}
}
#endif

inline __device__ void each_file_has_it() {
  SMEM_SHARED int s[32];
  s[threadIdx.x] = 0;
}

// CHECK-LABEL: .func {{.*}} takes_a_view(
// CHECK: trap;
extern "C" __device__ int takes_a_view(SMEM_VIEW int *row, int count) {
  SMEM_REQUIRES(count > 0);
  return row[count - 1];
}

// A static kernel gets another name, under which it is still checked.
// CHECK-LABEL: .entry {{.*}}hidden
// CHECK: .reqntid 32
// CHECK: trap;
SMEM_BLOCK(32) static __global__ void hidden(int *io) {
  SMEM_SHARED int s[32];
  each_file_has_it();
  s[threadIdx.x] = 0;
  __syncthreads();
  io[threadIdx.x] = s[io[32]];
}

void launch(int *io) { hidden<<<1, 32>>>(io); }
