// The findings so far, of this search and of earlier ones: which faults they stand for, which they
// explain, and which suspicions are still open.
#ifndef SMEM_WITNESS_LEDGER_H
#define SMEM_WITNESS_LEDGER_H

#include "witness/context.h"

typedef struct ledger ledger;

ledger *witness_new_ledger(const search_context *cx, smem_findings *findings);

typedef enum {
  UNRECORDED,
  RECORDED,          // a finding at its places, reached by the same calls, is at least as grave
  RECORDED_SILENCED, // and the user has silenced that
  RECORDED_MILDLY,   // but only as same-value or lockstep, and by a search of another launch
} fault_record;

fault_record ledger_record_of(const ledger *book, const fault *found);

// Says that this search has tried to make more of a fault that was RECORDED_MILDLY.
void ledger_review(ledger *book, const fault *found);

// Whether a printed finding, at least as grave, has the same cause. With `gone_with_cures`, the
// fault is known not to show once the suggested barriers are in place.
bool ledger_explains(const ledger *book, const fault *found, bool gone_with_cures);

bool ledger_silences(const ledger *book, const smem_finding *finding);

// Folds the milder findings at its places, unless it is silenced or folded itself. `cured` says
// that later runs include its barrier. Returns whether it is printed.
bool ledger_add(ledger *book, const fault *found, smem_finding finding, bool cured);

size_t ledger_count(const ledger *book);
// Those of this search that are neither silenced nor folded.
unsigned ledger_printed(const ledger *book);
// Whether a printed finding of any search tells why the proof fails.
bool ledger_has_answer(const ledger *book);

bool ledger_is_open(const ledger *book, size_t suspicion);
// Suspicions at the same places count once. One that names no pair counts as several.
size_t ledger_open_count(const ledger *book);
// For each instruction: whether an open suspicion names it.
const bool *ledger_suspected(const ledger *book);

#endif
