// Integers wide enough for the product of two machine words.
#ifndef SMEM_TERM_WIDE_H
#define SMEM_TERM_WIDE_H

#include <stdbool.h>
#include <stdint.h>

typedef __int128 wide;

static inline wide wide_power(unsigned exponent) { return (wide)1 << exponent; }
static inline wide wide_min(wide a, wide b) { return a < b ? a : b; }
static inline wide wide_max(wide a, wide b) { return a > b ? a : b; }
static inline wide wide_abs(wide a) { return a < 0 ? -a : a; }
static inline bool wide_is_small(wide a) { return a == (int64_t)a; }
static inline bool wide_is_power(wide a) { return a > 0 && (a & (a - 1)) == 0; }

// For a positive divisor. The library's 128-bit division is slow, so it is avoided.
static inline wide wide_floor(wide a, wide b) {
  wide quotient = wide_is_small(a) && wide_is_small(b) ? (int64_t)a / (int64_t)b : a / b;
  return quotient * b > a ? quotient - 1 : quotient;
}
static inline wide wide_ceil(wide a, wide b) { return -wide_floor(-a, b); }
static inline wide wide_mod(wide a, wide b) { return a - wide_floor(a, b) * b; }

static inline wide wide_gcd(wide a, wide b) {
  a = wide_abs(a);
  b = wide_abs(b);
  while (b && a != 1) {
    wide rest = wide_mod(a, b);
    a = b;
    b = rest;
  }
  return a;
}

// The number of bits of a value that is not negative.
static inline unsigned wide_length(wide a) {
  uint64_t high = (uint64_t)(a >> 64);
  if (high) return 128 - (unsigned)__builtin_clzll(high);
  return a ? 64 - (unsigned)__builtin_clzll((uint64_t)a) : 0;
}

#endif
