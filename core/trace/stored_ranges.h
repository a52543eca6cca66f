// Objects into which the kernel only ever stores small numbers, such as links or states.
#ifndef SMEM_TRACE_STORED_RANGES_H
#define SMEM_TRACE_STORED_RANGES_H

#include "trace/slice.h"

// One for each object.
stored_range *find_stored_ranges(smem_arena *arena, const slice *f);

#endif
