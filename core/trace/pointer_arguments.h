// Which pointer arguments a kernel only follows, so that their own value decides nothing.
#ifndef SMEM_TRACE_POINTER_ARGUMENTS_H
#define SMEM_TRACE_POINTER_ARGUMENTS_H

#include "trace/slice.h"

// For each parameter: whether it is a pointer whose bits reach anything that matters, other than an
// address, a test for null or for alignment, or its distance from a pointer into the same buffer.
bool *find_inspected_pointers(smem_arena *arena, const slice *sliced);

#endif
