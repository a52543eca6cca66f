// The findings so far, of this search and of earlier ones: which faults they stand for, which they
// explain, and which suspicions are still open.
#ifndef SMEM_WITNESS_KNOWN_FAULTS_H
#define SMEM_WITNESS_KNOWN_FAULTS_H

#include "witness/context.h"

typedef struct known_faults known_faults;

known_faults *witness_new_known_faults(const search_context *cx, smem_findings *findings);

typedef enum {
  UNRECORDED,
  RECORDED,          // a finding at its places, reached by the same calls, is at least as grave
  RECORDED_SILENCED, // and the user has silenced that
  RECORDED_MILDLY,   // but only as same-value or lockstep, and by a search of another launch
} fault_record;

fault_record known_record_of(const known_faults *known, const fault *found);

// Says that this search has tried to make more of a fault that was RECORDED_MILDLY.
void known_review(known_faults *known, const fault *found);

// Whether a printed finding, at least as grave, has the same cause. With `gone_with_cures`, the
// fault is known not to show once the suggested barriers are in place.
bool known_explains(const known_faults *known, const fault *found, bool gone_with_cures);

bool known_silences(const known_faults *known, const smem_finding *finding);

// Folds the milder findings at its places, unless it is silenced or folded itself. `cured` says
// that later runs include its barrier. Returns whether it is printed.
bool known_add(known_faults *known, const fault *found, smem_finding finding, bool cured);

size_t known_count(const known_faults *known);
// Those of this search that are neither silenced nor folded.
unsigned known_printed(const known_faults *known);
// Whether a printed finding of any search tells why the proof fails.
bool known_has_answer(const known_faults *known);

bool known_is_open(const known_faults *known, size_t suspicion);
// Whether the recipe has shown, in another instantiation, what is still sought here.
bool known_awaits(const known_faults *known, const struct smem_recipe *recipe);
// Suspicions at the same places count once. One that names no pair counts as several.
size_t known_open_count(const known_faults *known);
// For each instruction: whether an open suspicion names it.
const bool *known_suspected(const known_faults *known);

#endif
