// What `allow=` and NOLINT comments silence.
#ifndef SMEM_BASE_SILENCE_H
#define SMEM_BASE_SILENCE_H

#include "base/options.h"

bool smem_is_silenced(const smem_options *options, const smem_finding *finding);

// Whether the tag is silenced at the place, which may be null, or at a call that leads to it.
bool smem_calls_silence(const smem_options *options, const smem_place *place, smem_tag tag);

#endif
