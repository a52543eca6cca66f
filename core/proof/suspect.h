// A fault that the proof could not exclude. Only a run can show it to be real.
#ifndef SMEM_PROOF_SUSPECT_H
#define SMEM_PROOF_SUSPECT_H

#include "ir/hint.h"
#include "order/gaps.h"
#include "pipeline/pipeline.h"

// What is left of an event once its trace is gone.
typedef struct {
  smem_id inst; // SMEM_NONE if there is no such party
  const smem_place *place;
  event_kind kind;
  bool writes, atomic;
  smem_queue queue;
  const char *unmodelled; // what it is, for EVENT_UNMODELLED
} party;

typedef struct {
  smem_tag tag; // of the fault; SMEM_TAG_UNPROVEN for what is not modelled
  smem_id object;
  party at, other;
  hitch hitch;
  bool is_in_pipeline;
  const char *guess; // an approximation that the question rests on, or null
  const smem_place *guess_place;
  bool rests_on_exchange;          // on a value that is loaded or shuffled
  bool warp_barriers_stray;        // so they were left out of the question
  const smem_place *stray_barrier; // after which the barriers between the two are unpaired, or null
  smem_id argument;                // a parameter that the question depends on, or SMEM_NONE
  bool rests_on_grid;              // it depends on the block's index or the grid's size
  bool same_value, same_warp;      // a race could only be of that milder kind
  bool silenced;
  smem_hints lead;
} suspect;

typedef SMEM_LIST(suspect) suspects;

// `other` may be null.
suspect describe_suspect(const inquiry *in, smem_tag tag, const event *e, const event *other);
// Adds the values of the solver's latest example.
void take_lead(smem_arena *arena, const inquiry *in, smem_hints *lead);

// Otherwise `other` is only the first of the places that a thread which skips `at` may go on to.
static inline bool is_about_pair(const suspect *s) {
  return s->tag == SMEM_TAG_RACE || s->tag == SMEM_TAG_RELEASED || s->tag == SMEM_TAG_PROXY ||
         s->tag == SMEM_TAG_PROXY_REUSE;
}

#endif
