// Turns what is left of a kernel's obligations, and its findings, into a verdict.
#ifndef SMEM_CHECK_VERDICT_H
#define SMEM_CHECK_VERDICT_H

#include "check/attempt.h"
#include "report/result.h"

// Moves the task's findings into the result, with their severity, and once each. Of many, it
// folds some.
void file_findings(const task *task, const smem_findings *findings, smem_result *result);

// Sets the verdict, and adds the remark. Only a kernel without open obligations is proved; the
// findings have to say why another is not.
void pronounce(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
               size_t open_obligations, smem_result *result);

#endif
