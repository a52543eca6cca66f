// An access at a constant distance from one of several claims or objects can be outside them all.
// Its fault then rests neither on which was chosen nor on where a claim starts.
#ifndef SMEM_RUN_CERTAIN_OVERRUNS_H
#define SMEM_RUN_CERTAIN_OVERRUNS_H

#include "ir/kernel.h"

// With `of_claim` it is outside each claim that it may go through, else outside each object.
bool run_always_overruns(const smem_kernel *kernel, smem_id access, uint64_t bytes, bool of_claim);

#endif
