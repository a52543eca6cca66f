// A question with values for its unknowns. Evaluating it rests on no rule and no solver, which
// makes it the judge of them all.
#ifndef SMEM_SOLVER_POINT_H
#define SMEM_SOLVER_POINT_H

#include "solver/solver.h"

// It holds the terms' slots, so no tier may run while it is in use.
typedef struct {
  term_list formulas;     // of the question
  term_list nodes;        // all their subterms, each after its arguments
  term_list applications; // those of them that are unknowns with arguments
  SMEM_LIST(wide) values; // by slot
} point;

// Gives each unknown its least value. Reuses the lists of `p`.
void point_start(point *p, smem_arena *arena, const question *q);
// Starts at the values that Z3 found, and fails the arena unless they make the question true.
void point_take_solution(point *p, smem_arena *arena, const question *q, const model *solution);

// Computes the rest from the unknowns. With `as_functions`, an unknown first takes the value of an
// earlier one with the same symbol and equal arguments.
void point_evaluate(point *p, bool as_functions);

// These read the latest evaluation.
bool point_satisfies(const point *p);
// Whether one block can have these extents and threads.
bool point_fits_block(const point *p);
bool point_divides_by_zero(const point *p);
// A term whose value is outside its range, or null.
const term *point_out_of_range(const point *p);

// Changes one unknown so that a false formula, of which there must be one, may come true.
void point_improve(point *p, uint64_t *random);

#endif
