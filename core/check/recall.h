// Takes a kernel's result from the cache where it can, for a compile that generates no code.
#ifndef SMEM_CHECK_RECALL_H
#define SMEM_CHECK_RECALL_H

#include "base/options.h"
#include "check/siblings.h"

#ifdef __cplusplus
extern "C" {
#endif

// As smem_check_kernel. A result that is `recalled` has all that diagnostics and the report need,
// with today's lines, and nothing to change the code by.
void smem_recall_or_check(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                          smem_siblings *siblings, smem_result *result);

#ifdef __cplusplus
}
#endif

#endif
