// Loops. One in which nothing matters is stepped over, and one whose values double or halve is
// unrolled. Any other runs once for an arbitrary iteration, so that the trace covers every trip
// count: variables without a closed form become unknown functions of the counter.
#include "trace/question.h"
#include "trace/steps.h"

frame *enter_loop_frame(machine *m, smem_id loop, wide last_iteration) {
  const loop_flow *l = &m->tr->flow->loops[loop];
  frame *f = enter_frame(m, last_iteration);
  f->synchronises = l->synchronises;
  f->writes_shared = l->writes_shared;
  f->writes_elsewhere = l->writes_elsewhere;
  return f;
}

iteration run_iteration(machine *m, smem_id loop, term *guard) {
  const smem_loop *l = &m->tr->kernel->loops[loop], *outer_boundary = m->boundary;
  arrival *outer_exits = m->exits;
  m->boundary = l;
  m->exits = NULL;
  forget_writes(m, loop);
  run_blocks(m, root_path(m, guard), l->header, l->end);
  forget_writes(m, loop);
  iteration pass = {.latch = join(m, l->header), .exits = m->exits};
  pass.continues = pass.latch ? relative_to(m, pass.latch, NULL) : m->t->falsity;
  m->boundary = outer_boundary;
  m->exits = outer_exits;
  return pass;
}

// Its accesses to other memory still count for divergence, and against loads that are trusted.
static void step_over(machine *m, smem_id loop, path *entry) {
  const smem_kernel *kernel = m->tr->kernel;
  const smem_loop *l = &kernel->loops[loop];
  for (smem_id id = kernel->blocks[l->header].first; id < kernel->blocks[l->end - 1].end; id++)
    for (unsigned i = 0; !m->probing && i < smem_op_addresses(kernel->insts[id].op); i++) {
      if (!smem_may_touch_elsewhere(m->tr->flow->addresses, &kernel->insts[id], i)) continue;
      event *e = record(m, EVENT_ACCESS, id);
      e->operand = i;
      e->writes = smem_op_writes(kernel->insts[id].op, i);
    }
  forget_writes(m, loop);
  smem_id exit = m->tr->flow->loops[loop].exit;
  value *values = SMEM_NEW(m->t->arena, value, slot_count(m, exit));
  // No phi there matters, so only the hidden slots are carried over.
  for (uint32_t slot = 0; slot < slot_count(m, exit); slot++) {
    smem_id id = slot_value(m, exit, slot);
    if (id != SMEM_NONE) values[slot] = m->values[id];
  }
  deliver(m, entry, exit, values);
}

typedef struct {
  const recurrences *r;
  frame *frame;
  term *monotone;  // over the frame's counter
  bool is_whole;   // the monotone condition is the loop's only one
  term *last;      // the iteration in which the loop is left
  term **unknowns; // for each variable without a closed form
  term *entered;
  const fact *learnt; // by the end of an iteration
} summary;

static scope assumed_scope(const machine *m, const scope *learnt) {
  return m->probing ? SCOPE_THREAD : *learnt;
}

// Returns whether the assumption has to be withdrawn.
static bool learn_scope(machine *m, scope *learnt, term *x) {
  scope actual = m->probing ? *learnt : scope_of(m, x, *learnt);
  bool was_wrong = actual != *learnt;
  *learnt = actual;
  return was_wrong;
}

// It is taken to be as uniform as its first value. If the body keeps that, it holds by induction.
static term *open_variable(machine *m, const recurrence *v) {
  scope *learnt = &m->tr->lessons->insts[v->id];
  learn_scope(m, learnt, v->first.x);
  symbol *s = symbol_for(m, v->id, "a variable that a loop changes irregularly");
  s->lo = v->lo;
  s->hi = v->hi;
  bool is_offset = v->keeps_origin && (v->first.x->uses & USES_OBJECT);
  if (is_offset) {
    s->uses &= ~(unsigned)USES_WILD;
    s->lo = v->grows ? 0 : -wide_power(v->bits - 1);
    s->hi = wide_power(v->grows ? v->bits : v->bits - 1) - 1;
  }
  term *x = apply_in_scope(m, s, assumed_scope(m, learnt), NULL);
  return is_offset ? term_add(m->t, v->grows ? read_as_placeholder(m, v, v->first) : v->first.x, x)
                   : x;
}

static term *at(machine *m, const summary *s, term *x, term *iteration) {
  return term_replace(m->t, x, s->frame->counter, iteration);
}

static void set_variables(machine *m, summary *s) {
  for (uint32_t i = 0; i < s->r->count; i++) {
    const recurrence *v = &s->r->variables[i];
    if (!v->placeholder) continue;
    if (v->closed.x) {
      term *x = term_replace(m->t, v->closed.x, s->r->counter, s->frame->counter);
      m->values[v->id] = (value){x, v->closed.exact};
      if (v->id == m->tr->kernel->inst_count + GROUPS_LANDED && x != v->first.x)
        m->next_landed = at(m, s, x, term_plus(m->t, s->frame->counter, 1));
      continue;
    }
    s->unknowns[i] = open_variable(m, v);
    m->values[v->id] = value_of(m, s->unknowns[i], v->bits);
    if (v->bits > 1 && (v->grows || s->unknowns[i]->symbol))
      m->values[v->id].exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
    if (!v->cycle || (v->bits > 1 && !m->values[v->id].exact)) continue;
    term *x = term_choice(m->t, s->r->steady, v->cycle, s->unknowns[i]);
    m->values[v->id].x =
        value_of(m, term_replace(m->t, x, s->r->counter, s->frame->counter), v->bits).x;
  }
}

static term *was_reached(machine *m, const summary *s, term *iteration) {
  terms *t = m->t;
  term *before = at(m, s, s->monotone, term_plus(t, iteration, -1));
  return term_or(t, term_at_most(t, iteration, 0), before);
}

static term *unknown_last(machine *m, const summary *s, scope within) {
  symbol *last = symbol_new(m->t, 0, s->frame->counter->hi, USES_GUESS);
  last->guess = "the trip count of a loop";
  last->place = m->tr->kernel->loops[s->r->loop].place;
  frame *inside = m->frame;
  m->frame = s->frame->parent;
  term *x = apply_in_scope(m, last, within, NULL);
  m->frame = inside;
  return x;
}

// Runs the body until it contradicts none of the scopes that were assumed.
static iteration run_summary(machine *m, summary *s) {
  terms *t = m->t;
  const fact *facts = m->facts;
  scope *loop_scope = &m->tr->lessons->loops[s->r->loop];
  for (bool again = true;;) {
    m->guard = s->entered;
    learn_scope(m, loop_scope, s->monotone);
    set_variables(m, s);
    s->last = unknown_last(m, s, assumed_scope(m, loop_scope));
    term *reached = was_reached(m, s, s->frame->counter);
    if (!s->is_whole) reached = term_and(t, reached, term_le(t, s->frame->counter, s->last));
    iteration pass = run_iteration(m, s->r->loop, term_and(t, s->entered, reached));
    m->guard = s->entered;
    s->learnt = m->facts;
    m->facts = facts;
    again = !s->is_whole && learn_scope(m, loop_scope, pass.continues);
    for (uint32_t i = 0; i < s->r->count && pass.latch; i++) {
      smem_id id = s->r->variables[i].id;
      if (s->unknowns[i]) again |= learn_scope(m, &m->tr->lessons->insts[id], m->values[id].x);
    }
    if (!again) return pass;
    m->tr->events.count = s->frame->first;
  }
}

// An unknown starts at its first value, and is otherwise what the iteration before made of it.
static void describe_unknown(machine *m, summary *s, const recurrence *v, term *unknown) {
  terms *t = m->t;
  frame *f = s->frame;
  if (!unknown->symbol || v->cycle) return;
  term *first = read_as_placeholder(m, v, v->first),
       *next = read_as_placeholder(m, v, m->values[v->id]);
  term *before = at(m, s, next, term_plus(t, f->counter, -1));
  term *defined = term_choice(t, term_at_most(t, f->counter, 0), term_eq(t, unknown, first),
                              term_eq(t, unknown, before));
  f->invariant = term_and(t, f->invariant, defined);
  if (!v->grows) return;
  f->invariant = term_and(t, f->invariant, term_le(t, first, unknown));
  if (unknown->symbol->per_thread) return;
  term *shares_it = is_uniform(unknown) ? t->truth : same_warp(m->tr);
  f->growth =
      term_and(t, f->growth, term_if(t, shares_it, term_le(t, next, at(m, s, unknown, f->other))));
}

// A variable may come out of an inner loop, and what is known of that is among the facts of the
// iteration before, which ran to its end.
static void recall_iteration_before(machine *m, summary *s, const recurrence *v) {
  terms *t = m->t;
  frame *f = s->frame;
  for (const fact *known = s->learnt; known != m->facts; known = known->previous) {
    if (!(known->holds->symbols & m->values[v->id].x->symbols & ~f->counter->symbols) ||
        !(known->holds->uses & USES_GUESS))
      continue;
    term *held = term_if(t, residual(t, known->guard, f->completed), known->holds);
    f->invariant = term_and(
        t, f->invariant,
        term_or(t, term_at_most(t, f->counter, 0), at(m, s, held, term_plus(t, f->counter, -1))));
  }
}

static void describe_iterations(machine *m, summary *s, const iteration *pass) {
  terms *t = m->t;
  frame *f = s->frame;
  f->completed = pass->latch ? pass->latch->guard : t->falsity;
  for (uint32_t i = 0; i < s->r->count && pass->latch; i++) {
    if (!s->unknowns[i]) continue;
    describe_unknown(m, s, &s->r->variables[i], s->unknowns[i]);
    if (f->synchronises && !m->probing) recall_iteration_before(m, s, &s->r->variables[i]);
  }
  if (s->is_whole) return;
  term *went_on = at(m, s, pass->continues, term_plus(t, f->counter, -1));
  f->invariant = term_and(t, f->invariant, term_or(t, term_at_most(t, f->counter, 0), went_on));
  f->invariant =
      term_and(t, f->invariant, term_eq(t, term_lt(t, f->counter, s->last), pass->continues));
}

// Whatever comes after the loop may assume that it ended.
static void leave_loop(machine *m, summary *s, const iteration *pass, path *entry) {
  terms *t = m->t;
  term *closed = s->is_whole ? first_failure(m, s->monotone, s->frame->counter) : NULL;
  if (closed && closed->hi <= s->frame->counter->hi) s->last = closed;
  s->frame->last = s->last;
  if (pass->exits && m->tr->flow->loops[s->r->loop].has_results) {
    if (s->last != closed) remember(m, was_reached(m, s, s->last));
    remember(m, at(m, s, s->frame->invariant, s->last));
    if (s->last != closed) remember(m, term_not(t, at(m, s, pass->continues, s->last)));
  }
  for (const arrival *exit = pass->exits; exit && entry; exit = exit->next) {
    for (uint32_t slot = 0; slot < slot_count(m, exit->target); slot++)
      if (exit->values[slot].x) exit->values[slot].x = at(m, s, exit->values[slot].x, s->last);
    path *halves[2] = {entry, NULL};
    if (exit->next)
      split_path(m, entry, at(m, s, relative_to(m, exit->path, NULL), s->last), halves);
    deliver(m, halves[0], exit->target, exit->values);
    entry = halves[1];
  }
}

static void summarise(machine *m, const recurrences *r, path *entry) {
  summary s = {
      .r = r, .entered = entry->guard, .unknowns = SMEM_NEW(m->t->arena, term *, r->count)};
  term *monotone = monotone_condition(m, r, &s.is_whole);
  wide limit = wide_min(r->last_iteration, iteration_limit(m, monotone, r->counter));
  s.frame = enter_loop_frame(m, r->loop, wide_max(limit, 1));
  s.monotone = term_replace(m->t, monotone, r->counter, s.frame->counter);
  term *outer_landed = m->next_landed;
  iteration pass = run_summary(m, &s);
  m->next_landed = outer_landed;
  describe_iterations(m, &s, &pass);
  leave_frame(m);
  collapse_polling(m, s.frame, pass.exits, s.entered);
  leave_loop(m, &s, &pass, entry);
}

// Probing forgets the local tables that the loop writes, which unrolling does not need to.
static recurrences probe_keeping_tables(machine *m, smem_id loop) {
  if (!m->tr->flow->loops[loop].wants_constants) return probe_loop(m, loop);
  const struct stored **stores = m->stores;
  smem_id count = m->tr->kernel->blocks[0].end;
  m->stores = SMEM_NEW(m->t->arena, const struct stored *, count);
  for (smem_id local = 0; local < count; local++) m->stores[local] = stores[local];
  recurrences r = probe_loop(m, loop);
  m->stores = stores;
  return r;
}

void run_loop(machine *m, smem_id loop, path *entry) {
  const smem_loop *l = &m->tr->kernel->loops[loop];
  const loop_flow *f = &m->tr->flow->loops[loop];
  if (!f->live || (m->probing && !f->has_results)) {
    step_over(m, loop, entry);
    return;
  }
  recurrences r = probe_keeping_tables(m, loop);
  unsigned unrolled = iterations_to_unroll(m, &r);
  for (unsigned i = 0; i < unrolled; i++) {
    run_blocks(m, entry, l->header, l->end);
    entry = join(m, l->header);
    if (!entry) return;
  }
  if (unrolled) r = probe_loop(m, loop);
  if (!m->probing) bound_open_variables(m, &r);
  summarise(m, &r, entry);
}
