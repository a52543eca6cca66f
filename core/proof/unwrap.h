// Takes the wrap-around of machine integers out of the offsets in which it cannot happen.
#ifndef SMEM_PROOF_UNWRAP_H
#define SMEM_PROOF_UNWRAP_H

#include "trace/question.h"

// Changes the events of the inquiry's trace.
void unwrap_offsets(inquiry *in);

#endif
