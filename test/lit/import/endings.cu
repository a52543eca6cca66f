// Only a trap, or an assumption that the user wrote, takes a path out of the proof.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit -Wno-return-type
// RUN: %smem %verify %s -fplugin-arg-smem-audit -Wno-return-type -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

__device__ int forgets_its_value(int *s) { s[T] = T; }

KERNEL(64) missing_return(int *out, int n) {
  __shared__ int s[64];
  s[T] = 0;
  __syncthreads();
  if (T < n) forgets_its_value(s);
  SYNC_UNLESS_FAULTY;
  out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

struct Owner {
  __device__ ~Owner() {}
};
__device__ Owner forgets_its_object(int *s) { s[T] = T; }

KERNEL(64) missing_object(int *out, int n) {
  __shared__ int s[64];
  s[T] = 0;
  __syncthreads();
  if (T < n) forgets_its_object(s);
  SYNC_UNLESS_FAULTY;
  out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

__device__ unsigned step_of(int mode) {
  switch (mode) {
  case 0: return 1;
  case 1: return 2;
  }
  TWIN(__builtin_unreachable(), (void)0);
}

KERNEL(64) open_switch(int mode) {
  __shared__ int s[128];
  s[T * step_of(mode)] = T; // expected-warning {{[smem-unproven]}}
}

[[noreturn]] __device__ void retire();
__device__ void may_retire();

KERNEL(64) unseen_noreturn() {
  __shared__ int s[32];
  if (T >= 32) {
    s[0] = T; // expected-warning {{[smem-race]}}
    TWIN(__trap(), retire());
  }
}

KERNEL(64) unseen_noreturn_alone() {
  __shared__ int s[32];
  if (T >= 32) TWIN(__trap(), retire()); // expected-warning {{[smem-unproven]}}
  s[T] = T;
}

KERNEL(64) unseen_call_before_a_trap(int *out) {
  __shared__ int s[32];
  if (T >= 32) {
    s[0] = T; // expected-warning {{[smem-race]}}
    TWIN((void)0, may_retire());
    if (out[T]) out[0] = 0;
    __trap();
  }
}

KERNEL(64) unread_assembly_before_an_assumption() {
  __shared__ int s[32];
  if (T >= 32) {
    s[0] = T; // expected-warning {{[smem-race]}}
    asm volatile(TWIN("", "ret;") ::: "memory");
    __builtin_unreachable();
  }
}

KERNEL(64) message_before_a_trap(const char *text) {
  __shared__ int s[32];
  if (T >= 32) {
    printf("%s", text);
    TWIN(__trap(), (void)0);
  }
  s[T % 32] = T; // expected-warning {{[smem-race]}}
}
