// Threads that have to agree do: on barriers, on the masks of warp barriers, and on values that the
// library needs uniform. A thread may skip a barrier if it then takes no other, and goes on to no
// access that the threads which took it reach too.
#include "proof/prover.h"

static bool is_shared_access(const event *x, const event *y) {
  return x->kind != EVENT_WARP_BARRIER && x->kind != EVENT_COLLECTIVE && y->kind == EVENT_ACCESS;
}

// Whether the second thread, having skipped x, certainly does not get to y.
static bool never_goes_on(prover *p, const event *x, term *skips, const event *y) {
  ordering o = {.first = x, .second = y};
  bool more = x == y ? next_ordering(&o) : first_ordering(&o);
  for (; more; more = next_ordering(&o)) {
    viewpoint view = second_view(p, &o, true), taker = {0};
    both_happen(p, &o, &view);
    inquiry_goal(&p->in, skips);
    for (const frame *f = y->frame; f; f = f->parent)
      view_iteration(&taker, f, term_variable(p->t, 0, f->counter->hi, USES_COUNTER));
    if (is_shared_access(x, y)) inquiry_given(&p->in, seen_from(p->tr, &taker, y->guard));
    if (y->kind == EVENT_WARP_BARRIER || y->kind == EVENT_COLLECTIVE)
      inquiry_given(&p->in, mask_names(p, seen_from(p->tr, &view, y->value), p->tr->rank));
    if (!refuted(p)) return false;
  }
  return true;
}

// A second thread exists, in the same iteration. It need not get as far as the event.
static void ask_of_second_thread(prover *p, const event *e, term *goal) {
  viewpoint view = other_thread(p->tr);
  inquiry_start(&p->in, p->tr);
  inquiry_goal(&p->in, goal);
  inquiry_happens(&p->in, e, NULL);
  inquiry_happens(&p->in, &(event){.guard = p->t->truth, .facts = e->facts}, &view);
}

// An event of that kind, or a shared access, that a thread which skips x may go on to; or null.
// `among` says which threads have to take x together.
static const event *stray_thread_reaches(prover *p, const event *x, term *among, event_kind kind) {
  if (is_uniform(x->guard)) return NULL;
  viewpoint view = other_thread(p->tr);
  term *skips = term_and(p->t, among, term_not(p->t, seen_from(p->tr, &view, x->guard)));
  ask_of_second_thread(p, x, skips);
  if (inquiry_refuted(&p->in, EFFORT_NORMAL, NULL)) return NULL;
  const frame *outermost = x->frame;
  while (outermost && outermost->parent) outermost = outermost->parent;
  const event *last = NULL;
  for (size_t i = outermost ? outermost->first : index_of(p, x); i < p->tr->events.count; i++) {
    const event *y = &p->tr->events.items[i];
    terms_spend(p->t, 1);
    bool is_repeat = last && last->guard == y->guard && last->frame == y->frame &&
                     last->kind == y->kind && last->value == y->value && (last > x) == (y > x);
    // Outside loops, an event under the same guard is skipped with x.
    if (!(y->kind == kind || is_shared_access(x, y)) || is_repeat ||
        (!x->frame && term_implies(y->guard, x->guard)))
      continue;
    if (!never_goes_on(p, x, skips, y)) return y;
    last = y;
  }
  return NULL;
}

static bool never_differs(prover *p, const event *e, term *among) {
  if (is_uniform(e->value)) return true;
  viewpoint view = other_thread(p->tr);
  term *differs = term_ne(p->t, e->value, seen_from(p->tr, &view, e->value));
  ask_of_second_thread(p, e, term_and(p->t, among, differs));
  inquiry_given(&p->in, seen_from(p->tr, &view, e->guard));
  return refuted(p);
}

static term *is_named_by(const prover *p, const event *x) {
  viewpoint view = other_thread(p->tr);
  return term_and(p->t, same_warp(p->tr),
                  mask_names(p, x->value, seen_from(p->tr, &view, p->tr->rank)));
}

// From Volta on, lanes can meet at different instructions. They cannot here if each lane that a
// mask names comes to the same one with the same mask, or to no later one that names the first.
bool lanes_meet(prover *p, event_kind kind) {
  const event *last = NULL;
  for (size_t i = 0; i < p->tr->events.count; i++) {
    const event *x = &p->tr->events.items[i];
    if (x->kind != kind ||
        (last && last->guard == x->guard && last->value == x->value && last->frame == x->frame))
      continue;
    last = x;
    term *named = is_named_by(p, x);
    if (!never_differs(p, x, named) || stray_thread_reaches(p, x, named, kind)) return false;
  }
  return true;
}

bool warp_barriers_meet(prover *p) {
  if (p->warp_barriers == WARP_BARRIERS_UNTESTED)
    p->warp_barriers = lanes_meet(p, EVENT_WARP_BARRIER) ? WARP_BARRIERS_MEET : WARP_BARRIERS_STRAY;
  return p->warp_barriers == WARP_BARRIERS_MEET;
}

bool warp_agrees_on(prover *p, const event *e) {
  viewpoint view = other_thread(p->tr);
  term *skips = term_not(p->t, seen_from(p->tr, &view, e->guard));
  ask_of_second_thread(p, e, term_and(p->t, same_warp(p->tr), skips));
  return refuted(p) && never_differs(p, e, same_warp(p->tr));
}

// A mask that comes from a vote is meant to name just the lanes that are there.
static term *must_take_together(prover *p, const event *e) {
  if (e->kind == EVENT_BARRIER || e->kind == EVENT_RELEASE) return p->t->truth;
  bool is_known = e->kind == EVENT_WARP_BARRIER && !(e->value->uses & USES_GUESS);
  return is_known && warp_barriers_meet(p) ? is_named_by(p, e) : NULL;
}

static term *same_tile(const prover *p, const smem_inst *inst) {
  if (inst->op != SMEM_OP_UNIFORM || inst->imm == 0) return p->t->truth;
  viewpoint view = other_thread(p->tr);
  term *tile = term_div_by(p->t, p->tr->rank, inst->imm);
  return term_eq(p->t, tile, seen_from(p->tr, &view, tile));
}

void prove_convergence(prover *p) {
  for (size_t i = 0; i < p->tr->events.count && !may_stop(p); i++) {
    const event *e = &p->tr->events.items[i];
    if (e->kind == EVENT_UNIFORM &&
        !never_differs(p, e, same_tile(p, &p->tr->kernel->insts[e->inst])))
      add_suspect(p, describe_suspect(p, SMEM_TAG_UNIFORM, e, NULL));
    term *among = must_take_together(p, e);
    const event *reached = among ? stray_thread_reaches(p, e, among, EVENT_BARRIER) : NULL;
    smem_tag tag = e->kind == EVENT_RELEASE ? SMEM_TAG_UNIFORM : SMEM_TAG_DIVERGENCE;
    if (reached) add_suspect(p, describe_suspect(p, tag, e, reached));
  }
}
