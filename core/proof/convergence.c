// Threads that have to agree do: on barriers, on the masks of warp barriers, and on values that the
// library needs uniform. A thread may skip a barrier if it then takes no other, and goes on to no
// access that the threads which took it reach too.
#include "proof/convergence.h"

#include "order/agreement.h"

static term *same_tile(const inquiry *in, const smem_inst *inst) {
  if (inst->op != SMEM_OP_UNIFORM || inst->imm == 0) return in->t->truth;
  viewpoint view = other_thread(in->tr);
  term *tile = term_div_by(in->t, in->tr->rank, inst->imm);
  return term_eq(in->t, tile, seen_from(in->tr, &view, tile));
}

static void prove_agreement(inquiry *in, ledger *l, const event *e) {
  if (never_differs(in, e, e->agreed, same_tile(in, &in->tr->kernel->insts[e->inst]))) {
    discharge(l, e, OWES_AGREEMENT, RULE_SAME_FOR_ALL);
    return;
  }
  suspect s = describe_suspect(in, SMEM_TAG_UNIFORM, e, NULL);
  leave_open(l, e, OWES_AGREEMENT, &s);
}

// Nothing need follow a release, so skipping it cannot be told from returning. Every thread that
// took the barrier before it has to make it.
static bool is_released_by_all(inquiry *in, const event *release) {
  if (is_uniform(release->guard)) return true;
  viewpoint view = other_thread(in->tr);
  ask_of_second_thread(in, release, term_not(in->t, seen_from(in->tr, &view, release->guard)));
  for (const event *e = release; e-- > in->tr->events.items;)
    if (e->kind == EVENT_BARRIER && encloses(e->frame, release->frame)) {
      inquiry_given(in, term_if(in->t, e->guard, seen_from(in->tr, &view, e->guard)));
      break;
    }
  return inquiry_excluded(in);
}

static bool is_proposed(const inquiry *in, const event *e) {
  return in->tr->kernel->insts[e->inst].flags & SMEM_PROPOSED;
}

// No barrier is proposed for code that threads skip, unless those skip the kernel's own ones too.
static bool suits_proposal(inquiry *in, const event *e, term *among) {
  if (!is_proposed(in, e) || is_uniform(e->guard)) return true;
  viewpoint view = other_thread(in->tr);
  term *skips = term_not(in->t, seen_from(in->tr, &view, e->guard));
  ask_of_second_thread(in, e, term_and(in->t, among, skips));
  for (size_t i = 0; i < in->tr->events.count; i++) {
    const event *own = &in->tr->events.items[i];
    if ((own->kind == EVENT_BARRIER || own->kind == e->kind) && !is_proposed(in, own) &&
        encloses(own->frame, e->frame))
      inquiry_given(in, term_if(in->t, own->guard, seen_from(in->tr, &view, own->guard)));
  }
  return inquiry_excluded(in);
}

static void prove_taken_together(inquiry *in, barrier_index *index, ledger *l, const event *e) {
  bool in_warp = e->kind == EVENT_WARP_BARRIER, releases = e->kind == EVENT_RELEASE;
  // A mask that comes from a vote is meant to name just the lanes that are there. And from Volta
  // on, lanes may meet at different instructions; no warp barrier is then relied on.
  if (in_warp && (e->mask->uses & USES_GUESS || !warp_barriers_meet(index))) {
    discharge(l, e, OWES_CONVERGENCE, RULE_NO_FIXED_LANES);
    return;
  }
  term *among = in_warp ? is_named_by(in, e) : in->t->truth;
  const event *reached = stray_thread_reaches(in, e, among, EVENT_BARRIER);
  if (!reached && (!releases || is_released_by_all(in, e)) && suits_proposal(in, e, among)) {
    discharge(l, e, OWES_CONVERGENCE, RULE_TAKEN_TOGETHER);
    return;
  }
  suspect s = describe_suspect(in, releases ? SMEM_TAG_UNIFORM : SMEM_TAG_DIVERGENCE, e, reached);
  leave_open(l, e, OWES_CONVERGENCE, &s);
}

void prove_convergence(inquiry *in, barrier_index *index, const pipeline *signals, ledger *l) {
  for (size_t i = 0; i < in->tr->events.count && !may_stop(l); i++) {
    const event *e = &in->tr->events.items[i];
    if (owes(l, e, OWES_AGREEMENT)) prove_agreement(in, l, e);
    if (owes(l, e, OWES_CONVERGENCE) && is_complete(signals) && !signals->lacks_threads[e->inst])
      discharge(l, e, OWES_CONVERGENCE, RULE_TAKEN_TOGETHER);
    if (owes(l, e, OWES_CONVERGENCE)) prove_taken_together(in, index, l, e);
  }
}
