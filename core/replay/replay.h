// The self-check of a trace: all that it derived is evaluated on real runs of the kernel.
#ifndef SMEM_REPLAY_REPLAY_H
#define SMEM_REPLAY_REPLAY_H

#include "proof/proof.h"

// Fails, through the terms' arena, if a run within the scenario contradicts the trace, or overruns
// where the proof planned no check. It spends none of the proof's budget.
void replay_trace(const trace *tr, const scenario *s, const proof_goal *goal,
                  const proof_result *proved);

#endif
