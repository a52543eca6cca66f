// printf reads its format and its strings, wherever their addresses have been.
// RUN: %smem %verify %s -fplugin-arg-smem-audit -Xclang -verify-ignore-unexpected=note -Wno-format-security
// RUN: %smem -O2 -S %s -o /dev/null -DSILENCED

#include "Inputs/twins.h"
#include <smem/smem.cuh>

#ifndef SILENCED
extern "C" __device__ int vprintf(const char *, const char *);

KERNEL(32) not_as_strings(const char *text, const char *format) {
  __shared__ char s[32];
  s[T] = 0;
  printf("%s %s", "text", text);
  printf("100%%s at %p, %*s", s, 4, text);
  printf(format, text, s[T]);
}

#define PRINTS(name, ...)                                                                          \
  KERNEL(32) name(const char *format, const char **slot, int choice) {                             \
    __shared__ char s[32];                                                                         \
    s[T] = 0;                                                                                      \
    __syncthreads();                                                                               \
    __VA_ARGS__;                                                                                   \
  }

// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(plainly, printf("%d %-8s", 1, s))
// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(as_the_format, printf(s))
// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(by_any_format, printf(format, s))
// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(on_one_path, printf("%s", choice ? s : format))
// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(through_an_integer, printf("%.4s", (const char *)((size_t)s + 1)))
// expected-warning@+1 {{printing a string in shared memory [smem-unproven]}}
PRINTS(through_memory, slot[T] = s; printf("%.4s", slot[T]))
// expected-warning@+1 {{a direct call to 'vprintf' that may print a string [smem-unproven]}}
PRINTS(from_a_buffer, slot[T] = s; vprintf("%s", (const char *)&slot[T]))

KERNEL(64) beyond_its_chunk() {
  [[smem::shared]] char text[64];
  auto mine = smem::chunk(text, smem::contiguous(1));
  mine[0] = T < 63 ? 'a' : 0;
  if (T == 0) printf("%s\n", &mine[0]); // expected-error {{[smem-lockstep]}}
}
#endif

KERNEL(64) accepted(int from) {
  [[smem::shared]] char text[64];
  text[T] = T < 63 ? 'a' : 0;
  __syncthreads();
  if (T == 0) printf("%s\n", &text[from & 63]); // NOLINT(smem-unproven)
}
