// A word that is put together again from its own bytes is that word.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 | FileCheck %s

__device__ inline unsigned byte_of(unsigned word, int i) { return (unsigned char)(word >> 8 * i); }

#define JOINED(name, a, b, c, d)                                                                   \
  __global__ void name(unsigned x, unsigned y) {                                                   \
    __shared__ unsigned s[1024];                                                                   \
    s[threadIdx.x] = (d) << 24 | (c) << 16 | (b) << 8 | (a);                                       \
  }

// CHECK-LABEL: kernel in_place
// CHECK: [[X:%[0-9]+]] = param i32 "x"
// CHECK: store.4 {{%[0-9]+}}, [[X]] @
JOINED(in_place, byte_of(x, 0), byte_of(x, 1), byte_of(x, 2), byte_of(x, 3))

// CHECK-LABEL: kernel swapped
// CHECK: = or i32
JOINED(swapped, byte_of(x, 0), byte_of(x, 2), byte_of(x, 1), byte_of(x, 3))

// CHECK-LABEL: kernel of_two_words
// CHECK: = or i32
JOINED(of_two_words, byte_of(y, 0), byte_of(x, 1), byte_of(x, 2), byte_of(x, 3))

// CHECK-LABEL: kernel one_missing
// CHECK: = or i32
JOINED(one_missing, byte_of(x, 0), byte_of(x, 1), byte_of(x, 2), 0u)

// CHECK-LABEL: kernel overlapping
// CHECK: = or i32
JOINED(overlapping, byte_of(x, 0) | byte_of(y, 0), byte_of(x, 1), byte_of(x, 2), byte_of(x, 3))
