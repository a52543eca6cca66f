#include "proof/proof.h"

#include "order/agreement.h"
#include "order/pairing.h"
#include "proof/convergence.h"
#include "proof/lifetimes.h"
#include "proof/races.h"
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
  return found.any ? NULL : index;
}

static void prove_absence(inquiry *in, ledger *l) {
  for (size_t i = 0; i < in->tr->events.count && !may_stop(l); i++) {
    const event *e = &in->tr->events.items[i];
    if (!owes(l, e, OWES_ABSENCE)) continue;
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

// If one split barrier is not understood, none is relied on, so one suspect stands for all.
static split *prove_phases(inquiry *in, barrier_index *index, ledger *l) {
  if (may_stop(l)) return NULL;
  split_outcome found = follow_split_barriers(in, index);
  suspect s = {0};
  if (found.failed) s = describe_suspect(in, SMEM_TAG_UNPROVEN, found.failed, NULL);
  s.split_failure = found.why;
  for (const event *e = in->tr->events.items; e < in->tr->events.items + in->tr->events.count;
       e++) {
    if (!owes(l, e, OWES_PHASE)) continue;
    if (e->guard == in->t->falsity)
      discharge(l, e, OWES_PHASE, RULE_NEVER_HAPPENS);
    else if (found.understood)
      discharge(l, e, OWES_PHASE, RULE_PHASES_COUNTED);
    else
      leave_open(l, e, OWES_PHASE, &s);
  }
  return found.understood;
}

// Returns whether the trace stands.
static bool settle(const proof_request *request, proof_goal goal, inquiry *in, barrier_index *index,
                   proof_result *result) {
  in->effort = request->effort;
  in->tr->solver->is_lost_cause = false;
  ledger *l = ledger_open(request->arena, in, request->options, goal, &result->obligations);
  if (goal.orders) {
    prove_absence(in, l);
    prove_convergence(in, index, l);
    split *understood = prove_phases(in, index, l);
    if (!prove_no_races(in, index, understood, l, goal.lists_all)) return false;
    prove_lifetimes(in, understood, l);
  }
  if (goal.bounds && !may_stop(l)) plan_checks(request->arena, in, l, &result->plan);
  ledger_close(l);
  return true;
}

void prove_scenario(const proof_request *request, trace *tr, const scenario *s,
                    proof_result *result) {
  const smem_kernel *kernel = tr->kernel;
  smem_arena *scratch = tr->t->arena;
  tr->lessons = SMEM_NEW(scratch, lessons, 1);
  *tr->lessons = (lessons){.insts = SMEM_NEW(scratch, scope, kernel->inst_count + 2),
                           .loops = SMEM_NEW(scratch, scope, kernel->loop_count),
                           .racy = SMEM_NEW(scratch, bool, kernel->inst_count),
                           .read_unwritten = SMEM_NEW(scratch, bool, kernel->object_count)};
  inquiry in = {.tr = tr, .t = tr->t};
  proof_goal goal = request->goal;
  const balance *left = &result->obligations;
  barrier_index *index = NULL;
  for (;;) {
    while (!index) index = make_trace(request, goal, &in, s, result);
    if (!settle(request, goal, &in, index, result)) {
      index = NULL;
      continue;
    }
    if (goal.lists_all || !left->suspects.count || left->unsilenced) break;
    // A first suspect may stand for accesses of several lines, of which a comment covers only one.
    goal.lists_all = true;
    index = NULL;
  }
  for (size_t i = 0; i < left->suspects.count; i++)
    result->rests_on_grid |= left->suspects.items[i].rests_on_grid;
  for (int axis = 0; axis < 3; axis++) result->widest[axis] = widest_block_in_bounds(tr, axis);
  if (goal.bounds) result->bytes_needed = bytes_always_needed(tr);
  if (!goal.orders || !goal.bounds || (left->unsilenced && !goal.lists_all)) return;
  if (!left->unsilenced)
    result->may_share = find_disjoint_lives(request->arena, &in, index, &left->suspects);
  find_growing_claims(request->arena, &in, &result->breaches);
  if (request->options->strict) find_direct_writes(request->arena, tr, &result->breaches);
}
