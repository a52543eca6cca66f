// Asks runs of the kernel about what a proof has left open, and matches their findings with it.
#ifndef SMEM_CHECK_EVIDENCE_H
#define SMEM_CHECK_EVIDENCE_H

#include "check/shapes.h"
#include "witness/rehearsal.h"

// The runs of one launch.
typedef struct {
  const task *task;
  smem_findings *findings;   // of all launches so far
  const smem_launch *launch; // or null
  smem_condition shapes;     // that it can have
} launch_runs;

// Where `shapes` is narrower than the launch's, the runs keep to it.
smem_search search_in(const launch_runs *runs, const smem_condition *shapes, uint32_t tags);

// Whether the tag is of a fault that a proof excludes.
bool is_excluded_by_proof(smem_tag tag);

// A finding that says the worst that the suspect could turn out to be; or null.
const smem_finding *finding_for(const smem_findings *findings, const suspect *s);

// Whether each suspect has its like in `known`. With `is_graded`, one that may be as grave.
bool are_among(const suspects *open, const suspects *known, bool is_graded);

// Searches for a witness of each suspect that has no finding yet. Returns whether the attempt
// failed for a fault that the user has not silenced. With `leads_only` it makes no guesses of its
// own.
bool finds_fault(const launch_runs *runs, const outcome *failed, bool leads_only);

// The same with the inputs that showed those suspects in other instantiations, and no others.
bool repeats_precedent(const launch_runs *runs, const outcome *failed);
// Whether each suspect has a finding, or was left open in another instantiation.
bool explains_all(const launch_runs *runs, const outcome *failed);
// How many other instantiations had such a finding: with a witness, or else with none.
unsigned count_precedents(const task *task, const suspect *s, bool witnessed);

// What a proof under that condition leaves to runs: overruns, unwritten reads, and the faults that
// were silenced. The self-check looks for the faults that were excluded too.
void search_after_proof(const launch_runs *runs, const smem_condition *under,
                        const outcome *proved);

smem_rehearsal *start_rehearsal(const launch_runs *runs, const outcome *failed);

// A condition under which the kernel reads what nobody wrote is not what the author meant.
bool runs_cleanly(const launch_runs *runs, const smem_condition *shapes);

// Bank conflicts if the options ask for them, and pictures unless that is null.
void watch_accesses(const launch_runs *runs, const smem_condition *shapes, smem_pictures *pictures);

#endif
