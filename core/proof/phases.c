// Guesses the phase of each arrival and wait, by counting those before it as if its thread went
// round a ring of barriers, and proves what split.h needs of the guess.
#include "proof/split.h"

static bool holds_at(prover *p, const event *e, term *formula) {
  return always_holds(&p->in, p->tr, e, formula);
}

static void find_rings(split *s) {
  signal *first = s->signals.items, *end = first + s->signals.count;
  for (signal *x = first; x < end; x++) {
    x->ring |= x->barriers;
    for (signal *y = first; y < x; y++) x->ring |= y->ring & x->barriers ? y->ring : 0;
    for (signal *y = first; y < x; y++) y->ring |= y->ring & x->ring ? x->ring : 0;
  }
}

static unsigned period_of(prover *p, const event *e) {
  const frame *f = e->frame;
  while (f && !term_mentions(p->t, e->value, f->counter->symbol)) f = f->parent;
  for (unsigned period = 2; f && period <= MAX_RING && period <= f->counter->hi; period++) {
    term *later = term_replace(p->t, e->value, f->counter, term_plus(p->t, f->counter, period));
    if (holds_at(p, e, term_eq(p->t, e->value, later))) return period;
  }
  return f && f->counter->hi <= MAX_RING ? (unsigned)f->counter->hi : 1;
}

static wide first_iteration(const prover *p, const event *site, const frame *f) {
  wide lo = 0, hi = 0;
  term_range_given(p->t, f->counter, site->guard, &lo, &hi);
  return lo;
}

// 1 if the formula holds and 0 if not, as a constant where the event settles it.
static term *indicator(prover *p, const event *at, term *formula) {
  if (holds_at(p, at, formula)) formula = p->t->truth;
  if (holds_at(p, at, term_not(p->t, formula))) formula = p->t->falsity;
  return term_choice(p->t, formula, term_constant(p->t, 1), term_constant(p->t, 0));
}

static term *natural(prover *p, const event *at, term *x) {
  term *is_positive = term_at_least(p->t, x, 0);
  return holds_at(p, at, is_positive) ? x
                                      : term_choice(p->t, is_positive, x, term_constant(p->t, 0));
}

static term *times_in_loop(prover *p, const event *site, const frame *f, const event *at) {
  terms *t = p->t;
  term *last = f->last, *most = term_constant(t, f->counter->hi);
  if (holds_at(p, at, term_eq(t, last, most))) last = most;
  wide skipped = 0;
  while (skipped <= MAX_RING && skipped < f->counter->hi &&
         holds_at(p, site, term_lt(t, term_plus(t, f->counter, skipped), f->last)))
    skipped++;
  return natural(p, at, term_plus(t, last, 1 - skipped - first_iteration(p, site, f)));
}

static term *outside_loops(prover *p, const event *site) {
  term *kept = p->t->truth;
  for (uint32_t i = 0; i < conjunct_count(site->guard); i++) {
    bool varies = false;
    for (const frame *f = site->frame; f; f = f->parent)
      varies |= term_mentions(p->t, conjunct(site->guard, i), f->counter->symbol);
    if (!varies) kept = term_and(p->t, kept, conjunct(site->guard, i));
  }
  return kept;
}

static term *times_before(prover *p, const event *site, const event *at) {
  terms *t = p->t;
  const frame *top = shared_frame(site, at);
  term *count = term_constant(t, 0);
  if (!top && site >= at) return count;
  term *each = indicator(p, at, outside_loops(p, site));
  for (const frame *f = site->frame; f != top && each->hi; f = f->parent)
    each = term_mul(t, each, times_in_loop(p, site, f, at));
  for (const frame *f = top; f && each->hi; f = f->parent) {
    wide ahead = (f == top && site < at) - first_iteration(p, site, f);
    count = term_add(t, count, term_mul(t, each, natural(p, at, term_plus(t, f->counter, ahead))));
    if (f->parent) each = term_mul(t, each, times_in_loop(p, site, f, at));
  }
  return top ? count : each;
}

static term *round_of(prover *p, split *s, const signal *x) {
  term *count = term_constant(p->t, 0);
  unsigned period = 1;
  for (const signal *y = s->signals.items; y < s->signals.items + s->signals.count; y++) {
    if (!(y->ring & x->ring)) continue;
    unsigned own = period_of(p, y->e);
    if (own > period) period = own;
    if (y->e->kind == x->e->kind) count = term_add(p->t, count, times_before(p, y->e, x->e));
  }
  if (period > s->reach) s->reach = period;
  return term_div_by(p->t, count, period);
}

static bool waits_for_parity(const prover *p, const event *e) {
  const smem_inst *inst = &p->tr->kernel->insts[e->inst];
  return e->kind == EVENT_AWAIT && inst->op == SMEM_OP_MBARRIER_TEST && inst->imm;
}

// A wait for the parity before the first phase returns at once.
static term *phase_awaited(prover *p, split *s, const signal *wait) {
  const event *e = wait->e;
  if (waits_for_parity(p, e)) {
    term *round = round_of(p, s, wait);
    for (int behind = 0; behind < 2; behind++) {
      term *phase = term_plus(p->t, round, -behind);
      if (holds_at(p, e, term_eq(p->t, term_mod_by(p->t, phase, 2), e->result))) return phase;
    }
    return NULL;
  }
  for (const signal *x = wait; x-- > s->signals.items;)
    if (x->e->kind == EVENT_ARRIVAL && x->e->value == e->value && encloses(x->e->frame, e->frame) &&
        (e->result ? x->e->result == e->result : x->e->inst == e->inst))
      return x->phase;
  return NULL;
}

static bool rises(prover *p, const signal *x, const signal *y) {
  ordering o = {.first = x->e, .second = y->e};
  for (bool more = x == y ? next_ordering(&o) : first_ordering(&o); more;
       more = next_ordering(&o)) {
    viewpoint view = second_view(p, &o, false);
    both_happen(p, &o, &view);
    inquiry_goal(&p->in, term_eq(p->t, x->e->value, seen_from(p->tr, &view, y->e->value)));
    inquiry_goal(&p->in, term_le(p->t, seen_from(p->tr, &view, y->phase), x->phase));
    if (!refuted(p)) return false;
  }
  return true;
}

// A wait for a parity needs the same: with the phase before it complete, only the end of its own
// phase, or of a later one, lets it return.
static bool waits_its_turn(prover *p, const signal *x) {
  inquiry base = {0};
  inquiry_start(&base, p->tr);
  inquiry_goal(&base, term_at_least(p->t, x->phase, 1));
  inquiry_happens(&base, x->e, NULL);
  return refuted_unless_seen(p, &base, x->e, x->e->value, term_plus(p->t, x->phase, -1));
}

static const event *prove_phases(prover *p, split *s) {
  signal *first = s->signals.items, *end = first + s->signals.count;
  find_rings(s);
  for (signal *x = first; x < end; x++)
    if (x->e->kind != EVENT_HOLD)
      x->phase = x->e->kind == EVENT_ARRIVAL ? round_of(p, s, x) : phase_awaited(p, s, x);
  for (const signal *x = first; x < end; x++) {
    bool arrives = x->e->kind == EVENT_ARRIVAL;
    if (arrives && !holds_at(p, x->e, term_at_least(p->t, x->phase, 0))) return x->e;
    for (const signal *y = first; y < end && arrives; y++)
      if (y->e->kind == EVENT_ARRIVAL && x->barriers & y->barriers && !rises(p, x, y)) return x->e;
    if ((arrives || (x->phase && waits_for_parity(p, x->e))) && !waits_its_turn(p, x)) return x->e;
  }
  return NULL;
}

static void give_up_on(prover *p, const event *e, const char *what) {
  suspect s = describe_suspect(p, SMEM_TAG_UNPROVEN, e, NULL);
  s.what = what;
  s.advice = "let each thread that the barrier counts arrive once in each phase, and only after it "
             "can know that the phase before is complete";
  add_suspect(p, s);
  p->split = NULL;
}

void prove_split_barriers(prover *p) {
  split *s = SMEM_NEW(p->t->arena, split, 1);
  for (const event *e = p->tr->events.items; e < p->tr->events.items + p->tr->events.count; e++)
    if (is_signal(e) && e->guard != p->t->falsity)
      SMEM_PUSH(
          p->t->arena, s->signals,
          (signal){.e = e, .by_whole_warps = warp_agrees_on(p, e), .first_thread = SMEM_NONE});
  if (!s->signals.count) return;
  p->split = s;
  p->example.count = 0;
  const event *failed = find_barriers(p, s);
  if (failed) {
    give_up_on(p, failed, "a split barrier whose number or address cannot be followed");
  } else if ((failed = prove_counts(p, s))) {
    give_up_on(p, failed,
               "a split barrier that is not set up once for the threads that arrive on it");
  } else if ((failed = prove_phases(p, s))) {
    give_up_on(p, failed, "a split barrier on which a thread may run a phase ahead of the others");
  }
}
