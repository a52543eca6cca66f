// Assertions and seeded random numbers for the unit tests. A failure ends the program.
#ifndef SMEM_TEST_EXPECT_H
#define SMEM_TEST_EXPECT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(...) expect_true((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define EXPECT_EQ(actual, wanted)                                                                  \
  expect_number((long long)(actual), (long long)(wanted), #actual, __FILE__, __LINE__)
#define EXPECT_TEXT(actual, wanted) expect_text(actual, wanted, #actual, __FILE__, __LINE__)

static inline void expect_true(bool holds, const char *source, const char *file, int line) {
  if (holds) return;
  (void)fprintf(stderr, "%s:%d: expected %s\n", file, line, source);
  abort();
}

static inline void expect_number(long long actual, long long wanted, const char *source,
                                 const char *file, int line) {
  if (actual == wanted) return;
  (void)fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, source, actual, wanted);
  abort();
}

static inline void expect_text(const char *actual, const char *wanted, const char *source,
                               const char *file, int line) {
  if (actual && strcmp(actual, wanted) == 0) return;
  (void)fprintf(stderr, "%s:%d: %s is \"%s\", not \"%s\"\n", file, line, source,
                actual ? actual : "(null)", wanted);
  abort();
}

// SplitMix64: the same numbers from a seed on every platform.
static inline uint64_t random_bits(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return bits ^ bits >> 31;
}

// Both ends included.
static inline unsigned random_in(uint64_t *state, unsigned low, unsigned high) {
  return low + (unsigned)(random_bits(state) % ((uint64_t)high - low + 1));
}

#endif
