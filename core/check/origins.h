// Says how a run-time check finds the object of an address that may be in one of several.
#ifndef SMEM_CHECK_ORIGINS_H
#define SMEM_CHECK_ORIGINS_H

#include "check/check.h"

#ifdef __cplusplus
extern "C" {
#endif

// The address went through memory or through something unknown.
#define SMEM_ORIGIN_LOST (SMEM_NONE - 1)

// For each instruction, where the shared address that it is made from comes from: an
// SMEM_OP_OBJECT, a phi or select whose operands' origins are not lost, SMEM_NONE if it is made
// from none, or SMEM_ORIGIN_LOST. Null if memory is exhausted.
const smem_id *smem_trace_origins(smem_arena *arena, const smem_kernel *kernel);

// Whether the object's bounds are enforced: it is annotated, or one buffer with one that is.
bool smem_is_enforced(const smem_kernel *kernel, smem_id object);

// Makes the result unproven if one of its checks cannot be written because an origin is lost.
// Returns whether there is such a check.
bool smem_report_lost_origins(smem_arena *arena, const smem_kernel *kernel,
                              const smem_options *options, smem_result *result);

#ifdef __cplusplus
}
#endif

#endif
