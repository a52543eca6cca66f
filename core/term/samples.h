// The term layer's check of itself. Every term has a value at each of a few seeded points, and
// what a rule returns must agree there with what it was asked for. A check makes no term and spends
// no work, so all that it can change is to fail.
#ifndef SMEM_TERM_SAMPLES_H
#define SMEM_TERM_SAMPLES_H

#include "term/term.h"

// These need `t->samples`.
void samples_note_range(terms *t, const symbol *changed);
// `definition` is an operation on terms that need not be interned.
void samples_check_operation(terms *t, const term *definition, term *result);
void samples_check_division(terms *t, term_kind kind, term *a, wide b, term *result);
void samples_check_bit_or(terms *t, term *a, term *b, term *result);
void samples_check_congruent(terms *t, term *a, wide modulus, term *result);
void samples_check_factor(terms *t, term *x, term *factor, term *quotient, term *rest);
void samples_check_cycle(terms *t, term *position, term *const *values, unsigned count,
                         term *result);
void samples_check_range(terms *t, term *x, term *known, wide lo, wide hi);

// Returns `result`, which is to equal the operation on a and on b, if there is one.
static inline term *checked_as(terms *t, term_kind kind, term *a, term *b, wide value,
                               term *result) {
  if (t->samples)
    samples_check_operation(
        t, &(term){.kind = kind, .args = (term *[]){a, b}, .count = b ? 2 : 1, .value = value},
        result);
  return result;
}

#endif
