// Words what the proof left open, and turns all findings into a verdict.
#ifndef SMEM_CHECK_VERDICT_H
#define SMEM_CHECK_VERDICT_H

#include "check/strategy.h"
#include "report/result.h"

// Adds the findings for suspects, conditions that nothing enforces and checks that are not allowed.
void report_open_questions(const task *task, const smem_proofs *proofs, smem_findings *findings);

void report_refusal(const task *task, const char *why, smem_findings *findings);

// The facts that the proofs used, in words; null if there are none.
const char *describe_facts(const task *task, const smem_proofs *proofs);

// Moves the task's findings into the result, with their severity, and once each.
void file_findings(const task *task, const smem_findings *findings, smem_result *result);

// Sets the verdict from the findings, and adds the remark.
void pronounce(smem_arena *arena, const smem_kernel *kernel, const smem_options *options,
               smem_result *result);

#endif
