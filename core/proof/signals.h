// Settles what pipeline/ has found for a kernel that has more than block and warp barriers.
#ifndef SMEM_PROOF_SIGNALS_H
#define SMEM_PROOF_SIGNALS_H

#include "proof/obligations.h"

// Afterwards only accesses that are plain, and in an open pair, still owe OWES_NO_RACE.
void prove_signals(inquiry *in, const pipeline *p, ledger *l);

// What a proof allows, but a run should warn of.
suspects find_unfenced_reuse(smem_arena *arena, inquiry *in, const pipeline *p);

// Whether a load that has steered the pipeline takes part in a suspected race, and so has to be
// followed again without its value.
bool distrust_posts(const trace *tr, const pipeline *p, const suspects *open);

#endif
