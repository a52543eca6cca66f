// __builtin_constant_p of a helper's argument is true or false, as the optimiser has it.
// RUN: %smem %verify=safe %s
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note %s -DFAULT
// safe-no-diagnostics

#include "Inputs/twins.h"

__device__ inline void wait(int n) {
  if (TWIN(true, __builtin_constant_p(n))) __syncthreads();
}

KERNEL(64) reverse(int *io) {
  [[smem::shared]] int s[64];
  s[T] = __builtin_constant_p(io[0]);
  wait(3);
  io[T] = s[63 - T]; // expected-error-re {{[smem-{{race|unproven}}]}}
}
