// What `allow=` and NOLINT comments silence.
#ifndef SMEM_PROOF_SILENCE_H
#define SMEM_PROOF_SILENCE_H

#include "proof/attempt.h"

bool finding_is_silenced(const smem_options *options, const smem_finding *finding);

// Whether the user has silenced whatever finding the suspect could turn out to be.
bool suspect_is_silenced(const smem_options *options, const suspect *s);

#endif
