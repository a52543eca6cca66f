// Where a thread certainly has no asynchronous copy in flight, told without counting its groups.
#ifndef SMEM_TRACE_DRAINS_H
#define SMEM_TRACE_DRAINS_H

#include "trace/slice.h"

// Sets `is_drained` of the instructions.
void find_drained(smem_arena *arena, slice *f);

#endif
