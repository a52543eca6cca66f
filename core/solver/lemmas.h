// True statements that tell linear arithmetic what the other operations mean.
#ifndef SMEM_SOLVER_LEMMAS_H
#define SMEM_SOLVER_LEMMAS_H

#include "term/term.h"

// About one atom, such as a quotient or a choice.
term *lemma_defining(terms *t, term *atom);

// About two atoms: equal arguments give equal values.
term *lemma_relating(terms *t, term *a, term *b);

// About what is compared, and an atom that may be a quotient of a part of it.
term *lemma_on_dividend(terms *t, term *form, term *quotient);

enum { MAX_RADICES = 4, MAX_RADIX_LEMMAS = MAX_RADICES * MAX_RADICES };

// About a polynomial, read as a number with a symbolic radix. Returns how many there are.
unsigned lemmas_on_radices(terms *t, term *polynomial, term *lemmas[MAX_RADIX_LEMMAS]);

#endif
