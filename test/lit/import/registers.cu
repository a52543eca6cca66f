// Assembly is read with the registers, labels and statements that the compiler leaves it.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

#define COPY "mov.u32 %0, 0; add.u32 %0, %0, %1;"

KERNEL(64) input_equals_the_tied_value() {
  __shared__ int s[64];
  unsigned at = T;
  asm(COPY : TWIN("+&r", "+r")(at) : "r"(T));
  s[at] = T; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) output_meets_the_input_again(bool again) {
  __shared__ int s[64];
  unsigned at = T;
  if (again) asm(COPY : TWIN("=&r", "=r")(at) : "r"(at));
  s[at] = T; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) unrelated_input_keeps_its_register(int *out, int n) {
  __shared__ int s[128];
  int a = 0, b = 0;
  s[2 * T] = s[2 * T + 1] = T;
  for (int i = 0; i < n; i++)
    asm volatile("ld.shared.u32 %0, [%2]; ld.shared.u32 %1, [%2+4];"
                 : "+r"(a), "+r"(b) : "r"(AT(s[2 * T])) : "memory");
  out[T] = a + b;
}

KERNEL(64) declaration_captures_an_operand() {
  __shared__ int s[64];
  unsigned at;
  // expected-warning@+1 {{[smem-unproven]}}
  asm("{ .reg .b32 " TWIN("t", "%%r") "<99>; .reg .pred %%p<2>; mov.u32 %0, %1; }" : "=r"(at) : "r"(T));
  s[at] = T; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) branch_means_the_inner_label(int *out, int skip) {
  __shared__ int s[64];
  s[T] = T;
  // expected-warning@+1 {{[smem-unproven]}}
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; L: { @p bra L; bar.sync 0; " TWIN("M", "L") ": } }"
               ::"r"(skip) : "memory");
  out[T] = s[T ^ 1]; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) branch_cannot_see_the_earlier_label(int *out, int skip) {
  __shared__ int s[64];
  s[T] = T;
  // expected-warning@+1 {{[smem-unproven]}}
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; " TWIN("L:", "{ L: }") " @p bra L; bar.sync 0; }"
               TWIN("", "L:") ::"r"(skip) : "memory");
  out[T] = s[T ^ 1]; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) barrier_with_an_unused_output(int *out) {
  __shared__ int s[64];
  int count;
  s[T] = T;
  // expected-warning@+1 {{[smem-unproven]}}
  asm TWIN(volatile, )("bar.red.popc.u32 %0, 0, 1;" : "=r"(count) TWIN(::"memory", ));
  out[T] = s[T ^ 1]; // expected-warning {{does not race}}
}

KERNEL(64) exit_with_an_unused_output() {
  __shared__ int s;
  int unused;
  // expected-warning@+1 {{[smem-unproven]}}
  asm TWIN(volatile, )("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p exit; mov.u32 %0, 1; }" : "=r"(unused) : "r"(T));
  s = T; // expected-warning {{does not race}}
}

KERNEL(64) local_address_is_not_the_generic_one() {
  __shared__ int s;
  int own[4];
  unsigned long address;
  asm("cvta.to." TWIN("global", "local") ".u64 %0, %1;" : "=l"(address) : "l"(own));
  if (address != (unsigned long)own) s = T; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) nor_is_it_after_a_cast() {
  __shared__ int s;
  int own[4];
  auto address = (unsigned long)(TWIN(, __attribute__((address_space(5)))) void *)own;
  if (address != (unsigned long)own) s = T; // expected-warning {{[smem-unproven]}}
}
