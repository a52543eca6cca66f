// The condition that a kernel tests on entry.
#ifndef SMEM_CHECK_ENTRY_H
#define SMEM_CHECK_ENTRY_H

#include "trace/trace.h"

// What the scenario of a trace that has just been started assumes. Empty if that always holds.
smem_expression entry_condition(smem_arena *arena, const trace *tr);

// The expression that holds if one of the two does.
smem_expression either_expression(smem_arena *arena, smem_expression a, smem_expression b);

#endif
