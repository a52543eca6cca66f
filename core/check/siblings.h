// Remembers the findings of a file's kernels, as precedents for other instantiations of the same
// templates. They only steer the effort: each finding still has a run or a failed proof of its own.
#ifndef SMEM_CHECK_SIBLINGS_H
#define SMEM_CHECK_SIBLINGS_H

#include "ir/kernel.h"
#include "report/result.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct smem_siblings smem_siblings;

// Null if there is no memory, which the other functions accept.
smem_siblings *smem_siblings_new(void);
void smem_siblings_free(smem_siblings *all);

// Its precedents are those at places that the kernel has, the latest first; none if memory runs
// out.
smem_experience smem_experience_for(smem_arena *arena, const smem_siblings *all,
                                    const smem_kernel *kernel);
void smem_remember_result(smem_siblings *all, const smem_kernel *kernel, const smem_result *result);

#ifdef __cplusplus
}
#endif

#endif
