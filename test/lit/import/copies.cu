// An asynchronous copy writes its bytes at any time until the wait for its group.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

#define COPY(bytes, to, from)                                                                      \
  asm volatile("cp.async.ca.shared.global [%0], [%1], " #bytes ";" ::"r"(AT(to)), "l"(from))

KERNEL(32) barrier_does_not_wait(int *io) {
  __shared__ int s[32];
  COPY(4, s[T], io + T);
  asm volatile(TWIN("cp.async.wait_all;", "cp.async.commit_group;") ::: "memory");
  __syncthreads();
  io[T] = s[31 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(32) wait_is_not_a_barrier(int *io) {
  __shared__ int s[32];
  COPY(4, s[T], io + T);
  asm volatile("cp.async.wait_all;" ::: "memory");
  io[T] = s[TWIN(T, 31 - T)]; // expected-warning {{[smem-race]}}
}

KERNEL(32) newest_groups_are_pending(int *io) {
  __shared__ int s[2][32];
  COPY(4, s[0][T], io + T);
  asm volatile("cp.async.commit_group;");
  COPY(4, s[1][T], io + 32 + T);
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  io[T] = s[TWIN(0, 1)][31 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(32) short_source_still_fills(int *io) {
  __shared__ __align__(16) int s[136];
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, 4; cp.async.wait_all;" ::"r"(
                   AT(s[4 * T])), "l"(io));
  s[4 * T + TWIN(3, 7)] = 0; // expected-warning {{[smem-race]}}
}

KERNEL(32) intrinsics(int *io) {
  __shared__ int s[32];
  __nvvm_cp_async_ca_shared_global_4((__attribute__((address_space(3))) void *)&s[T],
                                     (__attribute__((address_space(1))) void *)(io + T));
  __nvvm_cp_async_commit_group();
  __nvvm_cp_async_wait_group(TWIN(0, 1));
  __syncthreads();
  io[T] = s[31 - T]; // expected-warning {{[smem-race]}}
}
