// Closed forms for variables that go round a cycle, or copy the iteration before.
#include "trace/steps.h"

enum { MAX_STAGES = MAX_CYCLE / 2, MAX_CYCLE_DEPTH = 24 };

static void give_closed_form(thread_state *here, recurrence *v, term *x) {
  v->closed = value_of(here, x, v->bits);
  if (v->bits > 1) v->closed.exact = v->is_signed ? IS_SIGNED : IS_UNSIGNED;
}

static term **advanced_in_cycle(thread_state *here, const recurrences *r, term *const *values) {
  term **next = advanced(here, r, values, NULL);
  for (uint32_t i = 0; i < r->count; i++) {
    if (!next[i] || next[i]->depth > MAX_CYCLE_DEPTH ||
        term_mentions(here->t, next[i], r->counter->symbol))
      next[i] = NULL;
    else
      next[i] = by_role(here->t, next[i]);
  }
  return next;
}

// Toggling bits twice gives another term for the same number.
static bool is_same_state(thread_state *here, const recurrences *r, term *a, term *b) {
  if (a == b || !a || !b) return a == b;
  return here->tr->slice->loops[r->loop].toggles && !term_is_formula(a) && a->lo <= b->hi &&
         b->lo <= a->hi && !term_is_constant(term_sub(here->t, a, b)) &&
         holds_here(here, here->t->truth, term_eq(here->t, a, b));
}

// If the step function brings a variable back to itself in `period` steps, starting from its first
// value and whatever the variables outside the cycle are, it does so for ever.
static bool close_cycle(thread_state *here, recurrences *r, unsigned period) {
  term **states[MAX_CYCLE + 1] = {first_values(here, r, true)};
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (unsigned i = 0; i < period; i++) states[i + 1] = advanced_in_cycle(here, r, states[i]);
    for (uint32_t i = 0; i < r->count; i++) {
      bool returns = is_same_state(here, r, states[0][i], states[period][i]);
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
      give_closed_form(here, v, term_cycle(here->t, r->counter, values, period));
      v->is_periodic = true;
    }
    all_closed &= !v->placeholder || v->closed.x;
  }
  return all_closed;
}

bool close_cycles(thread_state *here, recurrences *r) {
  bool all_closed = false;
  for (unsigned period = 1; period <= MAX_STAGES && !all_closed; period++)
    all_closed = close_cycle(here, r, period);
  return all_closed;
}

// A variable that the body sets from closed forms alone has their value of one iteration ago.
bool close_copies(thread_state *here, recurrences *r) {
  terms *t = here->t;
  term **next = advanced(here, r, closed_values(here, r), NULL);
  bool all_closed = true;
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &r->variables[i];
    if (v->placeholder && !v->closed.x && next[i] &&
        !term_find(t, next[i], is_guessed_anew, r->counter)) {
      term *before = term_replace(t, next[i], r->counter, term_plus(t, r->counter, -1));
      term *first = read_as_placeholder(here, v, v->first);
      bool fits_first = term_replace(t, before, r->counter, term_constant(t, 0)) == first;
      give_closed_form(here, v,
                       fits_first ? before
                                  : term_choice(t, term_at_least(t, r->counter, 1), before, first));
    }
    all_closed &= !v->placeholder || v->closed.x;
  }
  return all_closed;
}

// A first value as it is in a long run, if it is the same whenever the tests start out true.
static term *steady_start(thread_state *here, const recurrences *r, term *first, term *steady) {
  terms *t = here->t;
  term *at_start = term_replace(t, steady, r->counter, term_constant(t, -1));
  term *x =
      term_assuming(t, first, term_replace(t, steady, r->counter, term_constant(t, LONG_RUN)));
  return holds_here(here, at_start, term_eq(t, x, first)) ? x : first;
}

// A pipeline stops fetching near its end, so its state cycles only until then. If such a test held
// in the iteration before, it held in all earlier ones. The state is followed one step further.
void close_steady_cycles(thread_state *here, recurrences *r) {
  terms *t = here->t;
  recurrences early = *r;
  early.variables = SMEM_NEW(t->arena, recurrence, r->count);
  term **steps = SMEM_NEW(t->arena, term *, r->count);
  binding *bindings = SMEM_NEW(t->arena, binding, r->count);
  size_t count = bind_placeholders(r, closed_values(here, r), bindings);
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &early.variables[i];
    *v = r->variables[i];
    if (v->placeholder) steps[i] = v->next.x = term_substitute(t, v->next.x, bindings, count);
  }
  term_list tests = steady_tests(here, r, steps);
  term *steady = t->truth;
  for (size_t i = 0; i < tests.count; i++) steady = term_and(t, steady, tests.items[i]);
  if (steady == t->truth) return;

  for (recurrence *v = early.variables; v < early.variables + r->count; v++) {
    if (!v->placeholder) continue;
    v->first.x = steady_start(here, r, v->first.x, steady);
    v->next.x = term_assuming(t, v->next.x, steady);
  }
  close_cycles(here, &early);
  term **cycle = closed_values(here, &early), **after = advanced(here, r, cycle, NULL);
  term *before = term_plus(t, r->counter, -1);
  term *is_steady = term_replace(t, steady, r->counter, before);
  term *is_first = term_at_most(t, r->counter, 0);
  r->steady = term_or(t, is_first, term_replace(t, is_steady, r->counter, before));
  for (uint32_t i = 0; i < r->count; i++) {
    recurrence *v = &r->variables[i];
    if (v->closed.x || !after[i] || term_find(t, after[i], is_guessed_anew, r->counter) ||
        !cycle[i])
      continue;
    term *ended = term_tabulated(t, term_assuming(t, after[i], term_not(t, steady)));
    term *x = term_choice(t, is_first, read_as_placeholder(here, v, v->first),
                          term_replace(t, ended, r->counter, before));
    v->cycle = term_choice(t, is_steady, cycle[i], x);
  }
}
