// smem-restrict is given where a compiler moves an access and another thread's access makes that
// matter, and nowhere else. The checks on the PTX show that the compilers do make these moves.
// RUN: %smem %verify=both,clang %s -fplugin-arg-smem-audit -DSHARED=__shared__
// RUN: %smem %verify=both %s -fplugin-arg-smem-checks=error '-DSHARED=[[smem::shared]]'
// RUN: %smem -fsyntax-only -Werror %s '-DSHARED=[[smem::shared]]'
// RUN: %if clang-22 %{ %plain -O3 -S %s -o - -DSHARED=__shared__ | FileCheck %s --check-prefixes=BOTH,CLANG %}
// RUN: %if nvcc %{ %nvcc -arch=sm_90 -ptx -x cu -w %s -o - -DSHARED=__shared__ | FileCheck %s --check-prefixes=BOTH,NVCC %}
// both-note@* 1+ {{}}

#include "../../../include/smem/macros.h"

#define T threadIdx.x
#define SYNC __syncthreads()
#define KERNEL(name)                                                                               \
  extern "C" SMEM_BLOCK(64) __global__ void name(float *io, int n) {                               \
    SHARED float s[128];                                                                           \
    s[T] = s[T + 64] = io[T];                                                                      \
    SYNC;                                                                                          \
    name##_body(s, io, n);                                                                         \
    SYNC;                                                                                          \
    io[T] = s[T ^ 1];                                                                              \
  }
#define RESTRICTED(name)                                                                           \
  __device__ void name##_body(SMEM_VIEW float *__restrict__ s, float *io, int n);                  \
  KERNEL(name)                                                                                     \
  __device__ void name##_body(SMEM_VIEW float *__restrict__ s, float *io, int n)
#define PLAIN(name)                                                                                \
  static __device__ void name##_body(SMEM_VIEW float *s, float *io, int n);                        \
  KERNEL(name)                                                                                     \
  static __device__ void name##_body(SMEM_VIEW float *s, float *io, int n)

// BOTH-LABEL: .entry reload(
// BOTH-COUNT-3: bar.sync
// BOTH-NOT: ld.shared
// BOTH: bar.sync
RESTRICTED(reload) {
  float first = s[T + 1];
  SYNC;
  s[T] = 7;
  SYNC;
  io[T + 64] = first + s[T + 1]; // both-warning {{this read of 's' may be moved}}
}

// BOTH-LABEL: .entry broadcast(
// BOTH-COUNT-2: bar.sync
// BOTH-NOT: ld.shared
// BOTH: bar.sync
RESTRICTED(broadcast) {
  if (T == 0) s[0] = io[1];
  SYNC;
  io[T + 64] = s[0]; // both-warning {{[smem-restrict]}}
}

// BOTH-LABEL: .entry forwarded(
// BOTH-COUNT-3: bar.sync
// BOTH-NOT: ld.shared
// BOTH: bar.sync
RESTRICTED(forwarded) {
  s[T] = 1;
  SYNC;
  s[T + 1] = 2;
  SYNC;
  io[T + 64] = s[T]; // both-warning {{[smem-restrict]}}
}

// NVCC-LABEL: .entry hoisted(
// NVCC: ld.shared
// NVCC: nounroll
// CLANG-LABEL: .entry hoisted(
RESTRICTED(hoisted) {
#pragma unroll 1
  for (int i = 0; i < n; i++) {
    s[T] = io[i];
    SYNC;
    io[T + i] = s[T + 1]; // both-warning {{[smem-restrict]}}
    SYNC;
  }
}

// BOTH-LABEL: .entry overwritten(
// BOTH: bar.sync
// CLANG-NOT: st.shared
// NVCC: st.shared
// BOTH: bar.sync
RESTRICTED(overwritten) {
  s[T] = 1; // clang-warning {{this write of 's' may be moved}}
  SYNC;
  io[T + 64] = s[T + 1];
  SYNC;
  s[T] = 2;
}

// The thread's own write may be to the same element, so the load stays.
// BOTH-LABEL: .entry kept(
// BOTH-COUNT-3: bar.sync
// BOTH: ld.shared
// BOTH: bar.sync
RESTRICTED(kept) {
  float first = s[0];
  SYNC;
  s[T] = 7;
  SYNC;
  io[T + 64] = first + s[0];
}

// Nobody else writes the element.
RESTRICTED(own_element) {
  float first = s[T];
  SYNC;
  if (T == 0) s[64] = 7;
  SYNC;
  io[T + 64] = first + s[T];
}

RESTRICTED(reduction) {
  for (unsigned half = 32; half; half /= 2) {
    if (T < half) s[T] += s[T + half];
    SYNC;
  }
  io[T + 64] = s[0];
}

RESTRICTED(is_volatile) {
  SMEM_VIEW volatile float *v = s;
  if (T == 0) v[0] = io[1];
  SYNC;
  io[T + 64] = v[0];
}

#define LOAD(qualifier, value)                                                                     \
  asm qualifier("ld.shared.f32 %0, [%1];"                                                          \
                : "=f"(value)                                                                      \
                : "r"(unsigned(__cvta_generic_to_shared((const float *)s))))

// BOTH-LABEL: .entry merged(
// BOTH-COUNT-3: bar.sync
// CLANG-NOT: ld.shared
// NVCC: ld.shared
// BOTH: bar.sync
PLAIN(merged) {
  float first, second;
  LOAD(, first);
  SYNC;
  s[T] = 7;
  SYNC;
  LOAD(, second); // clang-warning {{Clang merges the assembly}}
  io[T + 64] = first + second;
}

PLAIN(not_merged) {
  float first, second;
  LOAD(volatile, first);
  SYNC;
  s[T] = 7;
  SYNC;
  LOAD(volatile, second);
  io[T + 64] = first + second;
}

// BOTH-LABEL: .entry sunk(
// CLANG-NOT: ld.shared
// NVCC: ld.shared
// BOTH: bar.sync 1, 64
PLAIN(sunk) {
  float first = s[63 - T]; // clang-warning {{Clang sinks it}}
  asm volatile("bar.sync 1, 64;");
  if (T < n) io[T + 64] = first;
  s[T] = 7;
}

PLAIN(not_sunk) {
  float first = s[63 - T];
  asm volatile("bar.sync 1, 64;");
  s[T] = 7;
  if (T < n) io[T + 64] = first;
}

// NOLINTBEGIN(smem-unproven): no launch says how many bytes there are
#define TWO_ARRAYS(name)                                                                           \
  extern __shared__ const float name##_read[];                                                     \
  SHARED extern float name##_written[];                                                            \
  extern "C" SMEM_BLOCK(64) __global__ void name(float *io, int n)

// BOTH-LABEL: .entry const_array(
// BOTH-COUNT-3: bar.sync
// CLANG-NOT: ld.shared
// NVCC: ld.shared
// BOTH: ret;
TWO_ARRAYS(const_array) {
  const_array_written[T] = io[T];
  SYNC;
  float first = const_array_read[63 - T];
  SYNC;
  const_array_written[T] = first + 1;
  SYNC;
  io[T] = first * const_array_read[63 - T]; // clang-warning {{'const' tells Clang}}
}

// BOTH-LABEL: .entry const_in_loop(
// CLANG: ld.shared
// CLANG: Loop Header
// CLANG-NOT: ld.shared
// BOTH: ret;
TWO_ARRAYS(const_in_loop) {
  const_in_loop_written[T] = io[T];
  SYNC;
  for (int i = 0; i < n; i++) {
    float seen = const_in_loop_read[63 - T]; // clang-warning {{'const' tells Clang}}
    SYNC;
    const_in_loop_written[T] = io[i] = seen + 1;
    SYNC;
  }
}

// BOTH-LABEL: .entry const_unchanged(
TWO_ARRAYS(const_unchanged) {
  const_unchanged_written[T] = io[T];
  SYNC;
  float first = const_unchanged_read[63 - T];
  SYNC;
  io[T] = first * const_unchanged_read[63 - T];
}
// NOLINTEND(smem-unproven)
