// Decides which of a run's faults become findings: those that are definite, asked for, new and
// confirmed by further runs. It keeps the barriers that it has suggested, and what it has
// dismissed.
#ifndef SMEM_WITNESS_JUDGE_H
#define SMEM_WITNESS_JUDGE_H

#include "witness/known_faults.h"

typedef struct judge judge;

judge *witness_new_judge(const search_context *cx, known_faults *known);

typedef struct {
  uint64_t give_up;    // past this count of steps, no runs are made for what would not be printed
  bool accepts_checks; // a fault counts although a run-time check fails in the same run
  const struct smem_recipe *followed; // or null; with one, only a fault with a precedent counts
} judging;

// Adds what the run shows to the known faults. True if that changed the program, so that the inputs
// are worth another run. `run` is no longer valid afterwards.
bool judge_run(judge *j, const run_result *run, const choice *inputs, judging how);

// Runs include the barriers that were suggested, so that a second race has a second cause. While
// they are left out, the caller gives only inputs that were judged with them.
bool judge_has_cures(const judge *j);
void judge_include_cures(judge *j, bool include);

#endif
