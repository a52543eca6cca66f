// Terms that go round a short cycle. Written as a table over the cycle's position, a term loses the
// bit arithmetic that it was computed with.
#include "term/samples.h"
#include "term/term.h"

static bool repeats_after(term *const *values, unsigned count, unsigned period) {
  for (unsigned i = period; i < count; i++)
    if (values[i] != values[i - period]) return false;
  return count % period == 0;
}

// Whether the values rise or fall evenly, when read from `start`.
static bool is_even_from(terms *t, term *const *values, unsigned period, unsigned start) {
  term *step = term_sub(t, values[(start + 1) % period], values[start]);
  for (unsigned i = 2; i < period && term_is_constant(step); i++)
    if (values[(start + i) % period] != term_plus(t, values[start], i * step->lo)) return false;
  return term_is_constant(step);
}

static term *cycle_of(terms *t, term *position, term *const *values, unsigned count) {
  unsigned period = 1;
  while (!repeats_after(values, count, period)) period++;
  for (unsigned start = 0; start < period && period > 1 && !term_is_formula(values[0]); start++)
    if (is_even_from(t, values, period, start)) {
      term *step = term_sub(t, values[(start + 1) % period], values[start]);
      term *phase = term_mod_by(t, term_plus(t, position, period - start), period);
      return term_add(t, values[start], term_times(t, phase, step->lo));
    }
  term *x = values[0], *phase = term_mod_by(t, position, period);
  for (unsigned i = 1; i < period; i++)
    x = term_choice(t, term_at_least(t, phase, i), values[i], x);
  return x;
}

term *term_cycle(terms *t, term *position, term *const *values, unsigned count) {
  SMEM_ASSERT(t->arena, count > 0);
  term *result = cycle_of(t, position, values, count);
  if (t->samples) samples_check_cycle(t, position, values, count, result);
  return result;
}

static bool is_phase(term *x, void *unused) {
  (void)unused;
  return x->kind == TERM_MOD && term_is_constant(x->args[1]) && x->args[1]->lo > 1 &&
         x->args[1]->lo <= MAX_CYCLE && x->args[0]->uses & USES_COUNTER &&
         addend(x->args[0], 0)->kind == TERM_SYMBOL;
}

term *term_tabulated(terms *t, term *x) {
  term *phase = term_find(t, x, is_phase, NULL), *values[MAX_CYCLE];
  if (!phase) return x;
  unsigned count = (unsigned)phase->args[1]->lo;
  for (unsigned i = 0; i < count; i++) {
    values[i] = term_replace(t, x, phase, term_constant(t, i));
    if (!term_is_constant(values[i])) return x;
  }
  return term_cycle(t, phase->args[0], values, count);
}
