// The operands of assembly mean what the compiler makes of them.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

KERNEL(32) immediate_keeps_its_sign() {
  __shared__ int s;
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .pred p; setp.gt.s64 p, %0, %1; @p st.shared.u32 [%2], %3; }"
               ::"l"(long(T)), "n"(TWIN(30, ~0U)), "r"(AT(s)), "r"(T) : "memory");
}

KERNEL(32) any_number_is_a_true_predicate() {
  __shared__ int s;
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .pred p; mov.pred p, %2; @p st.shared.u32 [%0], %1; }"
               ::"r"(AT(s)), "r"(T), "n"(TWIN(0, 2)) : "memory");
}

KERNEL(32) so_is_true() {
  __shared__ int s;
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @!p st.shared.u32 [%0], %1; }"
               ::"r"(AT(s)), "r"(T), "n"(TWIN(true, false)) : "memory");
}

KERNEL(32) immediate_in_the_type() {
  __shared__ __align__(4) short s[66];
  asm volatile("st.shared.u%2 [%0], %1;" ::"r"(AT(s[2 * T])), "r"(T), "n"(TWIN(16, 32)) : "memory");
  s[2 * T + 3] = -1; // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) immediate_in_the_vector_length() {
  __shared__ __align__(8) int s[66];
  asm volatile("st.shared.v%2.u32 [%0], {%1, %1};" ::"r"(AT(s[2 * T])), "r"(T), "n"(2) : "memory");
  s[2 * T + TWIN(1, 3)] = 0; // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) immediate_in_a_name() {
  __shared__ int s[32];
  unsigned index;
  asm("{ .reg .u32 x<2>; mov.u32 x0, %1; mov.u32 x%2, 0; mov.u32 %0, x0; L%=: }"
      : "=r"(index) : "r"(T), "n"(TWIN(1, 0)));
  s[index] = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) tied_input_is_the_output() {
  __shared__ int s[32];
  unsigned index;
  asm("mov.u32 %0, 0; mov.u32 %0, %" TWIN("2", "1") ";" : "=&r"(index) : "0"(T), "r"(T));
  s[index] = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) register_cuts_a_wider_value() {
  __shared__ int s[32];
  unsigned long index;
  asm("cvt.u64.u32 %0, %1;" : "=l"(index) : "r"(long(T) << TWIN(0, 32)));
  s[index] = T; // expected-warning {{[smem-race]}}
}

KERNEL(32) nothing_clears_the_bits_above_a_narrower_value(const unsigned *in) {
  __shared__ int s;
  unsigned wide;
  asm("mov.u32 %0, %1;" : "=r"(wide) : "r"(TWIN(unsigned, )((unsigned short)in[T])));
  if (wide > 0xffff) s = T; // expected-warning {{[smem-unproven]}}
}

KERNEL(32) double_literal_is_converted() {
  __shared__ int s;
  unsigned bits;
  asm("{ .reg .f32 x; mov.f32 x, " TWIN("0f00000000", "0d3FF0000000000000") "; mov.b32 %0, x; }"
      : "=r"(bits));
  if (bits) s = T; // expected-warning {{[smem-unproven]}}
}
