// Guesses the phase of each arrival and wait, by counting those before it as if its thread went
// round a ring of barriers, and proves what split.h needs of the guess.
#include "order/split.h"

#include "order/agreement.h"

static bool holds_at(split *s, const event *e, term *formula) {
  return always_holds(s->in, s->tr, e, formula);
}

static void find_rings(split *s) {
  signal *first = s->signals.items, *end = first + s->signals.count;
  for (signal *x = first; x < end; x++) {
    x->ring |= x->barriers;
    for (signal *y = first; y < x; y++) x->ring |= y->ring & x->barriers ? y->ring : 0;
    for (signal *y = first; y < x; y++) y->ring |= y->ring & x->ring ? x->ring : 0;
  }
}

static unsigned period_of(split *s, const event *e) {
  const frame *f = e->frame;
  while (f && !term_mentions(s->t, e->key, f->counter->symbol)) f = f->parent;
  for (unsigned period = 2; f && period <= MAX_RING && period <= f->counter->hi; period++) {
    term *later = term_replace(s->t, e->key, f->counter, term_plus(s->t, f->counter, period));
    if (holds_at(s, e, term_eq(s->t, e->key, later))) return period;
  }
  return f && f->counter->hi <= MAX_RING ? (unsigned)f->counter->hi : 1;
}

static wide first_iteration(const split *s, const event *site, const frame *f) {
  wide lo = 0, hi = 0;
  term_range_given(s->t, f->counter, site->guard, &lo, &hi);
  return lo;
}

// 1 if the formula holds and 0 if not, as a constant where the event settles it.
static term *indicator(split *s, const event *at, term *formula) {
  if (holds_at(s, at, formula)) formula = s->t->truth;
  if (holds_at(s, at, term_not(s->t, formula))) formula = s->t->falsity;
  return term_choice(s->t, formula, term_constant(s->t, 1), term_constant(s->t, 0));
}

static term *natural(split *s, const event *at, term *x) {
  term *is_positive = term_at_least(s->t, x, 0);
  return holds_at(s, at, is_positive) ? x
                                      : term_choice(s->t, is_positive, x, term_constant(s->t, 0));
}

static term *times_in_loop(split *s, const event *site, const frame *f, const event *at) {
  terms *t = s->t;
  term *last = f->last, *most = term_constant(t, f->counter->hi);
  if (holds_at(s, at, term_eq(t, last, most))) last = most;
  wide skipped = 0;
  while (skipped <= MAX_RING && skipped < f->counter->hi &&
         holds_at(s, site, term_lt(t, term_plus(t, f->counter, skipped), f->last)))
    skipped++;
  return natural(s, at, term_plus(t, last, 1 - skipped - first_iteration(s, site, f)));
}

static term *outside_loops(split *s, const event *site) {
  term *kept = s->t->truth;
  for (uint32_t i = 0; i < conjunct_count(site->guard); i++) {
    bool varies = false;
    for (const frame *f = site->frame; f; f = f->parent)
      varies |= term_mentions(s->t, conjunct(site->guard, i), f->counter->symbol);
    if (!varies) kept = term_and(s->t, kept, conjunct(site->guard, i));
  }
  return kept;
}

static term *times_before(split *s, const event *site, const event *at) {
  terms *t = s->t;
  const frame *top = shared_frame(site, at);
  term *count = term_constant(t, 0);
  if (!top && site >= at) return count;
  term *each = indicator(s, at, outside_loops(s, site));
  for (const frame *f = site->frame; f != top && each->hi; f = f->parent)
    each = term_mul(t, each, times_in_loop(s, site, f, at));
  for (const frame *f = top; f && each->hi; f = f->parent) {
    wide ahead = (f == top && site < at) - first_iteration(s, site, f);
    count = term_add(t, count, term_mul(t, each, natural(s, at, term_plus(t, f->counter, ahead))));
    if (f->parent) each = term_mul(t, each, times_in_loop(s, site, f, at));
  }
  return top ? count : each;
}

static term *round_of(split *s, const signal *x) {
  term *count = term_constant(s->t, 0);
  unsigned period = 1;
  for (const signal *y = s->signals.items; y < s->signals.items + s->signals.count; y++) {
    if (!(y->ring & x->ring)) continue;
    unsigned own = period_of(s, y->e);
    if (own > period) period = own;
    if (y->e->kind == x->e->kind) count = term_add(s->t, count, times_before(s, y->e, x->e));
  }
  if (period > s->reach) s->reach = period;
  return term_div_by(s->t, count, period);
}

static bool waits_for_parity(const split *s, const event *e) {
  const smem_inst *inst = &s->tr->kernel->insts[e->inst];
  return e->kind == EVENT_AWAIT && inst->op == SMEM_OP_MBARRIER_TEST && inst->imm;
}

// A wait for the parity before the first phase returns at once.
static term *phase_awaited(split *s, const signal *wait) {
  const event *e = wait->e;
  if (waits_for_parity(s, e)) {
    term *round = round_of(s, wait);
    for (int behind = 0; behind < 2; behind++) {
      term *phase = term_plus(s->t, round, -behind);
      if (holds_at(s, e, term_eq(s->t, term_mod_by(s->t, phase, 2), e->awaited))) return phase;
    }
    return NULL;
  }
  for (const signal *x = wait; x-- > s->signals.items;)
    if (x->e->kind == EVENT_ARRIVAL && x->e->key == e->key && encloses(x->e->frame, e->frame) &&
        (e->awaited ? x->e->result == e->awaited : x->e->inst == e->inst))
      return x->phase;
  return NULL;
}

static bool rises(split *s, const signal *x, const signal *y) {
  ordering o = {.first = x->e, .second = y->e};
  for (bool more = x == y ? next_ordering(&o) : first_ordering(&o); more;
       more = next_ordering(&o)) {
    viewpoint view = second_view(s->in, &o, false);
    both_happen(s->in, &o, &view);
    inquiry_goal(s->in, term_eq(s->t, x->e->key, seen_from(s->tr, &view, y->e->key)));
    inquiry_goal(s->in, term_le(s->t, seen_from(s->tr, &view, y->phase), x->phase));
    if (!inquiry_excluded(s->in)) return false;
  }
  return true;
}

// A wait for a parity needs the same: with the phase before it complete, only the end of its own
// phase, or of a later one, lets it return.
static bool waits_its_turn(split *s, const signal *x) {
  inquiry base = {0};
  inquiry_start(&base, s->tr);
  inquiry_goal(&base, term_at_least(s->t, x->phase, 1));
  inquiry_happens(&base, x->e, NULL);
  return refuted_unless_seen(s, &base, x->e, x->e->key, term_plus(s->t, x->phase, -1));
}

static const event *prove_phases(split *s) {
  signal *first = s->signals.items, *end = first + s->signals.count;
  find_rings(s);
  for (signal *x = first; x < end; x++)
    if (x->e->kind != EVENT_HOLD)
      x->phase = x->e->kind == EVENT_ARRIVAL ? round_of(s, x) : phase_awaited(s, x);
  for (const signal *x = first; x < end; x++) {
    bool arrives = x->e->kind == EVENT_ARRIVAL;
    if (arrives && !holds_at(s, x->e, term_at_least(s->t, x->phase, 0))) return x->e;
    for (const signal *y = first; y < end && arrives; y++)
      if (y->e->kind == EVENT_ARRIVAL && x->barriers & y->barriers && !rises(s, x, y)) return x->e;
    if ((arrives || (x->phase && waits_for_parity(s, x->e))) && !waits_its_turn(s, x)) return x->e;
  }
  return NULL;
}

static bool has_matrix_access(const trace *tr) {
  for (size_t i = 0; i < tr->events.count; i++)
    if (tr->events.items[i].by_any_lane) return true;
  return false;
}

static void find_whole_warps(split *s) {
  for (signal *x = s->signals.items; x < s->signals.items + s->signals.count; x++)
    x->by_whole_warps = x->phase && warp_agrees_on(s->in, x->e) &&
                        never_differs(s->in, x->e, x->phase, same_warp(s->tr));
}

split_outcome follow_split_barriers(inquiry *in, barrier_index *index) {
  split *s = SMEM_NEW(in->t->arena, split, 1);
  *s = (split){.in = in, .tr = in->tr, .t = in->t, .index = index};
  for (const event *e = s->tr->events.items; e < s->tr->events.items + s->tr->events.count; e++)
    if (is_signal(e) && e->guard != s->t->falsity)
      SMEM_PUSH(s->t->arena, s->signals, (signal){.e = e, .first_thread = SMEM_NONE});
  if (!s->signals.count) return (split_outcome){0};
  in->example.count = 0;
  const event *failed = find_barriers(s);
  if (failed) return (split_outcome){.failed = failed, .why = SPLIT_KEY_UNKNOWN};
  if ((failed = prove_counts(s))) return (split_outcome){.failed = failed, .why = SPLIT_MISCOUNTED};
  if ((failed = prove_phases(s))) return (split_outcome){.failed = failed, .why = SPLIT_RUNS_AHEAD};
  if (has_matrix_access(s->tr)) find_whole_warps(s);
  return (split_outcome){.understood = s};
}
