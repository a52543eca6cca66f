// A simple condition on a launch: bounds on its block, and at most one requirement on an argument.
// The proof assumes it, runs keep to it, and the user can state it.
#ifndef SMEM_IR_CONDITION_H
#define SMEM_IR_CONDITION_H

#include "ir/kernel.h"

typedef enum {
  SMEM_ANY_VALUE,
  SMEM_AT_LEAST,
  SMEM_AT_MOST,
  SMEM_EXACTLY,
  SMEM_MULTIPLE_OF,
  SMEM_POWER_OF_TWO, // has no bound
} smem_relation;

// Relates an integer parameter to a bound, which is `factor` times the unit.
typedef struct {
  smem_relation relation;
  smem_id param;
  enum { SMEM_UNIT_ONE, SMEM_UNIT_WIDTH, SMEM_UNIT_PARAM } unit; // the width is blockDim.x
  smem_id other;                                                 // for SMEM_UNIT_PARAM
  unsigned factor;
} smem_requirement;

typedef struct {
  unsigned lo[3], hi[3];          // of the block's extents
  unsigned most_threads;          // of their product, or 0
  bool whole_warps, power_of_two; // blockDim.x is a multiple of 32, or a power of two
  bool square;                    // blockDim.x == blockDim.y
  smem_requirement argument;
} smem_condition;

bool smem_admits_block(const smem_condition *c, const unsigned block[3]);

// Whether each launch that meets `narrow` meets `wide`. False where that is not plain to see.
bool smem_condition_covers(const smem_condition *wide, const smem_condition *narrow);

static inline bool smem_same_condition(const smem_condition *a, const smem_condition *b) {
  return smem_condition_covers(a, b) && smem_condition_covers(b, a);
}

// The value itself if it stands in the relation to the bound, else one near it that does.
int64_t smem_nearest_related(smem_relation relation, int64_t value, int64_t bound);

#endif
