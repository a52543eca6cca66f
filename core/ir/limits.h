// How much shared memory a block may have.
#ifndef SMEM_IR_LIMITS_H
#define SMEM_IR_LIMITS_H

#include <stdint.h>

enum { SMEM_STATIC_LIMIT = 48 * 1024, SMEM_LARGEST_LIMIT = 227 * 1024 };

// `alignment` is a power of two, or 0 for none. Saturates, so that huge sizes stay huge.
static inline uint64_t smem_align_up(uint64_t bytes, uint64_t alignment) {
  uint64_t slack = alignment ? alignment - 1 : 0;
  return bytes > UINT64_MAX - slack ? UINT64_MAX : (bytes + slack) & ~slack;
}

#endif
