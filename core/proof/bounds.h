// OWES_BOUNDS and OWES_CONDITION.
#ifndef SMEM_PROOF_BOUNDS_H
#define SMEM_PROOF_BOUNDS_H

#include "proof/obligations.h"
#include "proof/runtime_check.h"

typedef SMEM_LIST(smem_runtime_check) runtime_checks;

typedef struct {
  runtime_checks checks;
  bool loses_pointer; // an access cannot be checked, because its object is not known
} check_plan;

// Adds to the plan, in `arena`.
void plan_checks(smem_arena *arena, inquiry *in, const pipeline *signals, ledger *l,
                 check_plan *plan);

// The greatest extent of the block, and the fewest dynamic bytes, that the accesses which every
// thread makes allow.
unsigned widest_block_in_bounds(const trace *tr, int axis);
byte_count bytes_always_needed(const trace *tr);

#endif
