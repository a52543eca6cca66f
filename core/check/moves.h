// Finds the accesses that a compiler is known to move across a barrier, in code that the plugin
// cannot pin, and only where another thread's access then changes the result.
#ifndef SMEM_CHECK_MOVES_H
#define SMEM_CHECK_MOVES_H

#include "base/finding.h"
#include "trace/trace.h"

// Whether the kernel leaves a compiler any such freedom, which is rare.
bool smem_allows_moves(const smem_addresses *all);

// Adds an smem-restrict finding for each one on a checked object. nvcc 13 makes fewer than
// Clang 22.
void smem_report_moves(smem_arena *arena, trace *tr, bool nvcc_only, smem_findings *findings);

#endif
