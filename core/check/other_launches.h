// A check on entry must not trap a safe launch that this file does not show.
#ifndef SMEM_CHECK_OTHER_LAUNCHES_H
#define SMEM_CHECK_OTHER_LAUNCHES_H

#include "check/strategy.h"

// Where there may be such launches, replaces the proofs by ones under the weakest simple
// conditions. Adds a finding where a check that other files would meet still rests on a launch in
// this one.
void admit_other_launches(const task *whole, smem_proofs *proofs, smem_findings *findings);

#endif
