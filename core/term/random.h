// Seeded values for the self-checks, the same on every platform.
#ifndef SMEM_TERM_RANDOM_H
#define SMEM_TERM_RANDOM_H

#include "term/wide.h"

// The finaliser of SplitMix64.
static inline uint64_t random_mix(uint64_t state, uint64_t part) {
  uint64_t bits = state + (part + 1) * 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return bits ^ bits >> 31;
}

static inline uint64_t random_next(uint64_t *state) { return *state = random_mix(*state, 0); }

static inline uint32_t random_below(uint64_t *state, uint32_t count) {
  return (uint32_t)((random_next(state) >> 32) * count >> 32);
}

// Mostly where rules go wrong: near the ends, near zero and near powers of two.
static inline wide random_within(uint64_t *state, wide lo, wide hi) {
  uint64_t bits = random_next(state), rest = bits >> 8;
  wide near = bits >> 3 & 3, value = 0;
  switch (bits & 7) {
  case 0: value = lo + near / 2; break;
  case 1: value = hi - near / 2; break;
  case 2: value = near - 1; break;
  case 3: value = wide_power(rest % (wide_length(wide_abs(hi)) + 1)) + near - 2; break;
  case 4: value = rest % 16; break;
  case 5: value = rest % 300; break;
  default: value = (wide)random_next(state);
  }
  return value >= lo && value <= hi ? value : lo + wide_mod(value - lo, hi - lo + 1);
}

#endif
