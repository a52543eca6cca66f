// A test of an address space is settled only if all paths agree.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

__device__ int in_global[64];

// What the other spaces would run must not stand in the way of a proof.
KERNEL(64) settled(int *io, int choice) {
  __shared__ int a[64], b[64];
  int own[2], *s = choice ? a : b, *global = choice ? io : in_global;
  bool as_expected = __nvvm_isspacep_shared(s + T) && !__nvvm_isspacep_global(s + T) &&
                     __nvvm_isspacep_global(global + T) && !__nvvm_isspacep_const(global + T) &&
                     __nvvm_isspacep_local(own + T % 2);
  s[T] = T;
  if (TWIN(as_expected, !as_expected)) __syncthreads();
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(64) perhaps_null(int *io, int choice) {
  __shared__ int s[64];
  s[T] = T;
  if (__nvvm_isspacep_shared(choice ? s : TWIN(s + 1, nullptr))) __syncthreads();
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}
