// Where C++ gives no value and the proof takes one, an annotated kernel's code is made to agree.
// RUN: %smem -O2 -S %s -o - -Wno-return-type | FileCheck %s
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DAUDIT -Xclang -verify-ignore-unexpected=note

#include "Inputs/twins.h"

#ifdef AUDIT
// Audit changes no code, so the index has the range of the register.
KERNEL(2) own_bins(const float *in) {
  __shared__ int bins[512];
  bins[256 * T + (unsigned char)in[T]] = T; // expected-warning-re {{[smem-{{race|unproven}}]}}
}
#else
#define COUNTS(name, size, index)                                                                  \
  extern "C" KERNEL(64) name(const float *real, const bool *flag, const unsigned *word, int *out) { \
    [[smem::shared]] int bins[size];                                                               \
    for (unsigned i = T; i < size; i += 64) bins[i] = 0;                                           \
    __syncthreads();                                                                               \
    out[T] = atomicAdd(&bins[index], 1);                                                           \
  }

// CHECK-LABEL: .entry to_a_byte(
// CHECK: cvt.rzi.u32.f32
// CHECK: and.b{{.*}}, {{255|1020}};
COUNTS(to_a_byte, 256, (unsigned char)real[T])

// LLVM would drop this mask.
// CHECK-LABEL: .entry masked(
// CHECK: cvt.rzi.u32.f32
// CHECK: and.b{{.*}}, {{255|1020}};
COUNTS(masked, 256, (unsigned char)real[T] & 255)

// CHECK-LABEL: .entry on_one_path(
// CHECK: cvt.rzi.u32.f32
// CHECK: and.b{{.*}}, {{255|1020}};
COUNTS(on_one_path, 256, word[T] ? (unsigned char)real[T] : (unsigned char)7)

// CHECK-LABEL: .entry by_flag(
// CHECK: and.b{{.*}}, {{1|4}};
COUNTS(by_flag, 2, flag[T])

// LLVM would shift the whole byte.
// CHECK-LABEL: .entry chosen_by_flag(
// CHECK: and.b{{.*}}, {{1|64|256}};
COUNTS(chosen_by_flag, 128, flag[T] ? T + 64 : T)

// CHECK-LABEL: .entry selected_by_flag(
// CHECK: and.b{{.*}}, {{1|4}};
COUNTS(selected_by_flag, 2, flag[T] ? 1 : 0)

static __device__ __attribute__((noinline)) int twice(int x) { return 2 * x; }

// A flag that chooses no index leaves the code as it is.
// CHECK-LABEL: .entry only_tested(
// CHECK: call.uni
// CHECK: twice
COUNTS(only_tested, 64, (out[64] = flag[T] ? twice(out[65]) : 0, T))

// LLVM would drop this bound.
// CHECK-LABEL: .entry leading_zeros(
// CHECK: {{min.[su]32.*, 31|or.b32.*, 1}};
COUNTS(leading_zeros, 32, min(__builtin_clz(word[T]), 31))

// CHECK-LABEL: .entry only_stored(
// CHECK: cvt.rzi.u16.f32
COUNTS(only_stored, 64, (out[64] = (unsigned char)real[T], T))

static __device__ unsigned positive(unsigned x) {
  if (x) return x;
}

// CHECK-LABEL: .entry without_a_value(
// CHECK: trap;
COUNTS(without_a_value, 64, positive(word[T]) % 64)

// `&stack[2]` is a valid pointer, from which the second entry is one step back.
// CHECK-LABEL: .entry one_past_the_end(
// CHECK: 800
extern "C" KERNEL(64) one_past_the_end(int *out, int depth, int i) {
  [[smem::shared]] int s[64];
  s[T] = 1;
  __syncthreads();
  int *stack[2] = {out + 100, out + 200};
  int **top = &stack[depth];
  top[-1][T] = s[i];
}
#endif
