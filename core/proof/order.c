// When barriers order two events. A barrier that both threads take orders what one does before it
// and what the other does after it, because threads take barriers together at one place of the
// trace; convergence.c proves that.
//
// "No barrier lies between" speaks of all iterations. Only the nearest ones are put into a
// question, which can lose a proof but never make a false one.
#include "proof/prover.h"

enum { MAX_CLAUSES = 24 };

static bool is_barrier(const event *e) {
  return e->kind == EVENT_BARRIER || e->kind == EVENT_WARP_BARRIER;
}

void index_barriers(prover *p) {
  size_t count = p->tr->events.count;
  p->next_sync = SMEM_NEW(p->t->arena, size_t, count + 1);
  p->next_sync[count] = count;
  for (size_t i = count; i-- > 0;)
    p->next_sync[i] = is_barrier(&p->tr->events.items[i]) || is_signal(&p->tr->events.items[i])
                          ? i
                          : p->next_sync[i + 1];
}

const frame *shared_frame(const event *a, const event *b) {
  const frame *f = a->frame;
  while (f && !(f->synchronises && encloses(f, b->frame))) f = f->parent;
  return f;
}

bool first_ordering(ordering *o) { return o->first <= o->second || next_ordering(o); }

bool next_ordering(ordering *o) {
  if (o->split && !o->is_far) return o->is_far = true;
  o->split = o->split ? o->split->parent : shared_frame(o->first, o->second);
  o->is_far = false;
  return o->split != NULL;
}

static term *second_iteration(const prover *p, const ordering *o) {
  return o->is_far ? o->split->other : term_plus(p->t, o->split->counter, 1);
}

static const frame *top_frame(const ordering *o) {
  return o->split ? o->split : shared_frame(o->first, o->second);
}

viewpoint second_view(const prover *p, const ordering *o, bool other) {
  viewpoint view = other ? other_thread(p->tr) : (viewpoint){0};
  const frame *top = top_frame(o);
  for (const frame *f = o->second->frame; f != top; f = f->parent)
    view_iteration(&view, f, f->other);
  if (o->split) view_iteration(&view, o->split, second_iteration(p, o));
  return view;
}

term *is_iteration(terms *t, const frame *f, term *iteration) {
  return term_between(t, iteration, 0, f->counter->hi);
}

// In a loop whose iterations are not ordered, either event can be in the earlier one.
static void tell_of_growth(prover *p, const frame *f, const viewpoint *view) {
  terms *t = p->t;
  if (f->growth == t->truth) return;
  viewpoint swapped = *view;
  swapped.bindings[swapped.count++] = (binding){f->other, f->counter};
  for (int axis = 0; axis < 3; axis++)
    swapped.bindings[swapped.count++] = (binding){p->tr->other[axis], p->tr->thread[axis]};
  term *one_run = t->truth;
  for (const frame *outer = f->parent; outer; outer = outer->parent)
    one_run =
        term_and(t, one_run, term_eq(t, outer->counter, seen_from(p->tr, view, outer->counter)));
  term *rises = term_if(t, term_lt(t, f->counter, f->other), f->growth);
  inquiry_given(&p->in, term_if(t, one_run, term_and(t, rises, seen_from(p->tr, &swapped, rises))));
}

void both_happen(prover *p, const ordering *o, const viewpoint *view) {
  terms *t = p->t;
  inquiry_start(&p->in, p->tr);
  inquiry_happens(&p->in, o->first, NULL);
  inquiry_happens(&p->in, o->second, view);
  const frame *f = o->first->frame;
  for (; f && !f->synchronises; f = f->parent)
    if (encloses(f, o->second->frame)) tell_of_growth(p, f, view);
  f = o->split;
  if (!f) return;
  term *later = second_iteration(p, o);
  inquiry_given(&p->in, is_iteration(t, f, later));
  if (o->is_far) inquiry_given(&p->in, term_at_least(t, term_sub(t, later, f->counter), 2));
  if (o->first->group || (o->first->offset && o->first->offset->uses & USES_GUESS))
    inquiry_given(&p->in, term_replace(t, f->growth, f->other, later));
}

static size_t first_certain(const prover *p, const event *e, event_kind kind, size_t end) {
  size_t at = e->group ? end : p->next_sync[index_of(p, e)];
  for (; at < end; at = p->next_sync[at + 1]) {
    const event *x = &p->tr->events.items[at];
    terms_spend(p->t, 1);
    if (x->kind == kind && (kind == EVENT_BARRIER || x->value->lo == UINT32_MAX) &&
        is_uniform(x->guard) && encloses(x->frame, e->frame) && term_implies(e->guard, x->guard))
      return at;
  }
  return p->tr->events.count;
}

size_t horizon_of(const prover *p, const event *e) {
  return first_certain(p, e, EVENT_BARRIER, p->tr->events.count);
}

size_t warp_horizon_of(prover *p, const event *e, size_t horizon) {
  size_t at = first_certain(p, e, EVENT_WARP_BARRIER, horizon);
  return at < horizon && warp_barriers_meet(p) ? at : p->tr->events.count;
}

term *mask_names(const prover *p, term *mask, term *rank) {
  terms *t = p->t;
  term *lane = term_mod_by(t, rank, SMEM_WARP_SIZE), *voted = ballot_bit(p, mask, rank);
  if (voted) return voted;
  if (term_is_constant(mask) && wide_is_power(mask->lo + 1))
    return term_at_most(t, lane, (wide)wide_length(mask->lo) - 1);
  return term_at_least(t, term_mod_by(t, term_div(t, mask, term_power(t, lane)), 2), 1);
}

typedef struct {
  prover *p;
  const ordering *o;
  bool block_barriers_only, is_ordered;
  term *known[3];
  term *clauses[MAX_CLAUSES];
  unsigned clause_count;
} gap;

static term *still_needed(const gap *g, term *formula) {
  for (int i = 0; i < 3; i++) formula = residual(g->p->t, formula, g->known[i]);
  return formula;
}

static term *warp_barrier_orders(const gap *g, term *mask) {
  prover *p = g->p;
  terms *t = p->t;
  viewpoint other = other_thread(p->tr);
  term *partner = seen_from(p->tr, &other, p->tr->rank), *its_mask = seen_from(p->tr, &other, mask);
  term *named = term_and(t, mask_names(p, mask, partner), mask_names(p, its_mask, p->tr->rank));
  if (g->o->first->by_any_lane || g->o->second->by_any_lane)
    named = term_at_least(t, mask, UINT32_MAX);
  return term_and(t, same_warp(p->tr), named);
}

static void pass_barrier(gap *g, const event *x, const viewpoint *view, term *exists) {
  prover *p = g->p;
  terms *t = p->t;
  viewpoint other = other_thread(p->tr);
  term *taken = term_and(t, exists, seen_from(p->tr, view, x->guard));
  term *orders =
      term_and(t, still_needed(g, taken), still_needed(g, seen_from(p->tr, &other, taken)));
  if (x->kind == EVENT_WARP_BARRIER)
    orders = term_and(t, orders, warp_barrier_orders(g, seen_from(p->tr, view, x->value)));
  // A barrier publishes a copy only if the thread that began it has waited for it.
  if (g->o->first->group)
    orders = term_and(t, orders, term_lt(t, g->o->first->group, seen_from(p->tr, view, x->landed)));
  g->is_ordered = orders == t->truth;
  term *clause = term_not(t, orders);
  for (unsigned i = 0; i < g->clause_count; i++)
    if (term_implies(g->clauses[i], clause)) return;
  if (g->clause_count < MAX_CLAUSES && clause != t->truth) g->clauses[g->clause_count++] = clause;
}

// The barriers among the events, in the iteration of `bound` that `view` gives. Of the loops inside
// it, the first iteration stands for all.
static void pass_events(gap *g, size_t from, size_t to, const frame *bound, const viewpoint *view,
                        term *exists) {
  prover *p = g->p;
  for (size_t at = p->next_sync[from]; at < to && !g->is_ordered; at = p->next_sync[at + 1]) {
    const event *x = &p->tr->events.items[at];
    if (is_signal(x) || (x->kind == EVENT_WARP_BARRIER && g->block_barriers_only)) continue;
    viewpoint inner = *view;
    for (const frame *f = x->frame; f != bound; f = f->parent)
      view_iteration(&inner, f, term_constant(p->t, 0));
    pass_barrier(g, x, &inner, exists);
  }
}

static void pass_iteration(gap *g, const frame *f, viewpoint view, term *iteration,
                           bool is_certain) {
  if (g->is_ordered || g->p->next_sync[f->first] >= f->end) return;
  view_iteration(&view, f, iteration);
  pass_events(g, f->first, f->end, f, &view,
              is_certain ? g->p->t->truth : is_iteration(g->p->t, f, iteration));
}

// The second thread reached its iteration, so it completed the ones before.
static term *completed_by_second(const gap *g) {
  const frame *f = g->o->split;
  viewpoint view = other_thread(g->p->tr);
  if (g->o->is_far) view_iteration(&view, f, term_plus(g->p->t, f->counter, 1));
  return seen_from(g->p->tr, &view, f->completed);
}

static void pass_gap(gap *g) {
  prover *p = g->p;
  const ordering *o = g->o;
  const frame *top = top_frame(o);
  const viewpoint here = {0}, there = second_view(p, o, false);
  term *truth = p->t->truth;
  size_t from = index_of(p, o->first) + 1, to = index_of(p, o->second);
  for (const frame *f = o->first->frame; f != top; from = f->end, f = f->parent) {
    pass_events(g, from, f->end, f, &here, truth);
    pass_iteration(g, f, here, term_plus(p->t, f->counter, 1), false);
  }
  for (const frame *f = o->second->frame; f != top; to = f->first, f = f->parent) {
    pass_events(g, f->first, to, f, &there, truth);
    pass_iteration(g, f, there, term_plus(p->t, f->other, -1), false);
  }
  pass_events(g, from, o->split ? top->end : to, top, &here, truth);
  if (!o->split) return;
  pass_events(g, top->first, to, top, &there, truth);
  if (!o->is_far) return;
  pass_iteration(g, top, here, term_plus(p->t, top->counter, 1), true);
  pass_iteration(g, top, here, term_plus(p->t, top->other, -1), true);
}

bool happen_unordered(prover *p, const ordering *o, viewpoint *view, bool block_barriers_only) {
  block_barriers_only = block_barriers_only || !warp_barriers_meet(p);
  *view = second_view(p, o, true);
  gap g = {.p = p, .o = o, .block_barriers_only = block_barriers_only};
  g.known[0] = o->first->guard;
  g.known[1] = seen_from(p->tr, view, o->second->guard);
  g.known[2] = o->split ? completed_by_second(&g) : p->t->truth;
  pass_gap(&g);
  if (g.is_ordered) return false;
  both_happen(p, o, view);
  inquiry_given(&p->in, g.known[2]);
  for (unsigned i = 0; i < g.clause_count; i++) inquiry_given(&p->in, g.clauses[i]);
  return true;
}
