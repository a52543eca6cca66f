// No two threads touch one byte unordered, one of them writing and not both atomically. Each pair
// of accesses that no barrier certainly separates is one question for two symbolic threads.
//
// The accesses are taken to be inside their objects, which bounds.c enforces where it can.
#include "proof/races.h"

#include "order/pairing.h"
#include "proof/counting_sorts.h"
#include "proof/histograms.h"
#include "proof/ranks.h"
#include "proof/scans.h"
#include "proof/spans.h"
#include "proof/tickets.h"

typedef struct {
  inquiry *in;
  barrier_index *index;
  const pipeline *signals; // null unless it has found the pairs that are open
  ledger *ledger;
  const smem_precedents *precedents; // or null
  const suspects *shown;             // or null
  bool lines_apart;
  tickets tickets;
  ballot_ranks ranks;
  scans *scans;
  sorted_places places;
  total_loads totals;
  spans spans;
  rule strongest; // that the span in hand has needed
  bool found_racy_value;
} race_proof;

static bool may_conflict(const span *a, const span *b) {
  const event *x = a->e, *y = b->e;
  return x->region == y->region && x->kind == y->kind && (x->writes || y->writes) &&
         !(x->atomic && y->atomic) && !a->is_absorbed && !b->is_absorbed &&
         a->offset->lo < b->offset->hi + b->size->hi && b->offset->lo < a->offset->hi + a->size->hi;
}

// Any lane may stand behind a thread's matrix access. Those of one fragment store all name the same
// rows and write different bytes of each, so only two of these rows can collide.
static term *rivals(inquiry *in, const ordering *o) {
  const event *e = o->first;
  const smem_inst *inst = &in->tr->kernel->insts[e->inst];
  if (!e->by_any_lane && !o->second->by_any_lane) return threads_differ(in->tr);
  if (e != o->second || o->split) return in->t->truth;
  const smem_inst *rows = &in->tr->kernel->insts[inst->operands[2]];
  bool has_rows = rows->op != SMEM_OP_CONST || rows->imm != 1;
  term *differ = has_rows ? term_not(in->t, same_warp(in->tr)) : threads_differ(in->tr);
  if (has_rows) {
    term *two_rows = term_ne(in->t, e->frame->counter, e->frame->other);
    differ =
        term_or(in->t, differ, term_and(in->t, term_not(in->t, threads_differ(in->tr)), two_rows));
  }
  for (const frame *f = has_rows ? e->frame->parent : e->frame; f && !f->synchronises;
       f = f->parent)
    differ = term_or(in->t, differ, term_ne(in->t, f->counter, f->other));
  return differ;
}

static bool is_wrapped_product(term *x, void *unused) {
  (void)unused;
  return term_is_wrap(x) && x->uses & USES_PRODUCT;
}

// Every thread's access is inside, so also that of thread 1, or of iteration 1. That bounds a
// stride, and shows that its other multiples do not wrap around.
static void bound_strides(inquiry *in, const span *s) {
  const trace *tr = in->tr;
  terms *t = in->t;
  if (!stays_inside(tr, s->e) || !term_find(t, s->offset, is_wrapped_product, NULL)) return;
  viewpoint origin = {0};
  for (int axis = 0; axis < 3; axis++)
    origin.bindings[origin.count++] = (binding){tr->thread[axis], term_constant(t, 0)};
  for (const frame *f = s->e->frame; f && !f->synchronises; f = f->parent)
    view_iteration(&origin, f, term_constant(t, 0));
  term *holds = term_if(t, s->e->guard, span_inside(in, s));
  inquiry_given(in, seen_from(tr, &origin, holds));
  for (size_t i = 0; i < origin.count; i++) {
    viewpoint step = origin;
    step.bindings[i].to = term_constant(t, 1);
    term *exists = i < 3 ? term_at_least(t, tr->block[i], 2) : t->truth;
    inquiry_given(in, term_if(t, exists, seen_from(tr, &step, holds)));
  }
}

static bool is_wrap(term *x, void *unused) {
  (void)unused;
  return term_is_wrap(x);
}

// A loop that starts at a wrapped index would have left the object in its first iteration.
static void bound_start(inquiry *in, const span *s, const viewpoint *view) {
  const frame *f = s->e->frame;
  if (!f || !term_find(in->t, s->offset, is_wrap, NULL)) return;
  term *holds = term_if(in->t, s->e->guard, span_inside(in, s));
  holds = term_replace(in->t, holds, f->counter, term_constant(in->t, 0));
  inquiry_given(in, seen_from(in->tr, view, holds));
}

static bool refuted_in_any_way(inquiry *in, const span *a, const span *b, const viewpoint *view) {
  if (a->e->kind == EVENT_ACCESS && stays_inside(in->tr, a->e)) bound_start(in, a, NULL);
  if (b->e->kind == EVENT_ACCESS && stays_inside(in->tr, b->e)) bound_start(in, b, view);
  bound_strides(in, a);
  if (a != b) bound_strides(in, b);
  return inquiry_excluded(in);
}

static bool refuted_with(inquiry *in, term *formula) {
  inquiry narrower = inquiry_copy(in);
  inquiry_goal(&narrower, formula);
  return inquiry_refuted(&narrower, EFFORT_NORMAL, NULL);
}

// The trace gave a load the value that it has without a race, and a counter's additions distinct
// results. That no longer holds if the user accepts this race.
static void distrust_values(race_proof *p, const event *reader, const event *rival) {
  const trace *tr = p->in->tr;
  const smem_inst *insts = tr->kernel->insts;
  if (!p->lines_apart || !rival->writes || (reader->writes && !reader->atomic)) return;
  terms_spend(tr->t, (int64_t)tr->events.count / 8);
  for (const event *e = reader; e < tr->events.items + tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || e->region != reader->region || e->writes != reader->writes ||
        !tr->slice->insts[e->inst].matters || tr->lessons->racy[e->inst] ||
        !smem_same_lines(insts[e->inst].place, insts[reader->inst].place))
      continue;
    p->found_racy_value = tr->lessons->racy[e->inst] = true;
  }
}

// Of two stores that race, either may be the last.
static void distrust_kept_pointers(race_proof *p, const event *a, const event *b) {
  const trace *tr = p->in->tr;
  if (!p->lines_apart || !a->writes || !b->writes) return;
  terms_spend(tr->t, (int64_t)tr->events.count / 8);
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++)
    if (e->is_forwarded && e->region == a->region)
      p->found_racy_value = tr->lessons->racy[e->inst] = true;
}

// Whether another instantiation has one of these tags for the pair, in a kernel that stays unproved
// anyway.
static bool has_precedent(const race_proof *p, const event *a, const event *b, uint32_t tags) {
  const smem_inst *insts = p->in->tr->kernel->insts;
  if (!p->precedents || !p->in->tr->solver->is_lost_cause) return false;
  const smem_place *at = insts[a->inst].place, *other = insts[b->inst].place;
  for (size_t i = 0; i < p->precedents->count; i++) {
    const smem_precedent *old = &p->precedents->items[i];
    if (tags >> old->tag & 1 && smem_same_pair(old->place, old->other, at, other)) return true;
  }
  return false;
}

// A milder grade has to be proved for each copy of the pair. That is not tried where it has failed.
static bool may_be_mild(const race_proof *p, const event *a, const event *b) {
  return p->lines_apart && !has_precedent(p, a, b, 1U << SMEM_TAG_RACE | 1U << SMEM_TAG_UNPROVEN);
}

static void leave_race_open(race_proof *p, const event *a, const event *b, const suspect *s) {
  leave_open(p->ledger, a, OWES_NO_RACE, s);
  distrust_values(p, a, b);
  distrust_values(p, b, a);
  distrust_kept_pointers(p, a, b);
}

// For the latest question. Without a viewpoint, it was about one thread.
static void suspect_race(race_proof *p, const ordering *o, const viewpoint *view) {
  inquiry *in = p->in;
  const event *a = o->first, *b = o->second;
  suspect s = describe_suspect(in, SMEM_TAG_RACE, b, a);
  in->tr->solver->is_lost_cause |= !may_be_silenced(p->ledger, &s);
  const bool is_graded = view && may_be_mild(p, a, b);
  if (is_graded && !solver_is_spent(in->tr->solver) && a->stored && b->stored && !a->atomic &&
      !b->atomic && a->size == b->size && a->is_setup == b->is_setup)
    s.same_value = refuted_with(
        in, term_or(in->t, term_ne(in->t, a->stored, seen_from(in->tr, view, b->stored)),
                    term_ne(in->t, a->offset, seen_from(in->tr, view, b->offset))));
  s.same_warp = is_graded && refuted_with(in, term_not(in->t, same_warp(in->tr)));
  s.warp_barriers_stray = view && warp_barriers_stray(p->index);
  if (view && may_lack_pairing(in->tr, a, b))
    s.stray_barrier = in->tr->kernel->insts[in->tr->first_stray->inst].place;
  leave_race_open(p, a, b, &s);
}

static bool is_shown_race(race_proof *p, const event *a, const event *b) {
  for (size_t i = 0; p->shown && i < p->shown->count; i++) {
    const suspect *s = &p->shown->items[i];
    if ((s->at.inst != b->inst || s->other.inst != a->inst) &&
        (s->at.inst != a->inst || s->other.inst != b->inst))
      continue;
    leave_race_open(p, a, b, s);
    return true;
  }
  return false;
}

// A copy in flight also races with its own thread. What a barrier does for any two threads, it also
// does where they are one.
static bool is_copy_awaited(race_proof *p, const span *a, const span *b, const ordering *o) {
  inquiry *in = p->in;
  viewpoint view = second_view(in, o, false), other;
  term *in_flight = term_not(in->t, has_landed(in->tr, a->e, &view, b->e));
  if ((a == b && !o->split) || in_flight == in->t->falsity ||
      !happen_unordered(p->index, o, &other, true))
    return true;
  inquiry between_barriers = inquiry_copy(in);
  both_happen(in, o, &view);
  ranges_meet(in, a, b, &view);
  inquiry_goal(in, in_flight);
  if (inquiry_refuted(in, EFFORT_QUICK, NULL)) return true;
  ranges_meet(&between_barriers, a, b, &other);
  inquiry_goal(&between_barriers, term_not(in->t, threads_differ(in->tr)));
  return inquiry_refuted(&between_barriers, EFFORT_QUICK, NULL) || inquiry_excluded(in);
}

// Leaves the pair open if it finds no rule.
static rule separate_threads(race_proof *p, const span *a, const span *b, const ordering *o) {
  inquiry *in = p->in;
  viewpoint second, *view = &second;
  if (!happen_unordered(p->index, o, view, false)) return RULE_BARRIER_BETWEEN;
  ranges_meet(in, a, b, view);
  inquiry_goal(in, rivals(in, o));
  tell_of_tickets(in, &p->tickets, a->e, b->e, view);
  tell_of_ranks(in, &p->ranks, a->e, b->e, view);
  tell_of_places(in, &p->places, a->e, b->e, view);
  const bool has_totals = tell_of_totals(in, &p->totals, a->e, b->e, view);
  // A scan is followed only when a question needs it: that of a histogram is mostly too long.
  if (p->scans && inquiry_refuted(in, has_totals ? EFFORT_NORMAL : EFFORT_QUICK, NULL))
    return RULE_APART;
  tell_of_scans(in, p->scans, a->e, b->e, view);
  // Another copy of a pair that is open within a warp could only add a race between warps.
  const suspect *known = open_race(p->ledger, a->e, b->e);
  if (known && !known->same_value && refuted_with(in, term_not(in->t, same_warp(in->tr)))) {
    leave_race_open(p, a->e, b->e, known);
    return RULE_NONE;
  }
  if (has_precedent(p, a->e, b->e, UINT32_MAX) ? inquiry_refuted(in, EFFORT_QUICK, NULL)
                                               : refuted_in_any_way(in, a, b, view))
    return RULE_APART;
  suspect_race(p, o, view);
  return RULE_NONE;
}

static void prove_pair(race_proof *p, const span *a, const span *b, ordering o, bool warp_has_met) {
  if (!may_conflict(a, b) || may_stop(p->ledger) ||
      (p->signals && !is_open_pair(p->signals, a->e->inst, b->e->inst)) ||
      is_open_race(p->ledger, a->e, b->e) || is_shown_race(p, a->e, b->e))
    return;
  meeting m = groups_meet(p->in, a, b);
  rule by = m == MEET_NEVER                     ? RULE_APART
            : m == MEET_IN_WARP && warp_has_met ? RULE_BARRIER_BETWEEN
                                                : RULE_NONE;
  if (by == RULE_NONE) {
    if (a->e->group && !is_copy_awaited(p, a, b, &o))
      suspect_race(p, &o, NULL);
    else
      by = separate_threads(p, a, b, &o);
  }
  if (by > p->strongest) p->strongest = by;
}

static void prove_across_iterations(race_proof *p, const span *a, const frame *f,
                                    bool warp_has_met) {
  const trace *tr = p->in->tr;
  const span *b = a, *end = p->spans.items + p->spans.count;
  while (b > p->spans.items && index_of(tr, b[-1].e) >= f->first) b--;
  for (; b < end && index_of(tr, b->e) < f->end; b++) {
    terms_spend(tr->t, 1);
    for (int is_far = 0; is_far < 2; is_far++)
      prove_pair(p, a, b, (ordering){a->e, b->e, f, is_far}, warp_has_met);
  }
}

static void prove_span(race_proof *p, const span *a) {
  const trace *tr = p->in->tr;
  size_t horizon = horizon_of(p->index, a->e),
         warp_horizon = warp_horizon_of(p->index, a->e, horizon);
  p->strongest = a->is_absorbed ? RULE_MERGED : RULE_NO_CONFLICT;
  for (const span *b = a; b < p->spans.items + p->spans.count && index_of(tr, b->e) < horizon;
       b++) {
    terms_spend(tr->t, 1);
    prove_pair(p, a, b, (ordering){a->e, b->e, NULL, false}, index_of(tr, b->e) > warp_horizon);
  }
  for (const frame *f = a->e->frame; f && f->end <= horizon; f = f->parent)
    if (f->synchronises) prove_across_iterations(p, a, f, warp_horizon < f->end);
  if (!may_stop(p->ledger) && owes(p->ledger, a->e, OWES_NO_RACE))
    discharge(p->ledger, a->e, OWES_NO_RACE, p->strongest);
}

bool prove_no_races(inquiry *in, barrier_index *index, const pipeline *signals, ledger *l,
                    proof_goal goal) {
  if (may_stop(l)) return true;
  race_proof p = {.in = in,
                  .index = index,
                  .signals = is_complete(signals) ? signals : NULL,
                  .ledger = l,
                  .precedents = goal.precedents,
                  .shown = goal.shown,
                  .lines_apart = goal.lists_all};
  p.tickets = find_tickets(in, index);
  p.ranks = find_ranks(in);
  p.places = find_sorted_places(in->tr);
  p.totals = find_total_loads(in->tr);
  // A sort's scan is too long to be followed a second time, and in terms.
  p.scans = p.places.of_events ? NULL : find_scans(in);
  p.spans = gather_spans(in, index, l,
                         p.signals || p.scans ? MERGE_NOTHING
                         : p.lines_apart      ? MERGE_IN_LINES
                                              : MERGE_ALL);
  for (size_t i = 0; i < p.spans.count && !may_stop(l); i++) prove_span(&p, &p.spans.items[i]);
  return !p.found_racy_value;
}
