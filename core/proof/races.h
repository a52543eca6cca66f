// OWES_NO_RACE.
#ifndef SMEM_PROOF_RACES_H
#define SMEM_PROOF_RACES_H

#include "proof/obligations.h"

// `signals` is null for a kernel that has none. Where the goal lists all, each suspect stands
// for its own two lines alone. Returns whether the trace stands; if not, it has a lesson more.
bool prove_no_races(inquiry *in, barrier_index *index, const pipeline *signals, ledger *l,
                    proof_goal goal);

#endif
