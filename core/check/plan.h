// The run-time checks of a kernel: those of all its proofs together, as code and in words.
#ifndef SMEM_CHECK_PLAN_H
#define SMEM_CHECK_PLAN_H

#include "check/strategy.h"
#include "report/result.h"

// The library's own tests, which trap without the plugin too.
bool is_made_by_all_compilers(const smem_inst *inst);

// Fills the result's `entry`, `checks` and `check_code`, as far as the options allow.
void merge_checks(const task *task, const smem_proofs *proofs, smem_result *result);

// "the index into 'table'"
const char *describe_check(smem_arena *arena, const smem_kernel *kernel,
                           const smem_runtime_check *check);

size_t count_obstacles(const smem_result *result);
// A check that is needed and cannot be written leaves the kernel unproven.
void report_obstacles(smem_arena *arena, const smem_result *result, smem_findings *findings);

// A self-check: fails unless the emitted code gets just the checks that the verdict counted.
void compare_plans(smem_arena *arena, const smem_result *counted, const smem_result *emitted);

#endif
