// Loads, stores and atomics in assembly and as intrinsics have the right bytes and the right kind.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

KERNEL(32) load(int *out) {
  __shared__ int s[32];
  s[T] = T;
  SYNC_UNLESS_FAULTY;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(out[T]) : "r"(AT(s[31 - T]))); // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) vector_store() {
  __shared__ __align__(16) int s[136];
  asm volatile("st.shared.v4.b32 [%0], {%1, %1, %1, %1};" ::"r"(AT(s[4 * T])), "r"(T));
  s[4 * T + TWIN(3, 7)] = 0; // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) byte_store() {
  __shared__ __align__(2) char s[72];
  asm volatile("st.volatile.shared::cta." TWIN("u8", "u16") " [%0], %1;" ::"r"(AT(s[2 * T])), "r"(T));
  s[2 * T + 3] = 0; // expected-warning {{[smem-same-value]}}
}

KERNEL(32) displacement() {
  __shared__ int s[66];
  s[2 * T] = 0;
  asm volatile("st.shared.u32 [%0+%1], %2;" ::"r"(AT(s[2 * T])), "n"(TWIN(4, 8)), "r"(T)); // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) generic_address() {
  __shared__ int s[32];
  asm volatile("st.u32 [%0], %1;" ::"l"(&s[TWIN(T, T / 2)]), "r"(T)); // expected-warning {{[smem-race]}}
}

KERNEL(32) converted_inside() {
  __shared__ int s[32];
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .u64 wide; .reg .u32 at;\n"
               "  cvta.to.shared.u64 wide, %0; cvt.u32.u64 at, wide; // the window's offset\n"
               "  st.shared.u32 [at], %1; }" ::"l"(&s[TWIN(T, T / 2)]), "r"(T));
}

KERNEL(32) predicated() {
  __shared__ int s;
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, %2; @p st.shared.u32 [%0], %1; }" ::"r"(AT(s)),
               "r"(T), "n"(TWIN(1, 2)));
}

KERNEL(32) jumped_over() {
  __shared__ int s;
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("{ .reg .pred p; setp.ge.u32 p, %1, %2; @p bra SKIP; st.shared.u32 [%0], %1; SKIP: }"
               ::"r"(AT(s)), "r"(T), "n"(TWIN(1, 2)));
}

KERNEL(32) atomics(int *out) {
  __shared__ int s;
  if (T == 0) s = 0;
  __syncthreads();
  asm volatile("red.shared.add.u32 [%0], 1;" ::"r"(AT(s)));
  asm volatile("atom.shared.cas.b32 %0, [%1], 1, 2;" : "=r"(out[T]) : "r"(AT(s)));
  __nvvm_atom_cta_add_gen_i(&s, 1);
  __atomic_store_n(&s, 1, __ATOMIC_RELAXED);
  asm volatile("ld." TWIN("relaxed.cta", "volatile") ".shared.u32 %0, [%1];" : "=r"(out[T]) : "r"(AT(s))); // expected-warning 1+ {{[smem-lockstep]}}
}

KERNEL(32) copies(const int4 *in) {
  __shared__ int4 s[33];
  s[T] = in[T];
  __builtin_memset(&s[T], 0, TWIN(16, 17)); // expected-warning {{[smem-race]}}
}

KERNEL(32) unused_load() {
  __shared__ int s[32];
  s[T] = T;
  SYNC_UNLESS_FAULTY;
  [[maybe_unused]] int value = s[31 - T]; // expected-warning {{[smem-lockstep]}}
}

KERNEL(32) fences_order_nothing(int *out) {
  __shared__ int s[32];
  s[T] = T;
  asm volatile("fence.sc.cta; membar.gl; nanosleep.u32 100;" ::: "memory");
  __nvvm_membar_cta();
  SYNC_UNLESS_FAULTY;
  out[T] = s[31 - T]; // expected-warning {{[smem-lockstep]}}
}

extern "C" __device__ void __nv_sincosf(float, float *, float *);

KERNEL(32) results_through_pointers(float *in) {
  __shared__ float s[64];
  __nv_sincosf(in[T], &s[T], &s[TWIN(32, 1) + T]); // expected-warning {{[smem-lockstep]}}
}

// The inner label is not the one that the first branch sees.
KERNEL(32) scoped_labels() {
  __shared__ int s[32];
  unsigned index = T;
  asm volatile("{ bra OUT; { OUT: bra END; } OUT: mul.lo.u32 %0, %0, %1; END: }"
               : "+r"(index) : "n"(TWIN(1, 0)));
  s[index] = T; // expected-warning {{[smem-race]}}
}
