// Simple conditions on one argument, for kernels whose launches do not settle it.
#ifndef SMEM_CHECK_REQUIREMENTS_H
#define SMEM_CHECK_REQUIREMENTS_H

#include "check/attempt.h"
#include "witness/rehearsal.h"

typedef SMEM_LIST(smem_requirement) requirements;

// On the arguments whose real values are not known, the weakest first. `launch` may be null.
requirements requirement_candidates(const task *task, const smem_launch *launch,
                                    const smem_rehearsal *runs);

#endif
