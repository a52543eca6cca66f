// Finds real faults by running one block of the kernel IR on chosen inputs. The proof says where
// it failed; only a run turns that into a definite finding.
#ifndef SMEM_WITNESS_WITNESS_H
#define SMEM_WITNESS_WITNESS_H

#include "base/options.h"
#include "ir/condition.h"
#include "ir/hint.h"
#include "run/observer.h"
#include "witness/picture.h"

typedef struct {
  const smem_kernel *kernel;
  const smem_options *options;
  const bool *checked;          // for each object: whether faults on it are reported
  const smem_launch *launch;    // the runs are possible under this launch; null if there is none
  unsigned block[3];            // the shape to use; 0 where the search may choose
  const smem_condition *within; // or null; with one, a shape that is not fixed counts as guessed
  uint32_t tags;                // bit N asks for findings of smem_tag N
  const uint8_t *doubtful_addresses; // as in ir/alignment.h; SMEM_TAG_MISALIGNED needs them
  const smem_suspicion *suspicions;  // all that the proof left open; their leads are tried first
  size_t suspicion_count;
  const smem_precedents *precedents; // or null; with them, only their inputs are tried
  bool lists_all;                    // the suspicions are all that the proof has left open
  bool is_brief;                     // other instantiations were searched in vain
  bool thorough;                     // the proof failed, so a fault is likely and worth many runs
  bool leads_only;                   // an earlier search has tried the guesses
  bool checks_proof; // what the proof has to exclude is a fault, even where it is not certain
} smem_search;

// Adds a worded finding for each fault at places that `findings` lacks, or has under a milder tag:
// SMEM_TAG_RACE, _SAME_VALUE, _LOCKSTEP, _DIVERGENCE, _BOUNDS, _UNINIT, _RELEASED, _UNIFORM, _MAP,
// _MISALIGNED and _MASK. One is `folded` if a printed finding has the same cause, or a graver tag
// at the same places. A thorough search goes on until each suspicion has a witness or its budget
// ends. `arena` is guarded.
void smem_find_witnesses(smem_arena *arena, const smem_search *search, smem_findings *findings);

// Runs the block once. Adds SMEM_TAG_BANK findings if `search->tags` asks for them, and pictures
// unless `pictures` is null.
void smem_survey(smem_arena *arena, const smem_search *search, smem_findings *findings,
                 smem_pictures *pictures);

// Makes a few varied, ordinary runs that are possible under `search->launch` and `search->block`,
// with every warp in every loop. Of `search` it reads those two and `kernel`.
void smem_observe_runs(smem_arena *arena, const smem_search *search, const smem_observer *observer);

#endif
