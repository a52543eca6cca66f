// Words what the proofs left open, and what they relied on.
#ifndef SMEM_CHECK_OPEN_QUESTIONS_H
#define SMEM_CHECK_OPEN_QUESTIONS_H

#include "check/strategy.h"

// Adds a finding for each suspect that has none, for conditions that nothing enforces, and for
// checks that are not allowed.
void report_open_questions(const task *task, const smem_proofs *proofs, smem_findings *findings);

// Whether the proof lacks something only for a launch that was made up, as the host gets to none.
bool is_never_launched(const task *task, const proof *p);

// `setting` is what the proofs were made for, although no launch tells it.
void report_guessed_setting(const task *task, const smem_proofs *proofs, const char *setting,
                            smem_findings *findings);
void report_refusal(const task *task, const char *why, smem_findings *findings);

// The facts that the proofs used, in words; null if there are none.
const char *describe_facts(const task *task, const smem_proofs *proofs);

#endif
