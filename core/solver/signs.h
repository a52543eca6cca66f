// Shows that a polynomial is not negative, one digit at a time.
#ifndef SMEM_SOLVER_SIGNS_H
#define SMEM_SOLVER_SIGNS_H

#include "solver/solver.h"

enum { MAX_READINGS = 6 };
enum {
  THREADS = USES_THREAD | USES_OTHER_THREAD,
  VARYING = THREADS | USES_COUNTER | USES_GUESS, // all else is made of sizes
};

// A polynomial is `weight * digit + rest`, as an index is `pitch * row + column`.
typedef struct {
  term *weight, *digit, *rest;
} reading;

// Some ways to read it so, with the heaviest weight first. They are only guesses at what helps.
unsigned readings_of(terms *t, term *polynomial, reading found[MAX_READINGS]);

typedef struct {
  solver *s;
  term_list facts;  // shallow ones, which are walked as trees
  int64_t gives_up; // when no more than this is left of the budget
} premises;

bool is_never_negative(const premises *given, term *polynomial);

// A search of cases, with the facts that are nearest to the goals.
bool premises_exclude(const premises *given, const term_list *goals);

#endif
