// OWES_LAST_USE, and which objects may share their bytes.
#ifndef SMEM_PROOF_LIFETIMES_H
#define SMEM_PROOF_LIFETIMES_H

#include "proof/obligations.h"

void prove_lifetimes(inquiry *in, const pipeline *signals, ledger *l);

// As for smem_place_objects, in `arena`. It is right only for a trace whose suspects are all
// accepted.
bool *find_disjoint_lives(smem_arena *arena, inquiry *in, barrier_index *index,
                          const suspects *accepted);

#endif
