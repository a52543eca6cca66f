// What has been tried and proved of a kernel's launches so far, and the steps that all parts of the
// strategy take.
#ifndef SMEM_CHECK_PROGRESS_H
#define SMEM_CHECK_PROGRESS_H

#include "check/evidence.h"
#include "check/strategy.h"

typedef struct {
  const task *task;
  smem_proofs *proofs;
  launch_runs runs;  // of the launch in hand
  unsigned searches; // after a failure, so far
  unsigned widened;
  smem_condition too_little; // the latest shapes that gave no proof by themselves
} strategy;

scenario with_launch(const strategy *s, smem_condition given, bool uses_arguments);
// What is not searched for stays unproven.
bool shows_fault(strategy *s, const outcome *failed, bool leads_only);
void keep_proof(const strategy *s, proof p);
// Only a race that may be one of equal values needs the values.
bool tries_exhaustively(const strategy *s, scenario under, const method *how, proof *result);

#endif
