// When barriers order two events. A barrier that both threads take orders what one does before it
// and what the other does after it, because threads take barriers together at one place of the
// trace; proof/convergence.c proves that, and pairing.c says what is left where it fails.
//
// "No barrier lies between" speaks of all iterations. Only the nearest ones are put into a
// question, which can lose a proof but never make a false one.
#include "order/gaps.h"

#include "order/agreement.h"
#include "order/pairing.h"

enum { MAX_CLAUSES = 24 };

typedef enum { UNTESTED, MEET, STRAY } meeting_test;

struct barrier_index {
  inquiry *in;
  trace *tr;
  terms *t;
  size_t *next_sync; // for each event, the first barrier of any kind from there on
  meeting_test warp_barriers;
  meeting_test *whole_warps; // for each barrier: whether the lanes of a warp take it together
};

static bool is_barrier(const event *e) {
  return e->kind == EVENT_BARRIER || e->kind == EVENT_WARP_BARRIER;
}

barrier_index *index_barriers(inquiry *in) {
  barrier_index *index = SMEM_NEW(in->t->arena, barrier_index, 1);
  *index = (barrier_index){.in = in, .tr = in->tr, .t = in->t};
  size_t count = index->tr->events.count;
  index->next_sync = SMEM_NEW(index->t->arena, size_t, count + 1);
  index->whole_warps = SMEM_NEW(index->t->arena, meeting_test, count);
  index->next_sync[count] = count;
  for (size_t i = count; i-- > 0;)
    index->next_sync[i] =
        is_barrier(&index->tr->events.items[i]) || is_signal(&index->tr->events.items[i])
            ? i
            : index->next_sync[i + 1];
  return index;
}

size_t next_sync_after(const barrier_index *index, const event *e) {
  return index->next_sync[index_of(index->tr, e)];
}

bool warp_barriers_meet(barrier_index *index) {
  if (index->warp_barriers == UNTESTED)
    index->warp_barriers = lanes_meet(index->in, EVENT_WARP_BARRIER) ? MEET : STRAY;
  return index->warp_barriers == MEET;
}

bool warp_barriers_stray(const barrier_index *index) { return index->warp_barriers == STRAY; }

bool covers_all_lanes(barrier_index *index, const event *access, const event *barrier) {
  if (!access->by_any_lane || is_uniform(barrier->guard)) return true;
  meeting_test *known = &index->whole_warps[index_of(index->tr, barrier)];
  // The index's own inquiry may hold the caller's question.
  inquiry aside = {.tr = index->tr, .t = index->t, .effort = EFFORT_NORMAL};
  if (*known == UNTESTED) *known = warp_agrees_on(&aside, barrier) ? MEET : STRAY;
  return *known == MEET;
}

static size_t first_certain(const barrier_index *index, const event *e, event_kind kind,
                            size_t end) {
  for (size_t at = next_sync_after(index, e); at < end; at = index->next_sync[at + 1]) {
    const event *x = &index->tr->events.items[at];
    terms_spend(index->t, 1);
    if (x->kind == kind && (kind == EVENT_BARRIER || x->mask->lo == UINT32_MAX) &&
        is_uniform(x->guard) && encloses(x->frame, e->frame) && term_implies(e->guard, x->guard) &&
        is_paired_after(index->tr, e, x) &&
        (!e->group || index->tr->slice->insts[x->inst].is_drained))
      return at;
  }
  return index->tr->events.count;
}

size_t horizon_of(const barrier_index *index, const event *e) {
  return first_certain(index, e, EVENT_BARRIER, index->tr->events.count);
}

size_t warp_horizon_of(barrier_index *index, const event *e, size_t horizon) {
  size_t at = first_certain(index, e, EVENT_WARP_BARRIER, horizon);
  return at < horizon && warp_barriers_meet(index) ? at : index->tr->events.count;
}

typedef struct {
  barrier_index *index;
  const ordering *o;
  bool block_barriers_only, is_ordered;
  term *known[3];
  term *clauses[MAX_CLAUSES];
  unsigned clause_count;
} gap;

static term *still_needed(const gap *g, term *formula) {
  for (int i = 0; i < 3; i++) formula = residual(g->index->t, formula, g->known[i]);
  return formula;
}

static term *warp_barrier_orders(const gap *g, term *mask) {
  barrier_index *index = g->index;
  terms *t = index->t;
  viewpoint other = other_thread(index->tr);
  term *partner = seen_from(index->tr, &other, index->tr->rank),
       *its_mask = seen_from(index->tr, &other, mask);
  term *named = term_and(t, mask_names(index->in, mask, partner),
                         mask_names(index->in, its_mask, index->tr->rank));
  if (g->o->first->by_any_lane || g->o->second->by_any_lane)
    named = term_at_least(t, mask, UINT32_MAX);
  return term_and(t, same_warp(index->tr), named);
}

static void pass_barrier(gap *g, const event *x, const viewpoint *view, term *exists) {
  barrier_index *index = g->index;
  terms *t = index->t;
  if (!covers_all_lanes(index, g->o->first, x) || !is_paired_after(index->tr, g->o->first, x))
    return;
  viewpoint other = other_thread(index->tr);
  term *taken = term_and(t, exists, seen_from(index->tr, view, x->guard));
  term *orders =
      term_and(t, still_needed(g, taken), still_needed(g, seen_from(index->tr, &other, taken)));
  if (x->kind == EVENT_WARP_BARRIER)
    orders = term_and(t, orders, warp_barrier_orders(g, seen_from(index->tr, view, x->mask)));
  // A barrier publishes a copy only if the thread that began it has waited for it.
  orders = term_and(t, orders, has_landed(index->tr, g->o->first, view, x));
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
  barrier_index *index = g->index;
  for (size_t at = index->next_sync[from]; at < to && !g->is_ordered;
       at = index->next_sync[at + 1]) {
    const event *x = &index->tr->events.items[at];
    if (is_signal(x) || (x->kind == EVENT_WARP_BARRIER && g->block_barriers_only)) continue;
    viewpoint inner = *view;
    for (const frame *f = x->frame; f != bound; f = f->parent)
      view_iteration(&inner, f, term_constant(index->t, 0));
    pass_barrier(g, x, &inner, exists);
  }
}

static void pass_iteration(gap *g, const frame *f, viewpoint view, term *iteration,
                           bool is_certain) {
  if (g->is_ordered || g->index->next_sync[f->first] >= f->end) return;
  view_iteration(&view, f, iteration);
  pass_events(g, f->first, f->end, f, &view,
              is_certain ? g->index->t->truth : is_iteration(g->index->t, f, iteration));
}

// The second thread reached its iteration, so it completed the ones before.
static term *completed_by_second(const gap *g) {
  const frame *f = g->o->split;
  viewpoint view = other_thread(g->index->tr);
  if (g->o->is_far) view_iteration(&view, f, term_plus(g->index->t, f->counter, 1));
  return seen_from(g->index->tr, &view, f->completed);
}

static void pass_gap(gap *g) {
  barrier_index *index = g->index;
  const ordering *o = g->o;
  const frame *top = top_frame(o);
  const viewpoint here = {0}, there = second_view(index->in, o, false);
  term *truth = index->t->truth;
  size_t from = index_of(index->tr, o->first) + 1, to = index_of(index->tr, o->second);
  for (const frame *f = o->first->frame; f != top; from = f->end, f = f->parent) {
    pass_events(g, from, f->end, f, &here, truth);
    pass_iteration(g, f, here, term_plus(index->t, f->counter, 1), false);
  }
  for (const frame *f = o->second->frame; f != top; to = f->first, f = f->parent) {
    pass_events(g, f->first, to, f, &there, truth);
    pass_iteration(g, f, there, term_plus(index->t, f->other, -1), false);
  }
  pass_events(g, from, o->split ? top->end : to, top, &here, truth);
  if (!o->split) return;
  pass_events(g, top->first, to, top, &there, truth);
  if (!o->is_far) return;
  pass_iteration(g, top, here, term_plus(index->t, top->counter, 1), true);
  pass_iteration(g, top, here, term_plus(index->t, top->other, -1), true);
}

bool happen_unordered(barrier_index *index, const ordering *o, viewpoint *view,
                      bool block_barriers_only) {
  block_barriers_only = block_barriers_only || !warp_barriers_meet(index);
  *view = second_view(index->in, o, true);
  gap g = {.index = index, .o = o, .block_barriers_only = block_barriers_only};
  g.known[0] = o->first->guard;
  g.known[1] = seen_from(index->tr, view, o->second->guard);
  g.known[2] = o->split ? completed_by_second(&g) : index->t->truth;
  pass_gap(&g);
  if (g.is_ordered) return false;
  both_happen(index->in, o, view);
  inquiry_given(index->in, g.known[2]);
  for (unsigned i = 0; i < g.clause_count; i++) inquiry_given(index->in, g.clauses[i]);
  return true;
}
