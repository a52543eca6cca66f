// Random terms over three variables with few values. Beside each term is the table of what it has
// to be at every point, computed with plain arithmetic.
#ifndef SMEM_TEST_EXPRESSIONS_H
#define SMEM_TEST_EXPRESSIONS_H

#include "solver/point.h"

enum { VARIABLES = 3, MAX_POINTS = 512, MAX_EXPRESSIONS = 64 };

typedef struct {
  term *x;
  wide at[MAX_POINTS];
} expression;

typedef struct {
  unsigned count;
  expression items[MAX_EXPRESSIONS];
} expressions;

typedef struct {
  terms t;
  jmp_buf escape; // of the terms and their arena; taking it ends the test
  uint64_t random;
  unsigned point_count;
  symbol *function;    // or null; the tables know one meaning of it
  expressions numbers; // the variables come first
  expressions formulas;
  point scratch;
} world;

// Runs `test` in a world that the seed chooses. The terms check themselves in every other one.
void in_world(uint64_t seed, void (*test)(world *));

const expression *any_of(world *w, const expressions *all);
// Each applies a random constructor to earlier expressions.
const expression *add_number(world *w);
const expression *add_formula(world *w);

// The values of a term at all points. Each subterm must be in its range.
void tabulate(world *w, term *x, wide *at);
// Substitution may change the value of such a quotient.
bool may_divide_by_zero(world *w, term *x);
// Keeps the points at which the variable is in the range.
void keep_points(world *w, unsigned variable, wide lo, wide hi);

#endif
