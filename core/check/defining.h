// Whether the proof gives a meaning to code that Clang leaves undefined.
#ifndef SMEM_CHECK_DEFINING_H
#define SMEM_CHECK_DEFINING_H

#include "trace/slice.h"

bool needs_defining(smem_arena *arena, const slice *sliced);

#endif
