// How long a loop runs.
#include "trace/steps.h"

enum { UNROLL_BUDGET = 150000 };

// This only picks a number: whatever is left after that many iterations is summarised.
static unsigned count_iterations(machine *m, const recurrences *r) {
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

typedef struct {
  machine *m;
  const recurrences *r;
  unsigned iterations;
} count;

static void try_counting(void *context) {
  count *c = context;
  c->iterations = count_iterations(c->m, c->r);
}

unsigned iterations_to_unroll(machine *m, const recurrences *r) {
  count c = {m, r, 0};
  terms_try(m->t, try_counting, &c);
  return c.iterations;
}

// form = *slope * counter + *rest, with neither depending on the counter.
static bool is_linear(machine *m, term *form, term *counter, term **slope, term **rest) {
  term_factor(m->t, form, counter, slope, rest);
  return !term_mentions(m->t, *slope, counter->symbol) &&
         !term_mentions(m->t, *rest, counter->symbol);
}

bool is_monotone(machine *m, term *formula, term *counter) {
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

term *steps_until(machine *m, term *comparison, term *counter) {
  term *pace = NULL, *room = NULL;
  if (!is_approach(m, comparison, counter, &pace, &room) || !term_is_constant(pace)) return NULL;
  return term_div_by(m->t, term_plus(m->t, room, pace->lo - 1), pace->lo);
}

// Written so that its range ends where that of the lower one does.
static term *smaller(terms *t, term *a, term *b) {
  if (a->hi > b->hi) return smaller(t, b, a);
  term *more = term_sub(t, b, a);
  return term_add(t, a, term_choice(t, term_at_most(t, more, 0), more, term_constant(t, 0)));
}

term *first_failure(machine *m, term *condition, term *counter) {
  terms *t = m->t;
  term *steps = NULL;
  for (uint32_t i = 0; i < conjunct_count(condition); i++) {
    term *own = steps_until(m, conjunct(condition, i), counter);
    if (!own) return NULL;
    steps = steps ? smaller(t, steps, own) : own;
  }
  return steps ? term_choice(t, term_at_least(t, steps, 0), steps, term_constant(t, 0)) : NULL;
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
