#include "trace/steps.h"

const symbol *placeholder_in(thread_state *here, const recurrences *r, term *x, bool open_only) {
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (v->placeholder && !(open_only && v->closed.x) &&
        term_mentions(here->t, x, v->placeholder->symbol))
      return v->placeholder->symbol;
  }
  return NULL;
}

term *read_as_placeholder(thread_state *here, const recurrence *v, value x) {
  return v->is_signed && v->bits > 1 ? as_signed(here, x, v->bits) : as_unsigned(here, x, v->bits);
}

size_t bind_placeholders(const recurrences *r, term *const *values, binding *bindings) {
  size_t count = 0;
  for (uint32_t i = 0; i < r->count; i++)
    if (values[i]) bindings[count++] = (binding){r->variables[i].placeholder, values[i]};
  return count;
}

term **advanced(thread_state *here, const recurrences *r, term *const *values, term *iteration) {
  binding *bindings = SMEM_NEW(here->t->arena, binding, r->count + 1);
  term **next = SMEM_NEW(here->t->arena, term *, r->count);
  size_t count = bind_placeholders(r, values, bindings);
  if (iteration) bindings[count++] = (binding){r->counter, iteration};
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (!v->placeholder || !v->next.x) continue;
    term *x = term_substitute(here->t, v->next.x, bindings, count);
    if (!placeholder_in(here, r, x, false) && x->depth < 3 * MAX_UNROLL)
      next[i] = read_as_placeholder(here, v, (value){x, v->next.exact});
  }
  return next;
}

term **first_values(thread_state *here, const recurrences *r, bool open_only) {
  term **values = SMEM_NEW(here->t->arena, term *, r->count);
  for (uint32_t i = 0; i < r->count; i++) {
    const recurrence *v = &r->variables[i];
    if (v->placeholder && !(open_only && v->closed.x && !v->is_periodic))
      values[i] = read_as_placeholder(here, v, v->first);
  }
  return values;
}

term **closed_values(thread_state *here, const recurrences *r) {
  term **values = SMEM_NEW(here->t->arena, term *, r->count);
  for (uint32_t i = 0; i < r->count; i++)
    if (r->variables[i].closed.x)
      values[i] = read_as_placeholder(here, &r->variables[i], r->variables[i].closed);
  return values;
}

bool is_guessed_anew(term *x, void *counter) {
  return x->symbol && x->count && x->symbol->id > ((term *)counter)->symbol->id;
}

term *closed_part(thread_state *here, const recurrences *r, term *const *values, term *iteration,
                  bool *whole) {
  binding *bindings = SMEM_NEW(here->t->arena, binding, r->count + 1);
  size_t count = bind_placeholders(r, values, bindings);
  if (iteration) bindings[count++] = (binding){r->counter, iteration};
  term *known = here->t->truth;
  for (uint32_t i = 0; i < conjunct_count(r->continues); i++) {
    term *part = term_substitute(here->t, conjunct(r->continues, i), bindings, count);
    if (placeholder_in(here, r, part, false))
      *whole = false;
    else
      known = term_and(here->t, known, part);
  }
  return known;
}

typedef struct {
  smem_arena *arena;
  term_list found;
} comparisons;

static bool collect_comparison(term *x, void *context) {
  comparisons *all = context;
  if (term_is_comparison(x)) SMEM_PUSH(all->arena, all->found, x);
  return false;
}

term_list steady_tests(thread_state *here, const recurrences *r, term *const *steps) {
  comparisons all = {.arena = here->t->arena};
  for (uint32_t i = 0; i < r->count; i++)
    if (steps[i] && !r->variables[i].closed.x)
      term_find(here->t, steps[i], collect_comparison, &all);
  term_list tests = {0};
  for (size_t i = 0; i < 2 * all.found.count; i++) {
    term *test = i % 2 ? term_not(here->t, all.found.items[i / 2]) : all.found.items[i / 2];
    bool is_new = true;
    for (size_t j = 0; j < tests.count; j++) is_new &= tests.items[j] != test;
    if (is_new && term_mentions(here->t, test, r->counter->symbol) &&
        !placeholder_in(here, r, test, false) &&
        !term_find(here->t, test, is_guessed_anew, r->counter) &&
        is_monotone(here, test, r->counter))
      SMEM_PUSH(here->t->arena, tests, test);
  }
  return tests;
}

static bool is_test(term *x, void *unused) {
  (void)unused;
  return term_is_comparison(x);
}

term *by_role(terms *t, term *x) {
  term *role = term_find(t, x, is_test, NULL);
  if (!role) return x;
  if (role->kind == TERM_BELOW || role->kind == TERM_UNEQUAL) role = term_not(t, role);
  return term_choice(t, role, term_assuming(t, x, role), term_assuming(t, x, term_not(t, role)));
}
