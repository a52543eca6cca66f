// Proves one kernel for one scenario. What it cannot prove it hands back as suspects; it never
// calls anything a fault.
#ifndef SMEM_PROOF_PROOF_H
#define SMEM_PROOF_PROOF_H

#include "proof/bounds.h"
#include "proof/ownership.h"

typedef struct {
  smem_arena *arena; // for the result; the trace's terms have their own
  const smem_options *options;
  proof_goal goal;
  effort effort;
} proof_request;

typedef struct {
  balance obligations;
  check_plan plan;
  breaches breaches;
  suspects unfenced_reuse;
  bool assumes_no_overflow; // of a count of rounds
  bool relies_on_types;     // to keep a load from global memory apart from a store
  bool *may_share;          // as for smem_place_objects
  bool rests_on_grid;       // knowing the grid might settle a suspect
  unsigned widest[3];       // the greatest extents of the block that every thread's accesses allow
  byte_count bytes_needed;  // with fewer, each launch fails a check
} proof_result;

// Makes the trace, again whenever an optimistic assumption fails, and settles its obligations. The
// caller has filled in the trace's fields before `thread`, but for `lessons`. Jumps to the terms'
// escape if it runs out of budget.
void prove_scenario(const proof_request *request, trace *tr, const scenario *s,
                    proof_result *result);

#endif
