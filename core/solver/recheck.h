// The solver's check of itself: looks for a solution to a question that has been refuted.
#ifndef SMEM_SOLVER_RECHECK_H
#define SMEM_SOLVER_RECHECK_H

#include "solver/solver.h"

typedef struct {
  const char *name;
  bool substitutes; // which may change the value of a division by zero
  bool is_z3;
} tier;

// A solution fails the terms' arena. Nothing else shows: this makes no term, and has its own
// memory, allowance and Z3 context.
void recheck_refutation(solver *s, const question *q, const tier *refuter);
void recheck_close(solver *s);

#endif
