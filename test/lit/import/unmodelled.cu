// What may touch shared memory and is not modelled is unproven, by name.
// RUN: %smem %verify %s -fplugin-arg-smem-audit -Xclang -verify-ignore-unexpected=note

#include "Inputs/twins.h"

#define WITH(name, text)                                                                           \
  KERNEL(32) name(void *global) {                                                                  \
    __shared__ __align__(128) int s[256];                                                          \
    s[T] = 0;                                                                                      \
    asm volatile(text ::"r"(AT(s)), "l"(global) : "memory");                                       \
  }

// expected-warning@+1 {{an asynchronous multimem access [smem-unproven]}}
WITH(multicast, "multimem.cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 128;")
// expected-warning@+1 {{the PTX instruction 'future.shared'}}
WITH(unknown, "future.shared [%0];")
// expected-warning@+1 {{the PTX instruction 'ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8'}}
WITH(other_shape, "{ .reg .b32 a, b; ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {a, b}, [%0]; }")
// expected-warning@+1 {{the outside name 'elsewhere'}}
WITH(outside_register, "st.shared.u32 [elsewhere], 1;")
// expected-warning@+1 {{the loop in inline assembly at 'AGAIN'}}
WITH(loop, "{ .reg .u32 at; .reg .pred p; mov.u32 at, %0; AGAIN: prefetch.L2 [at];"
           "add.u32 at, at, 4; setp.lt.u32 p, at, 64; @p bra AGAIN; }")
// expected-warning@+1 {{[smem-unproven]}}
WITH(absolute_address, "st.shared.u32 [8192], 1;")
// expected-warning@+1 {{the PTX instruction 'ret'}}
WITH(returns, "ret;")

// These cannot reach shared memory.
WITH(harmless, "prefetch.global.L2 [%1]; cp.async.bulk.prefetch.L2.global [%1], 128;"
               "st.global.cs.u32 [%1], 1; multimem.st.b32 [%1], 1; griddepcontrol.wait; pmevent 1;")

KERNEL(32) generic_address_as_shared() {
  __shared__ int s[32];
  asm volatile("st.shared.u32 [%0], %1;" ::"l"(&s[T]), "r"(T)); // expected-warning-re 1+ {{[smem-{{unproven|bounds}}]}}
}

KERNEL(32) intrinsic_in_cluster() {
  __shared__ int s[32];
  *(int *)__nvvm_mapa(&s[T], 1) = 0; // expected-warning 1+ {{[smem-unproven]}}
}

__device__ void elsewhere();

KERNEL(32) unseen_body() {
  __shared__ int s[32];
  s[T] = 0;
  elsewhere(); // expected-warning {{a call to 'elsewhere', whose body is not in this file}}
  printf("%d", s[T]);
}

KERNEL(32) through_pointer(void (*function)()) {
  __shared__ int s[32];
  s[T] = 0;
  function(); // expected-warning {{a call through a function pointer}}
}

// expected-warning@+1 {{inline assembly that overwrites its input}}
WITH(overwrites_input, "add.u32 %0, %0, 4;")
// expected-warning@+1 {{inline assembly that writes the outside name '%r1'}}
WITH(overwrites_a_register, "mov.u32 %%r1, 0;")

// No modifier, type or operand is ignored.
// expected-warning@+1 {{the PTX instruction 'st.shared.v16.u32' [smem-unproven]}}
WITH(unknown_length, "st.shared.v16.u32 [%0], {%0};")
// expected-warning@+1 {{the PTX instruction 'st.shared.b256' [smem-unproven]}}
WITH(unknown_type, "st.shared.b256 [%0], %0;")
// expected-warning@+1 {{the PTX instruction 'st.shared.u8.u32' [smem-unproven]}}
WITH(second_type, "st.shared.u8.u32 [%0], %0;")
// expected-warning@+1 {{the PTX instruction 'st.shared.u32' [smem-unproven]}}
WITH(further_operand, "st.shared.u32 [%0], %0, %0;")
// expected-warning@+1 {{the PTX instruction 'bar.sync.relaxed' [smem-unproven]}}
WITH(unknown_barrier, "bar.sync.relaxed 0;")
// expected-warning@+1 {{the PTX instruction 'mbarrier.arrive.future.shared.b64' [smem-unproven]}}
WITH(unknown_arrival, "mbarrier.arrive.future.shared.b64 _, [%0];")
// expected-warning@+1 {{the PTX instruction 'add.future.u32' [smem-unproven]}}
WITH(unknown_arithmetic, "{ .reg .u32 x; add.future.u32 x, %0, 1; }")
// expected-warning@+1 {{the PTX instruction 'prefetch.shared' [smem-unproven]}}
WITH(unknown_hint, "prefetch.shared [%0];")
// expected-warning@+1 {{the outside name '%cluster_leader'}}
WITH(no_special_register, "st.shared.u32 [%0], %%cluster_leader;")
// expected-warning@+1 {{an operand that is modified, or is part of a word [smem-unproven]}}
WITH(modified_operand, "st.shared.u32 [%r0], 1;")
// expected-warning@+1 {{an operand that is modified, or is part of a word [smem-unproven]}}
WITH(register_in_a_word, "st.shared.u32 [%0], %0x;")

KERNEL(32) symbol_as_an_immediate() {
  __shared__ int s[32];
  asm volatile("st.shared.u32 [%0], 1;" ::"i"(s)); // expected-warning {{under the constraint 'i' [smem-unproven]}}
}

extern "C" __device__ void __nv_rendezvous();

KERNEL(32) no_part_of_libdevice() {
  __shared__ int s[32];
  s[T] = 0;
  __nv_rendezvous(); // expected-warning {{a call to '__nv_rendezvous' [smem-unproven]}}
}
