// The way into the proof: one kernel in, its verdict and what to change in its code out.
#ifndef SMEM_CHECK_CHECK_H
#define SMEM_CHECK_CHECK_H

#include "base/options.h"
#include "report/result.h"

#ifdef __cplusplus
extern "C" {
#endif

// The result lives in `arena`. Exhausting a budget or memory gives SMEM_VERDICT_UNPROVEN.
// `past` may be null.
void smem_check_kernel(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
                       const smem_experience *past, smem_result *result);

// Finds the run-time checks for `emitted`, the kernel as Clang generates it at the user's
// optimisation level, whose instructions differ from those that `verdict` names. It relies on
// the same entry condition. Fills `checks`, `check_code` and `entry`. Returns why that failed, or
// null.
const char *smem_plan_checks(smem_arena *arena, const smem_kernel *emitted,
                             const smem_options *options, const smem_result *verdict,
                             smem_result *result);

#ifdef __cplusplus
}
#endif

#endif
