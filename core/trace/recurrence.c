// Closed forms for a loop's variables: affine, periodic, and copies of the previous iteration.
// Each is proved by induction from the body's own terms, so it holds for every trip count.
#include "trace/recurrence.h"
#include "trace/question.h"

enum { MAX_STAGES = MAX_CYCLE / 2, MAX_UNROLL = 66, UNROLL_BUDGET = 150000, MAX_CYCLE_DEPTH = 24 };

static const symbol *placeholder_in(machine *m, const recurrences *r, term *x, bool open_only) {
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (v->placeholder && !(open_only && v->closed.x) &&
        term_mentions(m->t, x, v->placeholder->symbol))
      return v->placeholder->symbol;
  }
  return NULL;
}

static bool is_invariant(machine *m, const recurrences *r, term *x) {
  return !term_mentions(m->t, x, r->counter->symbol) && !placeholder_in(m, r, x, false);
}

static term *read_as_placeholder(machine *m, const recurrence *v, value x) {
  return v->is_signed && v->bits > 1 ? as_signed(m, x, v->bits) : as_unsigned(m, x, v->bits);
}

// Either reading is right; the one that the loop uses gives terms without remainders.
static bool is_read_as_signed(const machine *m, const smem_loop *loop, smem_id phi) {
  const smem_kernel *kernel = m->tr->kernel;
  if (phi >= kernel->inst_count || kernel->insts[phi].flags & SMEM_POINTER) return true;
  int votes = 0;
  for (smem_id id = phi; id < kernel->blocks[loop->end - 1].end; id++) {
    const smem_inst *user = &kernel->insts[id];
    smem_op op = user->op;
    if (user->operand_count == 0 ||
        (user->operands[0] != phi && user->operands[user->operand_count > 1] != phi))
      continue;
    if (user->flags & SMEM_NO_SIGNED_WRAP && op != SMEM_OP_OFFSET) return true;
    votes += op == SMEM_OP_SLT || op == SMEM_OP_SLE || op == SMEM_OP_SEXT || op == SMEM_OP_SDIV ||
             op == SMEM_OP_SREM || op == SMEM_OP_ASHR;
    votes -= op == SMEM_OP_ULT || op == SMEM_OP_ULE || op == SMEM_OP_ZEXT || op == SMEM_OP_UDIV ||
             op == SMEM_OP_UREM || op == SMEM_OP_LSHR;
  }
  return votes > 0;
}

static void make_placeholder(machine *m, const smem_loop *loop, recurrence *v) {
  v->bits = bits_of(m, v->id);
  v->first = m->values[v->id];
  v->is_signed = v->bits > 1 && is_read_as_signed(m, loop, v->id);
  symbol *s = symbol_for(m, v->id, NULL);
  s->lo = v->is_signed ? -wide_power(v->bits - 1) : 0;
  s->hi = s->lo + wide_power(v->bits) - 1;
  // It depends on the thread, so that nothing is concluded from its being uniform.
  v->placeholder = term_apply(m->t, s, m->tr->thread, 3);
  s->per_thread = true;
  m->values[v->id] = value_of(m, v->placeholder, v->bits);
  if (v->bits > 1) m->values[v->id].exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
}

// Induction: in an iteration that goes on, and whose accesses are inside their objects, the step
// stays inside the type. Accesses are proved, checked or assumed to be inside.
static bool never_wraps(machine *m, const recurrences *r, const recurrence *v, term *step,
                        size_t first_event) {
  terms *t = m->t;
  term *next = term_add(t, v->placeholder, step), *first = read_as_placeholder(m, v, v->first);
  inquiry in = {0};
  inquiry_start(&in, m->tr);
  inquiry_goal(&in, term_not(t, term_between(t, next, v->placeholder->lo, v->placeholder->hi)));
  inquiry_happens(&in, &(event){.guard = term_and(t, m->guard, r->continues), .facts = m->facts},
                  NULL);
  if (step->lo >= 0) inquiry_given(&in, term_le(t, first, v->placeholder));
  if (step->hi <= 0) inquiry_given(&in, term_le(t, v->placeholder, first));
  if (inquiry_refuted(&in, EFFORT_QUICK, NULL)) return true;
  size_t known = in.q.context.count;
  for (size_t i = first_event; i < m->tr->events.count; i++) {
    const event *e = &m->tr->events.items[i];
    if (e->kind != EVENT_ACCESS || !e->offset || !m->tr->checked[e->region] ||
        e->frame->counter != r->counter || !term_mentions(t, e->offset, v->placeholder->symbol))
      continue;
    inquiry_given(&in, term_if(t, e->guard, plausibly_inside(m->tr, e)));
  }
  return in.q.context.count > known && inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

static void close_affine(machine *m, recurrences *r, recurrence *v, size_t first_event) {
  terms *t = m->t;
  unsigned reading = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
  term *step = term_sub(t, v->next.x, v->placeholder);
  bool exact = v->next.exact & reading;
  v->keeps_origin = !(step->uses & (USES_OBJECT | USES_WILD));
  v->grows = exact && step->lo >= 0;
  if (!exact || !is_invariant(m, r, step)) {
    step = term_congruent(t, step, wide_power(v->bits));
    if (!is_invariant(m, r, step)) return;
    exact = never_wraps(m, r, v, step, first_event);
  }
  if (wide_abs(step->lo) > wide_power(64) || wide_abs(step->hi) > wide_power(64)) return;
  term *first = exact ? read_as_placeholder(m, v, v->first) : v->first.x;
  v->closed = (value){term_add(t, first, term_mul(t, r->counter, step)), exact ? reading : 0};
  if (exact && step->lo > 0)
    r->last_iteration = wide_min(r->last_iteration, (v->placeholder->hi - first->lo) / step->lo);
  if (exact && step->hi < 0)
    r->last_iteration = wide_min(r->last_iteration, (first->hi - v->placeholder->lo) / -step->hi);
}

static size_t bind_placeholders(const recurrences *r, term *const *values, binding *bindings) {
  size_t count = 0;
  for (uint32_t i = 0; i < r->count; i++)
    if (values[i]) bindings[count++] = (binding){r->variables[i].placeholder, values[i]};
  return count;
}

// The variables' values after one more iteration; null where that needs more than `values` holds.
static term **advanced(machine *m, const recurrences *r, term *const *values, term *iteration) {
  binding *bindings = SMEM_NEW(m->t->arena, binding, r->count + 1);
  term **next = SMEM_NEW(m->t->arena, term *, r->count);
  size_t count = bind_placeholders(r, values, bindings);
  if (iteration) bindings[count++] = (binding){r->counter, iteration};
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (!v->placeholder || !v->next.x) continue;
    term *x = term_substitute(m->t, v->next.x, bindings, count);
    if (!placeholder_in(m, r, x, false) && x->depth < 3 * MAX_UNROLL)
      next[i] = read_as_placeholder(m, v, (value){x, v->next.exact});
  }
  return next;
}

static term **first_values(machine *m, const recurrences *r, bool open_only) {
  term **values = SMEM_NEW(m->t->arena, term *, r->count);
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (v->placeholder && !(open_only && v->closed.x && !v->is_periodic))
      values[i] = read_as_placeholder(m, v, v->first);
  }
  return values;
}

static void give_closed_form(machine *m, recurrence *v, term *x) {
  v->closed = value_of(m, x, v->bits);
  if (v->bits > 1) v->closed.exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
}

static term **advanced_in_cycle(machine *m, const recurrences *r, term *const *values) {
  term **next = advanced(m, r, values, NULL);
  for (uint32_t i = 0; i < r->count; i++)
    if (next[i] &&
        (next[i]->depth > MAX_CYCLE_DEPTH || term_mentions(m->t, next[i], r->counter->symbol)))
      next[i] = NULL;
  return next;
}

// If the step function brings a variable back to itself in `period` steps, starting from its first
// value and whatever the variables outside the cycle are, it does so for ever.
static bool close_cycle(machine *m, recurrences *r, unsigned period) {
  term **states[MAX_CYCLE + 1] = {first_values(m, r, true)};
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (unsigned i = 0; i < period; i++) states[i + 1] = advanced_in_cycle(m, r, states[i]);
    for (uint32_t i = 0; i < r->count; i++) {
      bool returns = states[0][i] == states[period][i];
      for (unsigned j = 1; j < period; j++) returns &= states[j][i] != NULL;
      shrank |= states[0][i] && !returns;
      if (!returns) states[0][i] = NULL;
    }
  }
  bool all_closed = true;
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &r->variables[i];
    if (states[0][i] && !v->closed.x) {
      term *values[MAX_CYCLE];
      for (unsigned j = 0; j < period; j++) values[j] = states[j][i];
      give_closed_form(m, v, term_cycle(m->t, r->counter, values, period));
      v->is_periodic = true;
    }
    all_closed &= !v->placeholder || v->closed.x;
  }
  return all_closed;
}

static term **closed_values(machine *m, const recurrences *r) {
  term **values = SMEM_NEW(m->t->arena, term *, r->count);
  for (uint32_t i = 0; i < r->count; i++)
    if (r->variables[i].closed.x)
      values[i] = read_as_placeholder(m, &r->variables[i], r->variables[i].closed);
  return values;
}

static bool is_guessed_anew(term *x, void *counter) {
  return x->symbol && x->count && x->symbol->id > ((term *)counter)->symbol->id;
}

// A variable that the body sets from closed forms alone has their value of one iteration ago.
static bool close_copies(machine *m, recurrences *r) {
  terms *t = m->t;
  term **next = advanced(m, r, closed_values(m, r), NULL);
  bool all_closed = true;
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &r->variables[i];
    if (v->placeholder && !v->closed.x && next[i] &&
        !term_find(t, next[i], is_guessed_anew, r->counter)) {
      term *before = term_replace(t, next[i], r->counter, term_plus(t, r->counter, -1));
      give_closed_form(m, v,
                       term_choice(t, term_at_least(t, r->counter, 1), before,
                                   read_as_placeholder(m, v, v->first)));
    }
    all_closed &= !v->placeholder || v->closed.x;
  }
  return all_closed;
}

static bool close_cycles(machine *m, recurrences *r) {
  bool all_closed = false;
  // The parity of an mbarrier's phase takes two rounds to come back.
  unsigned longest = m->tr->flow->has_split_barriers ? MAX_CYCLE : MAX_STAGES;
  for (unsigned period = 1; period <= longest && !all_closed; period++)
    all_closed = close_cycle(m, r, period);
  return all_closed;
}

static bool is_monotone(machine *m, term *formula, term *counter);

typedef struct {
  smem_arena *arena;
  term_list found;
} comparisons;

static bool collect_comparison(term *x, void *context) {
  comparisons *all = context;
  if (term_is_comparison(x)) SMEM_PUSH(all->arena, all->found, x);
  return false;
}

// The tests in the steps that hold in the first iterations, and never again once they fail.
static term *steady_condition(machine *m, const recurrences *r) {
  comparisons all = {.arena = m->t->arena};
  for (const recurrence *v = r->variables; v < r->variables + r->count; v++)
    if (v->placeholder && !v->closed.x) term_find(m->t, v->next.x, collect_comparison, &all);
  term *steady = m->t->truth;
  for (size_t i = 0; i < 2 * all.found.count; i++) {
    term *test = i % 2 ? term_not(m->t, all.found.items[i / 2]) : all.found.items[i / 2];
    if (term_mentions(m->t, test, r->counter->symbol) && !placeholder_in(m, r, test, false) &&
        !term_find(m->t, test, is_guessed_anew, r->counter) && is_monotone(m, test, r->counter))
      steady = term_and(m->t, steady, test);
  }
  return steady;
}

// A pipeline stops fetching near its end, so its state cycles only until then. If such a test held
// in the iteration before, it held in all earlier ones. The state is followed one step further.
static void close_steady_cycles(machine *m, recurrences *r) {
  terms *t = m->t;
  recurrences early = *r;
  early.variables = SMEM_NEW(t->arena, recurrence, r->count);
  binding *bindings = SMEM_NEW(t->arena, binding, r->count);
  size_t count = bind_placeholders(r, closed_values(m, r), bindings);
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &early.variables[i];
    *v = r->variables[i];
    if (v->placeholder) v->next.x = term_substitute(t, v->next.x, bindings, count);
  }
  term *steady = steady_condition(m, &early);
  if (steady == t->truth) return;
  term *at_start = term_replace(t, steady, r->counter, term_constant(t, -1));
  for (recurrence *v = early.variables; v < early.variables + r->count; v++) {
    if (!v->placeholder) continue;
    v->first.x = term_assuming(t, v->first.x, at_start);
    v->next.x = term_assuming(t, v->next.x, steady);
  }
  close_cycles(m, &early);
  term **cycle = closed_values(m, &early), **after = advanced(m, r, cycle, NULL);
  term *before = term_plus(t, r->counter, -1);
  term *is_steady = term_replace(t, steady, r->counter, before);
  term *is_first = term_at_most(t, r->counter, 0);
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &r->variables[i];
    if (v->closed.x || !after[i] || term_find(t, after[i], is_guessed_anew, r->counter) ||
        !cycle[i])
      continue;
    term *ended = term_tabulated(t, term_assuming(t, after[i], term_not(t, steady)));
    term *x = term_choice(t, is_first, read_as_placeholder(m, v, v->first),
                          term_replace(t, ended, r->counter, before));
    v->cycle = term_choice(t, is_steady, cycle[i], x);
  }
  r->steady = term_or(t, is_first, term_replace(t, is_steady, r->counter, before));
}

static void find_closed_forms(machine *m, recurrences *r, size_t first_event) {
  bool all_closed = true;
  for (recurrence *v = r->variables; v < r->variables + r->count; v++) {
    if (v->placeholder && v->bits > 1) close_affine(m, r, v, first_event);
    all_closed &= !v->placeholder || v->closed.x;
  }
  if (all_closed || close_copies(m, r) || close_cycles(m, r) || close_copies(m, r)) return;
  close_steady_cycles(m, r);
}

recurrences probe_loop(machine *m, smem_id loop) {
  const smem_loop *l = &m->tr->kernel->loops[loop];
  recurrences r = {
      .loop = loop, .count = slot_count(m, l->header), .last_iteration = MAX_ITERATIONS};
  r.variables = SMEM_NEW(m->t->arena, recurrence, r.count);
  machine before = *m;
  size_t first_event = m->tr->events.count;
  m->probing = true;
  r.counter = enter_loop_frame(m, loop, MAX_ITERATIONS)->counter;
  for (uint32_t i = 0; i < r.count; i++) {
    r.variables[i].id = slot_value(m, l->header, i);
    if (r.variables[i].id != SMEM_NONE) make_placeholder(m, l, &r.variables[i]);
  }
  iteration pass = run_iteration(m, loop, m->guard);
  r.continues = pass.continues;
  leave_frame(m);
  m->guard = before.guard;
  m->facts = before.facts;
  m->probing = before.probing;
  m->has_accessed = before.has_accessed;
  for (recurrence *v = r.variables; v < r.variables + r.count; v++) {
    if (!v->placeholder) continue;
    if (pass.latch) v->next = m->values[v->id];
    m->values[v->id] = v->first;
  }
  if (pass.latch) find_closed_forms(m, &r, first_event);
  m->tr->events.count = first_event;
  return r;
}

static term *closed_part(machine *m, const recurrences *r, term *const *values, term *iteration,
                         bool *whole) {
  binding *bindings = SMEM_NEW(m->t->arena, binding, r->count + 1);
  size_t count = bind_placeholders(r, values, bindings);
  if (iteration) bindings[count++] = (binding){r->counter, iteration};
  term *known = m->t->truth;
  for (uint32_t i = 0; i < conjunct_count(r->continues); i++) {
    term *part = term_substitute(m->t, conjunct(r->continues, i), bindings, count);
    if (placeholder_in(m, r, part, false))
      *whole = false;
    else
      known = term_and(m->t, known, part);
  }
  return known;
}

// This only picks a number: whatever is left after that many iterations is summarised.
unsigned iterations_to_unroll(machine *m, const recurrences *r) {
  const loop_flow *l = &m->tr->flow->loops[r->loop];
  if (r->continues == m->t->falsity) return 1;
  if (l->synchronises && !l->acts && m->tr->flow->has_split_barriers) return 0;
  bool has_open = false, whole = true;
  for (uint32_t i = 0; i < r->count; i++)
    has_open |= r->variables[i].placeholder && !r->variables[i].closed.x;
  if (m->executed > UNROLL_BUDGET || !(has_open || l->wants_constants)) return 0;
  term **values = first_values(m, r, false), *guard = m->guard;
  unsigned settled = 0;
  for (unsigned done = 1; done <= MAX_UNROLL; done++) {
    term *iteration = term_constant(m->t, done - 1);
    guard = term_and(m->t, guard, closed_part(m, r, values, iteration, &whole));
    if (guard == m->t->falsity) return done;
    term **next = advanced(m, r, values, iteration);
    bool moves = false;
    for (uint32_t i = 0; i < r->count; i++)
      moves |=
          !r->variables[i].closed.x && next[i] != values[i] && next[i] && term_is_constant(next[i]);
    if (moves) settled = done;
    if (conjunct_count(guard) > conjunct_count(m->guard) + MAX_UNROLL / 2) break;
    values = next;
  }
  return settled <= MAX_UNROLL / 2 && whole ? settled : 0;
}

// form = *slope * counter + *rest, with neither depending on the counter.
static bool is_linear(machine *m, term *form, term *counter, term **slope, term **rest) {
  term_factor(m->t, form, counter, slope, rest);
  return !term_mentions(m->t, *slope, counter->symbol) &&
         !term_mentions(m->t, *rest, counter->symbol);
}

static bool is_monotone(machine *m, term *formula, term *counter) {
  if (!term_mentions(m->t, formula, counter->symbol)) return true;
  if (!term_is_comparison(formula)) {
    for (uint32_t i = 0; i < formula->count; i++)
      if (!is_monotone(m, formula->args[i], counter)) return false;
    return true;
  }
  term *slope = NULL, *rest = NULL;
  if (!is_linear(m, formula->args[0], counter, &slope, &rest)) return false;
  return (formula->kind == TERM_AT_LEAST && slope->hi <= 0) ||
         (formula->kind == TERM_BELOW && slope->lo >= 0);
}

// Counting up from 0, `counter != n` first fails where `counter < n` does, unless n is negative.
static term *as_inequality(machine *m, term *formula, term *counter) {
  terms *t = m->t;
  term *slope = NULL, *rest = NULL;
  if (formula->kind != TERM_UNEQUAL || !is_linear(m, formula->args[0], counter, &slope, &rest) ||
      !term_is_constant(slope) || wide_abs(slope->lo) != 1)
    return formula;
  term *end = term_times(t, term_plus(t, rest, -formula->value), -slope->lo);
  return term_or(t, term_at_most(t, end, -1), term_lt(t, counter, end));
}

term *monotone_condition(machine *m, const recurrences *r, bool *whole) {
  *whole = true;
  term *closed = closed_part(m, r, closed_values(m, r), NULL, whole), *monotone = m->t->truth;
  for (uint32_t i = 0; i < conjunct_count(closed); i++) {
    term *part = as_inequality(m, conjunct(closed, i), r->counter);
    if (is_monotone(m, part, r->counter))
      monotone = term_and(m->t, monotone, part);
    else
      *whole = false;
  }
  return monotone;
}

// A monotone comparison, as counter * *pace < *room with a positive pace.
static bool is_approach(machine *m, term *formula, term *counter, term **pace, term **room) {
  terms *t = m->t;
  if (!term_is_comparison(formula) || !is_linear(m, formula->args[0], counter, pace, room))
    return false;
  *room = term_plus(t, *room, -formula->value);
  if (formula->kind == TERM_BELOW) {
    *room = term_times(t, *room, -1);
  } else {
    *pace = term_times(t, *pace, -1);
    *room = term_plus(t, *room, 1);
  }
  return (*pace)->lo > 0;
}

term *first_failure(machine *m, term *condition, term *counter) {
  terms *t = m->t;
  term *pace = NULL, *room = NULL, *steps = NULL;
  for (uint32_t i = 0; i < conjunct_count(condition); i++) {
    if (!is_approach(m, conjunct(condition, i), counter, &pace, &room) || !term_is_constant(pace))
      return NULL;
    term *own = term_div_by(t, term_plus(t, room, pace->lo - 1), pace->lo);
    // Without their common part, the choice between two counts is the smaller term.
    term *more = steps ? term_sub(t, steps, own) : term_constant(t, 0);
    steps = term_add(t, own, term_choice(t, term_at_most(t, more, 0), more, term_constant(t, 0)));
  }
  if (!steps) return NULL;
  return term_choice(t, term_at_least(t, steps, 0), steps, term_constant(t, 0));
}

wide iteration_limit(machine *m, term *condition, term *counter) {
  wide limit = condition == m->t->falsity ? 0 : MAX_ITERATIONS;
  for (uint32_t i = 0; i < conjunct_count(condition); i++) {
    term *pace = NULL, *room = NULL;
    if (is_approach(m, conjunct(condition, i), counter, &pace, &room))
      limit = wide_min(limit, wide_ceil(wide_max(room->hi, 0), pace->lo));
  }
  return limit;
}
