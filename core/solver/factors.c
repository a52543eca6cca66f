// A radius or a width that the context bounds has few values, and each makes its products linear.
#include "solver/solver.h"

enum { MAX_VALUES = 260 };

typedef struct {
  terms *t;
  const term_list *context;
  term *best;
  wide lo, hi;
} search;

static void consider(search *s, term *x) {
  if (x->kind != TERM_SYMBOL || x->count || x->uses & (USES_THREAD | USES_OTHER_THREAD)) return;
  wide lo = x->lo, hi = x->hi;
  for (size_t i = 0; i < s->context->count; i++) {
    wide least = 0, most = 0;
    term_range_given(s->t, x, s->context->items[i], &least, &most);
    lo = wide_max(lo, least);
    hi = wide_min(hi, most);
  }
  if (hi - lo < s->hi - s->lo) *s = (search){s->t, s->context, x, lo, hi};
}

static bool note_factors(term *x, void *context) {
  for (uint32_t i = 0; x->kind == TERM_PRODUCT && i < x->count; i++) consider(context, x->args[i]);
  if (x->kind == TERM_DIV || x->kind == TERM_MOD) consider(context, x->args[1]);
  return false;
}

bool factor_values_refute(solver *s, const question *q, int budget) {
  terms *t = s->t;
  search factor = {.t = t, .context = &q->context, .hi = MAX_VALUES};
  for (size_t i = 0; i < q->goals.count; i++)
    term_find(t, q->goals.items[i], note_factors, &factor);
  question one = {0};
  // A fault tends to show at the largest value.
  for (wide value = factor.hi; factor.best && value >= factor.lo; value--) {
    question_substitute(t, &one, q, &(binding){factor.best, term_constant(t, value)}, 1);
    if (!cases_refute(s, &one, budget) && !enumeration_refutes(s, &one)) return false;
  }
  return factor.best != NULL;
}
