// Closed forms for counts that settle into even steps, and may stop near the loop's end, as those
// of a pipeline do. They are guessed from the first iterations of a long run, and the solver proves
// each guess by induction, or it is dropped.
#include "trace/steps.h"

// With three samples, the end of a halving loop (2, 1, 0) would pass for even steps.
enum { SAMPLES = 4, MAX_TESTS = 4 };

typedef struct {
  thread_state *here;
  recurrences *r;
  term **steady; // for each variable: its value in a long run, after the first iteration
  term **paces;
} guess;

static term *wrapped(const guess *g, uint32_t i, term *x) {
  const recurrence *v = &g->r->variables[i];
  return v->bits < 32 ? read_as_placeholder(g->here, v, (value){x, 0}) : x;
}

// Returns whether there is any.
static bool guess_steady(guess *g) {
  thread_state *here = g->here;
  const recurrences *r = g->r;
  terms *t = here->t;
  bool whole = true, any = false;
  term *lasts = closed_part(here, r, closed_values(here, r), NULL, &whole);
  lasts = term_replace(t, lasts, r->counter, term_constant(t, wide_min(LONG_RUN, r->counter->hi)));
  term **samples[SAMPLES + 1] = {first_values(here, r, false)};
  for (int n = 0; n <= SAMPLES; n++) {
    if (n) samples[n] = advanced(here, r, samples[n - 1], term_constant(t, n - 1));
    for (uint32_t i = 0; i < r->count; i++)
      if (samples[n][i]) samples[n][i] = by_role(t, term_assuming(t, samples[n][i], lasts));
  }
  for (uint32_t i = 0; i < r->count; i++) {
    term *a = samples[1][i], *b = samples[2][i], *c = samples[3][i], *d = samples[4][i];
    if (r->variables[i].closed.x || r->variables[i].bits == 1 || !a || !b || !c || !d) continue;
    term *pace = by_role(t, term_sub(t, b, a));
    if (!pace->leaves || pace != by_role(t, term_sub(t, c, b)) ||
        pace != by_role(t, term_sub(t, d, c)) || term_find(t, pace, is_guessed_anew, r->counter) ||
        term_find(t, a, is_guessed_anew, r->counter))
      continue;
    g->paces[i] = pace;
    g->steady[i] = term_add(t, a, term_mul(t, term_plus(t, r->counter, -1), pace));
    any = true;
  }
  return any;
}

static term **with_closed(const guess *g, term *const *guessed) {
  term **values = closed_values(g->here, g->r);
  for (uint32_t i = 0; i < g->r->count; i++)
    if (guessed[i]) values[i] = wrapped(g, i, guessed[i]);
  return values;
}

// Whether the step leads from the values to `wanted`, in an iteration that goes on.
static bool steps_to(const guess *g, term *const *values, uint32_t i, term *wanted, term *given) {
  thread_state *here = g->here;
  bool whole = true;
  term *next = advanced(here, g->r, values, NULL)[i];
  term *goes_on = term_and(here->t, given, closed_part(here, g->r, values, NULL, &whole));
  return next && holds_here(here, goes_on, term_eq(here->t, next, wrapped(g, i, wanted)));
}

static term *one_later(const guess *g, term *x) {
  return term_replace(g->here->t, x, g->r->counter, term_plus(g->here->t, g->r->counter, 1));
}

// Each variable either keeps its pace once the test fails, or stays where it is.
static term **stopping_with(const guess *g, term *test) {
  terms *t = g->here->t;
  term *end = test ? steps_until(g->here, test, g->r->counter) : NULL;
  term **values = with_closed(g, g->steady), **forms = SMEM_NEW(t->arena, term *, g->r->count);
  for (uint32_t i = 0; i < g->r->count; i++) {
    forms[i] = g->steady[i];
    if (!forms[i] || !end) continue;
    term *at_end = term_eq(t, g->r->counter, end), *left = term_sub(t, end, g->r->counter);
    if (!steps_to(g, values, i, term_add(t, forms[i], g->paces[i]),
                  term_and(t, at_end, term_at_least(t, g->r->counter, 1))))
      forms[i] = term_choice(t, term_at_least(t, left, 0), forms[i],
                             term_add(t, forms[i], term_mul(t, left, g->paces[i])));
  }
  return forms;
}

static term *from_the_start(const guess *g, uint32_t i, term *form) {
  terms *t = g->here->t;
  term *first = read_as_placeholder(g->here, &g->r->variables[i], g->r->variables[i].first);
  if (term_replace(t, form, g->r->counter, term_constant(t, 0)) == first) return form;
  return term_choice(t, term_at_most(t, g->r->counter, 0), first, form);
}

// Keeps the forms that follow from each other. Returns how many those are.
static unsigned keep_inductive(const guess *g, term **forms) {
  term **whole = SMEM_NEW(g->here->t->arena, term *, g->r->count);
  for (uint32_t i = 0; i < g->r->count; i++)
    if (forms[i]) whole[i] = from_the_start(g, i, forms[i]);
  unsigned kept = 0;
  for (bool dropped = true; dropped;) {
    term **values = with_closed(g, whole);
    dropped = false;
    kept = 0;
    for (uint32_t i = 0; i < g->r->count; i++) {
      if (whole[i] && !steps_to(g, values, i, one_later(g, forms[i]), g->here->t->truth)) {
        whole[i] = NULL;
        dropped = true;
      }
      kept += whole[i] != NULL;
    }
  }
  for (uint32_t i = 0; i < g->r->count; i++) forms[i] = whole[i];
  return kept;
}

bool close_by_induction(thread_state *here, recurrences *r) {
  smem_arena *arena = here->t->arena;
  guess g = {here, r, SMEM_NEW(arena, term *, r->count), SMEM_NEW(arena, term *, r->count)};
  if (!guess_steady(&g)) return false;
  term_list tests = steady_tests(here, r, advanced(here, r, with_closed(&g, g.steady), NULL));
  unsigned wanted = 0, most = 0;
  for (uint32_t i = 0; i < r->count; i++) wanted += g.steady[i] != NULL;
  term **best = NULL;
  for (size_t n = 0; n <= tests.count && n <= MAX_TESTS && most < wanted; n++) {
    term **forms = stopping_with(&g, n ? tests.items[n - 1] : NULL);
    unsigned kept = keep_inductive(&g, forms);
    if (kept <= most) continue;
    best = forms;
    most = kept;
  }
  for (uint32_t i = 0; i < r->count && best; i++) {
    recurrence *v = &r->variables[i];
    if (best[i])
      v->closed = (value){best[i], v->bits < 32 ? 0 : v->is_signed ? IS_SIGNED : IS_UNSIGNED};
  }
  return best && close_copies(here, r);
}
