#include "order/agreement.h"

#include "order/sequence.h"

bool ballots_are_known(const inquiry *in) {
  return in->tr->rank == in->tr->thread[0] && !in->tr->lessons->collectives_diverge;
}

bool is_full_ballot(const event *e) {
  return e->kind == EVENT_COLLECTIVE && e->votes_yes && e->mask->lo == UINT32_MAX;
}

// Whether the thread is in a mask that is the result of a ballot; else null. A lane that has left
// the kernel gives a 0.
static term *ballot_bit(const inquiry *in, term *mask, term *rank) {
  if (mask->kind == TERM_MOD && mask->args[1]->lo == wide_power(32)) mask = mask->args[0];
  if (!mask->symbol || mask->symbol->origin != SMEM_OP_VOTE || !ballots_are_known(in)) return NULL;
  for (const event *e = in->tr->events.items; e < in->tr->events.items + in->tr->events.count;
       e++) {
    terms_spend(in->t, 1);
    if (!is_full_ballot(e) || e->result->symbol != mask->symbol) continue;
    viewpoint view = {.bindings = {{in->tr->thread[0], rank}}, .count = 1};
    uint32_t argument = 0;
    for (const frame *f = e->frame; f; f = f->parent)
      view_iteration(&view, f, mask->args[argument++]);
    return seen_from(in->tr, &view, term_and(in->t, e->guard, e->votes_yes));
  }
  return NULL;
}

term *mask_names(const inquiry *in, term *mask, term *rank) {
  terms *t = in->t;
  term *lane = term_mod_by(t, rank, SMEM_WARP_SIZE), *voted = ballot_bit(in, mask, rank);
  if (voted) return voted;
  if (term_is_constant(mask) && wide_is_power(mask->lo + 1))
    return term_at_most(t, lane, (wide)wide_length(mask->lo) - 1);
  return term_at_least(t, term_mod_by(t, term_div(t, mask, term_power(t, lane)), 2), 1);
}

static bool is_shared_access(const event *x, const event *y) {
  return x->kind != EVENT_WARP_BARRIER && x->kind != EVENT_COLLECTIVE && y->kind == EVENT_ACCESS;
}

// Whether the second thread, having skipped x, certainly does not get to y.
static bool never_goes_on(inquiry *in, const event *x, term *skips, const event *y) {
  ordering o = {.first = x, .second = y};
  bool more = x == y ? next_ordering(&o) : first_ordering(&o);
  for (; more; more = next_ordering(&o)) {
    viewpoint view = second_view(in, &o, true), taker = {0};
    both_happen(in, &o, &view);
    inquiry_goal(in, skips);
    for (const frame *f = y->frame; f; f = f->parent)
      view_iteration(&taker, f, term_variable(in->t, 0, f->counter->hi, USES_COUNTER));
    if (is_shared_access(x, y)) inquiry_given(in, seen_from(in->tr, &taker, y->guard));
    if (y->kind == EVENT_WARP_BARRIER || y->kind == EVENT_COLLECTIVE)
      inquiry_given(in, mask_names(in, seen_from(in->tr, &view, y->mask), in->tr->rank));
    if (!inquiry_excluded(in)) return false;
  }
  return true;
}

void ask_of_second_thread(inquiry *in, const event *e, term *goal) {
  viewpoint view = other_thread(in->tr);
  inquiry_start(in, in->tr);
  inquiry_goal(in, goal);
  inquiry_happens(in, e, NULL);
  inquiry_happens(in, &(event){.guard = in->t->truth, .facts = e->facts}, &view);
}

static const event *first_reached(inquiry *in, const event *x, term *among, event_kind kind,
                                  bool or_access) {
  if (is_uniform(x->guard)) return NULL;
  viewpoint view = other_thread(in->tr);
  term *skips = term_and(in->t, among, term_not(in->t, seen_from(in->tr, &view, x->guard)));
  ask_of_second_thread(in, x, skips);
  if (inquiry_refuted(in, EFFORT_NORMAL, NULL)) return NULL;
  const frame *outermost = x->frame;
  while (outermost && outermost->parent) outermost = outermost->parent;
  const event *last = NULL;
  for (size_t i = outermost ? outermost->first : index_of(in->tr, x); i < in->tr->events.count;
       i++) {
    const event *y = &in->tr->events.items[i];
    terms_spend(in->t, 1);
    bool is_repeat = last && last->guard == y->guard && last->frame == y->frame &&
                     last->kind == y->kind && last->mask == y->mask && (last > x) == (y > x);
    // Outside loops, an event under the same guard is skipped with x.
    if (!(y->kind == kind || (or_access && is_shared_access(x, y))) || is_repeat ||
        (!x->frame && term_implies(y->guard, x->guard)))
      continue;
    if (!never_goes_on(in, x, skips, y)) return y;
    last = y;
  }
  return NULL;
}

const event *stray_thread_reaches(inquiry *in, const event *x, term *among, event_kind kind) {
  return first_reached(in, x, among, kind, true);
}

bool stray_thread_takes_barrier(inquiry *in, const event *x) {
  return first_reached(in, x, in->t->truth, EVENT_BARRIER, false) != NULL;
}

bool never_differs(inquiry *in, const event *e, term *x, term *among) {
  if (is_uniform(x)) return true;
  viewpoint view = other_thread(in->tr);
  term *differs = term_ne(in->t, x, seen_from(in->tr, &view, x));
  ask_of_second_thread(in, e, term_and(in->t, among, differs));
  inquiry_given(in, seen_from(in->tr, &view, e->guard));
  return inquiry_excluded(in);
}

term *is_named_by(const inquiry *in, const event *x) {
  viewpoint view = other_thread(in->tr);
  return term_and(in->t, same_warp(in->tr),
                  mask_names(in, x->mask, seen_from(in->tr, &view, in->tr->rank)));
}

// From Volta on, lanes can meet at different instructions. They cannot here if each lane that a
// mask names comes to the same one with the same mask, or to no later one that names the first.
bool lanes_meet(inquiry *in, event_kind kind) {
  const event *last = NULL;
  for (size_t i = 0; i < in->tr->events.count; i++) {
    const event *x = &in->tr->events.items[i];
    if (x->kind != kind ||
        (last && last->guard == x->guard && last->mask == x->mask && last->frame == x->frame))
      continue;
    last = x;
    term *named = is_named_by(in, x);
    if (!never_differs(in, x, x->mask, named) || stray_thread_reaches(in, x, named, kind))
      return false;
  }
  return true;
}

bool warp_agrees_on(inquiry *in, const event *e) {
  viewpoint view = other_thread(in->tr);
  term *skips = term_not(in->t, seen_from(in->tr, &view, e->guard));
  ask_of_second_thread(in, e, term_and(in->t, same_warp(in->tr), skips));
  return inquiry_excluded(in) && (!e->key || never_differs(in, e, e->key, same_warp(in->tr)));
}
