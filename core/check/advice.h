// The annotation that turns a kernel's conditional proofs into plain ones.
#ifndef SMEM_CHECK_ADVICE_H
#define SMEM_CHECK_ADVICE_H

#include "check/strategy.h"

// It admits each launch that was seen, and the kernel has been proved under it. Null if there is no
// condition, or no such annotation.
const char *tested_annotation(const task *task, const smem_proofs *proofs);

#endif
