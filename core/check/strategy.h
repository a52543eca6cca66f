// Chooses what to try on a kernel: which launch facts and shape conditions to prove it under, when
// to look for a witness instead, and when Z3 is worth starting.
#ifndef SMEM_CHECK_STRATEGY_H
#define SMEM_CHECK_STRATEGY_H

#include "check/shapes.h"
#include "witness/picture.h"

typedef struct smem_proofs {
  SMEM_LIST(proof) all;
  // Each launch, and any that cannot be seen, is an obligation. These are the ones that no proof
  // without a suspect has discharged.
  size_t open_launches;
  bool is_put_off; // the other launches have not been looked at
} smem_proofs;

// Adds the findings that have a witness, and the pictures if asked for.
void prove_kernel(const task *task, smem_proofs *proofs, smem_findings *findings,
                  smem_pictures *pictures);

#endif
