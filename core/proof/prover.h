// The state of one attempt at a proof, shared by the files that each prove one property of a trace.
#ifndef SMEM_PROOF_PROVER_H
#define SMEM_PROOF_PROVER_H

#include "proof/attempt.h"
#include "trace/question.h"

typedef struct {
  const task *task;
  const method *method;
  outcome *outcome;
  trace *tr;
  terms *t;
  inquiry in;
  model example; // of the latest question that was not refuted
  SMEM_LIST(struct ticket) tickets;
  SMEM_LIST(struct ballot_rank) ranks;
  struct split *split; // the split barriers, if there are any and they are understood
  size_t *next_sync;   // for each event, the first barrier of any kind from there on
  enum { WARP_BARRIERS_UNTESTED, WARP_BARRIERS_MEET, WARP_BARRIERS_STRAY } warp_barriers;
} prover;

// A way for one event to come before another: in the same iteration of every loop around both whose
// order matters, or, for the loop `split`, in the next iteration or a later one.
typedef struct {
  const event *first, *second;
  const frame *split;
  bool is_far;
} ordering;

// order.c
void index_barriers(prover *p);
const frame *shared_frame(const event *a, const event *b);
// Goes through the orderings of `o->first` before `o->second`, starting from a zeroed rest.
bool first_ordering(ordering *o);
bool next_ordering(ordering *o);
// The second event's viewpoint: its iterations, in the other thread or in the same.
viewpoint second_view(const prover *p, const ordering *o, bool other);
// That the loop can have an iteration of that number.
term *is_iteration(terms *t, const frame *f, term *iteration);
// Starts a question in which both events happen.
void both_happen(prover *p, const ordering *o, const viewpoint *view);
// The same for two threads that no barrier orders. False if one certainly does.
bool happen_unordered(prover *p, const ordering *o, viewpoint *view, bool block_barriers_only);
// The first barrier after the event that certainly orders it before all that follows.
size_t horizon_of(const prover *p, const event *e);
// The same for the lanes of its warp, if that comes sooner.
size_t warp_horizon_of(prover *p, const event *e, size_t horizon);
term *mask_names(const prover *p, term *mask, term *rank);

// attempt.c
bool refuted(prover *p);
bool may_stop(const prover *p);
// For the latest question, which could not be refuted.
suspect describe_suspect(prover *p, smem_tag tag, const event *e, const event *other);
void add_suspect(prover *p, suspect s);

// races.c
void prove_no_races(prover *p);
// Withdraws the trust in loads that a write may run beside. Returns whether there were any.
bool distrust_contested_loads(prover *p);

// unwrap.c
void unwrap_offsets(prover *p);

// tickets.c
void find_tickets(prover *p);
// Adds what is known of the slots that the accesses use.
void tell_of_tickets(prover *p, const event *first, const event *second, const viewpoint *view);

// ranks.c
// Whether a thread of the warp is in the mask, if that is the result of a ballot; else null.
term *ballot_bit(const prover *p, term *mask, term *rank);
void find_ranks(prover *p);
void tell_of_ranks(prover *p, const event *first, const event *second, const viewpoint *view);

// convergence.c
void prove_convergence(prover *p);
bool lanes_meet(prover *p, event_kind kind);
bool warp_barriers_meet(prover *p);

// Whether the lanes of a warp make the event together, with one value.
bool warp_agrees_on(prover *p, const event *e);

// phases.c
void prove_split_barriers(prover *p);

// handover.c
// Whether the latest question is refuted if no split barrier orders its two accesses.
bool is_handed_over(prover *p, const event *first, const event *second, const viewpoint *view);

// lifetimes.c
void prove_lifetimes(prover *p);

// bounds.c
void plan_checks(prover *p);
unsigned widest_block_in_bounds(const trace *tr);

// entry.c
smem_expression entry_condition(smem_arena *arena, const trace *tr);

static inline size_t index_of(const prover *p, const event *e) {
  return (size_t)(e - p->tr->events.items);
}

#endif
