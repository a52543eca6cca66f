// Chooses what to try on a kernel: which launch facts and shape conditions to prove it under, when
// to look for a witness instead, and when Z3 is worth starting.
#ifndef SMEM_CHECK_STRATEGY_H
#define SMEM_CHECK_STRATEGY_H

#include "check/shapes.h"
#include "witness/witness.h"

// A scenario that the kernel is proved for.
typedef struct {
  scenario scenario;
  smem_id launch;        // its number, or SMEM_NONE if the scenario has none
  const char *condition; // on the shape, beyond what the launch says; or null
  outcome outcome;
} proof;

typedef struct smem_proofs {
  SMEM_LIST(proof) proved;
  SMEM_LIST(suspect) suspects; // that no run confirmed
  bool gave_up, refuted;
} smem_proofs;

// Adds the findings that have a witness, and the pictures if asked for.
void prove_kernel(const task *task, smem_proofs *proofs, smem_findings *findings,
                  smem_pictures *pictures);

// For a kernel with nothing to prove: adds the launches that contradict its declared block.
void check_launches(const task *task, smem_findings *findings);

// Every shape that the kernel's attributes allow.
scenario any_launch(const smem_kernel *kernel);

#endif
