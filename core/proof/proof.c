#include "proof/proof.h"

#include "order/agreement.h"
#include "order/pairing.h"
#include "proof/convergence.h"
#include "proof/lifetimes.h"
#include "proof/races.h"
#include "proof/signals.h"
#include "proof/trusted_loads.h"
#include "proof/unwrap.h"

// A condition on the block may contradict the kernel's assertions, and would then prove anything.
static bool facts_contradict(inquiry *in) {
  const trace *tr = in->tr;
  inquiry_start(in, in->tr);
  const fact *f = tr->events.count ? tr->events.items[tr->events.count - 1].facts : NULL;
  for (; f; f = f->previous)
    if (f->guard == in->t->truth && !(f->holds->uses & (USES_COUNTER | USES_GUESS)))
      inquiry_given(in, f->holds);
  return inquiry_refuted(in, EFFORT_QUICK, NULL);
}

// Null if the trace does not stand. Each such trace adds a lesson, of which there are only so many.
static barrier_index *make_trace(const proof_request *request, proof_goal goal, inquiry *in,
                                 const scenario *s, proof_result *result) {
  trace *tr = in->tr;
  trace_start(tr, s);
  trace_kernel(tr);
  tr->infeasible |= (s->is_guessed || tr->exact_facts) && facts_contradict(in);
  unwrap_offsets(in);
  if (tr->slice->trusts_collectives && !tr->lessons->collectives_diverge &&
      !lanes_meet(in, EVENT_COLLECTIVE)) {
    tr->lessons->collectives_diverge = true;
    return NULL;
  }
  inquiry thorough = {.tr = tr, .t = tr->t, .effort = request->effort};
  if ((goal.lists_all || tr->may_race) && !pair_barriers(&thorough)) return NULL;
  barrier_index *index = index_barriers(in);
  distrust found = distrust_contested_loads(in, index);
  result->rests_on_grid |= found.other_blocks;
  result->relies_on_types = found.relies_on_types;
  return found.any ? NULL : index;
}

// An address that this trace loses may be one that the pipeline has followed, and found in no race.
static void prove_absence(inquiry *in, const pipeline *signals, ledger *l) {
  for (size_t i = 0; i < in->tr->events.count && !may_stop(l); i++) {
    const event *e = &in->tr->events.items[i];
    if (!owes(l, e, OWES_ABSENCE)) continue;
    if (is_complete(signals) && !signals->is_lost[e->inst] && !is_in_open_pair(signals, e->inst)) {
      discharge(l, e, OWES_ABSENCE, RULE_HANDED_OVER);
      continue;
    }
    in->example.count = 0;
    inquiry_start(in, in->tr);
    inquiry_happens(in, e, NULL);
    if (inquiry_refuted(in, EFFORT_NORMAL, NULL)) {
      discharge(l, e, OWES_ABSENCE, RULE_NEVER_HAPPENS);
      continue;
    }
    suspect s = describe_suspect(in, SMEM_TAG_UNPROVEN, e, NULL);
    leave_open(l, e, OWES_ABSENCE, &s);
  }
}

// Returns whether the trace stands. `signals` is null for a kernel that has none.
static bool settle(const proof_request *request, proof_goal goal, inquiry *in, barrier_index *index,
                   const pipeline *signals, proof_result *result) {
  in->effort = request->effort;
  in->tr->solver->is_lost_cause = false;
  ledger *l = ledger_open(request->arena, in, request->options, goal, &result->obligations);
  if (goal.orders) {
    prove_absence(in, signals, l);
    prove_convergence(in, index, signals, l);
    if (signals && !may_stop(l)) prove_signals(in, signals, l);
    if (!prove_no_races(in, index, signals, l, goal) ||
        (signals && goal.lists_all &&
         distrust_posts(in->tr, signals, &result->obligations.suspects)))
      return false;
    prove_lifetimes(in, signals, l);
  }
  if (goal.bounds && !may_stop(l)) plan_checks(request->arena, in, signals, l, &result->plan);
  ledger_close(l);
  return true;
}

void prove_scenario(const proof_request *request, trace *tr, const scenario *s,
                    proof_result *result) {
  tr->lessons = new_lessons(tr->t->arena, tr->kernel);
  inquiry in = {.tr = tr, .t = tr->t};
  proof_goal goal = request->goal;
  const balance *left = &result->obligations;
  const bool has_signals = tr->slice->has_split_barriers && (goal.orders || goal.bounds);
  const pipeline *signals = NULL;
  barrier_index *index = NULL;
  for (;;) {
    while (!index) index = make_trace(request, goal, &in, s, result);
    if (has_signals && (!signals || signals->is_partial))
      signals = follow_pipeline(tr, s, goal.lists_all || !goal.orders);
    if (!settle(request, goal, &in, index, signals, result)) {
      index = NULL;
      signals = NULL;
      continue;
    }
    if (goal.lists_all || !left->suspects.count || left->unsilenced) break;
    // A first suspect may stand for accesses of several lines, of which a comment covers only one.
    goal.lists_all = true;
    index = NULL;
  }
  for (size_t i = 0; i < left->suspects.count; i++)
    result->rests_on_grid |= left->suspects.items[i].rests_on_grid;
  if (signals) result->unfenced_reuse = find_unfenced_reuse(request->arena, &in, signals);
  result->assumes_no_overflow = signals && signals->assumes_no_overflow;
  for (int axis = 0; axis < 3; axis++) result->widest[axis] = widest_block_in_bounds(tr, axis);
  if (goal.bounds) result->bytes_needed = bytes_always_needed(tr);
  if (!goal.orders || !goal.bounds || (left->unsilenced && !goal.lists_all)) return;
  if (!left->unsilenced)
    result->may_share = find_disjoint_lives(request->arena, &in, index, &left->suspects);
  find_growing_claims(request->arena, &in, &result->breaches);
  if (request->options->strict) find_direct_writes(request->arena, tr, &result->breaches);
}
