// How long a loop runs.
#include "trace/permutations.h"
#include "trace/steps.h"

enum { UNROLL_BUDGET = 150000, FEW_PICKS = 4 };

// This only picks a number: whatever is left after that many iterations is summarised.
static unsigned count_iterations(thread_state *here, const recurrences *r) {
  const sliced_loop *l = &here->tr->slice->loops[r->loop];
  if (r->continues == here->t->falsity) return 1;
  if (l->synchronises && !l->acts && here->tr->slice->has_split_barriers) return 0;
  bool has_open = false, only_picks = !l->wants_constants, whole = true;
  for (const recurrence *v = r->variables; v < r->variables + r->count; v++) {
    if (!v->placeholder || v->closed.x) continue;
    if (may_permute(here, v)) return 0;
    has_open = true;
    only_picks &= is_picked_by_data(here, r, v);
  }
  if (here->executed > UNROLL_BUDGET || !(has_open || l->wants_constants)) return 0;
  term **values = first_values(here, r, false), *guard = here->guard;
  unsigned settled = 0;
  for (unsigned done = 1; done <= MAX_UNROLL; done++) {
    term *iteration = term_constant(here->t, done - 1);
    guard = term_and(here->t, guard, closed_part(here, r, values, iteration, &whole));
    if (guard == here->t->falsity) return done;
    // A long chain of choices between picks and exits tells less than their limits.
    if (only_picks && (done > FEW_PICKS || here->follows_rows) && guard != here->guard) return 0;
    term **next = advanced(here, r, values, iteration);
    bool moves = false;
    for (uint32_t i = 0; i < r->count; i++)
      moves |=
          !r->variables[i].closed.x && next[i] != values[i] && next[i] && term_is_constant(next[i]);
    if (moves) settled = done;
    if (conjunct_count(guard) > conjunct_count(here->guard) + MAX_UNROLL / 2) break;
    values = next;
  }
  return settled <= MAX_UNROLL / 2 && whole ? settled : 0;
}

typedef struct {
  thread_state *here;
  const recurrences *r;
  unsigned iterations;
} count;

static void try_counting(void *context) {
  count *c = context;
  c->iterations = count_iterations(c->here, c->r);
}

unsigned iterations_to_unroll(thread_state *here, const recurrences *r) {
  count c = {here, r, 0};
  terms_try(here->t, try_counting, &c);
  return c.iterations;
}

// form = *slope * counter + *rest, with neither depending on the counter.
static bool is_linear(thread_state *here, term *form, term *counter, term **slope, term **rest) {
  term_factor(here->t, form, counter, slope, rest);
  return !term_mentions(here->t, *slope, counter->symbol) &&
         !term_mentions(here->t, *rest, counter->symbol);
}

bool is_monotone(thread_state *here, term *formula, term *counter) {
  if (!term_mentions(here->t, formula, counter->symbol)) return true;
  if (!term_is_comparison(formula)) {
    for (uint32_t i = 0; i < formula->count; i++)
      if (!is_monotone(here, formula->args[i], counter)) return false;
    return true;
  }
  term *slope = NULL, *rest = NULL;
  if (!is_linear(here, formula->args[0], counter, &slope, &rest)) return false;
  return (formula->kind == TERM_AT_LEAST && slope->hi <= 0) ||
         (formula->kind == TERM_BELOW && slope->lo >= 0);
}

// Counting up from 0, `counter != n` first fails where `counter < n` does, unless n is negative.
static term *as_inequality(thread_state *here, term *formula, term *counter) {
  terms *t = here->t;
  term *slope = NULL, *rest = NULL;
  if (formula->kind != TERM_UNEQUAL || !is_linear(here, formula->args[0], counter, &slope, &rest) ||
      !term_is_constant(slope) || wide_abs(slope->lo) != 1)
    return formula;
  term *end = term_times(t, term_plus(t, rest, -formula->value), -slope->lo);
  return term_or(t, term_at_most(t, end, -1), term_lt(t, counter, end));
}

term *monotone_condition(thread_state *here, const recurrences *r, bool *whole) {
  *whole = true;
  term *closed = closed_part(here, r, closed_values(here, r), NULL, whole),
       *monotone = here->t->truth;
  for (uint32_t i = 0; i < conjunct_count(closed); i++) {
    term *part = as_inequality(here, conjunct(closed, i), r->counter);
    if (is_monotone(here, part, r->counter))
      monotone = term_and(here->t, monotone, part);
    else
      *whole = false;
  }
  return monotone;
}

// Whether the formula is counter * *pace < *room with a positive pace. A test for equality is
// not: the counter may step over it.
static bool is_approach(thread_state *here, term *formula, term *counter, term **pace,
                        term **room) {
  terms *t = here->t;
  if ((formula->kind != TERM_AT_LEAST && formula->kind != TERM_BELOW) ||
      !is_linear(here, formula->args[0], counter, pace, room))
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

term *steps_until(thread_state *here, term *comparison, term *counter) {
  term *pace = NULL, *room = NULL;
  if (!is_approach(here, comparison, counter, &pace, &room) || !term_is_constant(pace)) return NULL;
  return term_div_by(here->t, term_plus(here->t, room, pace->lo - 1), pace->lo);
}

// Written so that its range ends where that of the lower one does.
static term *smaller(terms *t, term *a, term *b) {
  if (a->hi > b->hi) return smaller(t, b, a);
  term *more = term_sub(t, b, a);
  return term_add(t, a, term_choice(t, term_at_most(t, more, 0), more, term_constant(t, 0)));
}

term *first_failure(thread_state *here, term *condition, term *counter) {
  terms *t = here->t;
  term *steps = NULL;
  for (uint32_t i = 0; i < conjunct_count(condition); i++) {
    term *own = steps_until(here, conjunct(condition, i), counter);
    if (!own) return NULL;
    steps = steps ? smaller(t, steps, own) : own;
  }
  return steps ? term_choice(t, term_at_least(t, steps, 0), steps, term_constant(t, 0)) : NULL;
}

wide iteration_limit(thread_state *here, term *condition, term *counter) {
  wide limit = condition == here->t->falsity ? 0 : MAX_ITERATIONS;
  for (uint32_t i = 0; i < conjunct_count(condition); i++) {
    term *pace = NULL, *room = NULL;
    if (is_approach(here, conjunct(condition, i), counter, &pace, &room))
      limit = wide_min(limit, wide_ceil(wide_max(room->hi, 0), pace->lo));
  }
  return limit;
}
