// What the proof leaves to be tested while the kernel runs.
#ifndef SMEM_PROOF_RUNTIME_CHECK_H
#define SMEM_PROOF_RUNTIME_CHECK_H

#include "base/place.h"

// Why a part of a check cannot be written.
typedef enum {
  SMEM_OBSTACLE_NONE,
  SMEM_OBSTACLE_OBJECT, // the address may be in several, and has lost track of which
  SMEM_OBSTACLE_CLAIM,  // likewise
  SMEM_OBSTACLE_IN_STATEMENT,
  SMEM_OBSTACLE_CHOICES, // too many lead to the address
} smem_obstacle;

// A run-time check to put before an instruction.
typedef struct {
  smem_id inst;
  uint32_t operand; // which operand is the address
  // The object that the address is in. SMEM_NONE if that depends on the path: the check then has
  // to follow the pointer's origin, and passes for memory that is not an annotated object.
  smem_id object;
  smem_id named; // an object that says what the check is about, or SMEM_NONE
  bool
      of_condition; // that of an assumption or a mark; or that a claim's count and stride are valid
  bool in_object;   // the access stays inside its object
  bool on_claim;    // the access, or the claim, stays on the claim that its address derives from
  const smem_place *place;

  // Filled in once the checks of all proofs are merged.
  const char *text; // what is checked: "the index into 'table'"
  smem_id holds;    // in the checks' code: all parts that could be written, or SMEM_NONE
  smem_obstacle obstacle;
} smem_runtime_check;

#endif
