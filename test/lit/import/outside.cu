// A thread that skips a barrier may not go on to any memory, even where no pointer reaches it.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

extern "C" __device__ void *malloc(size_t);

#define THEN(name, ...)                                                                            \
  KERNEL(64) name(void *handle) {                                                                   \
    __shared__ int s[64];                                                                          \
    int value = 0;                                                                                 \
    if (T < TWIN(64, 48)) {                                                                        \
      s[T] = T;                                                                                    \
      __syncthreads();                                                                             \
      value = s[47 - T % 48];                                                                      \
    }                                                                                              \
    __VA_ARGS__;                                                                                   \
  }
#define THEN_PTX(name, text) THEN(name, asm volatile(text : "+r"(value) : "l"(handle), "r"(T)))

// expected-warning@+1 {{[smem-divergence]}}
THEN_PTX(surface_write, "sust.b.1d.b32.trap [%1, {%2}], {%0};")
// expected-warning@+1 {{[smem-divergence]}}
THEN_PTX(surface_update, "sured.b.add.1d.u32.trap [%1, {%2}], %0;")
// expected-warning@+1 {{[smem-divergence]}}
THEN_PTX(surface_read, "suld.b.1d.b32.trap {%0}, [%1, {%2}];")
// expected-warning@+1 {{[smem-divergence]}}
THEN_PTX(texture, "tex.1d.v4.s32.s32 {%0, _, _, _}, [%1, {%2}];")
// expected-warning@+1 {{[smem-divergence]}}
THEN_PTX(multimem, "multimem.st.relaxed.sys.global.b32 [%1], %0;")
// expected-warning@+1 {{[smem-divergence]}}
THEN(message, printf("%d", value))
// expected-warning@+1 {{[smem-divergence]}}
THEN(heap, malloc(value))
