// The values that one run gives to the symbols of a trace, as far as they are known.
#ifndef SMEM_REPLAY_VALUATION_H
#define SMEM_REPLAY_VALUATION_H

#include "term/term.h"

typedef struct valuation valuation;

typedef struct {
  bool known;
  wide value;
} reading;

// For the terms that exist now.
valuation *valuation_new(terms *t);
void valuation_clear(valuation *v);

// Gives a symbol without arguments a value, in place of any other. False if it is out of range.
bool set_variable(valuation *v, const term *variable, wide value);

// Fails, through the arena, if a term is outside the range that it claims.
reading read_term(valuation *v, const term *x);

static inline bool reads_as(valuation *v, const term *x, wide value) {
  reading r = read_term(v, x);
  return r.known && r.value == value;
}

// Makes x congruent to `value` modulo 2^bits, if just one unknown stands in the way and only one
// value of it does that. False if there is none in its range.
bool solve_for_unknown(valuation *v, const term *x, wide value, unsigned bits);

#endif
