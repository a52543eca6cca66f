// Rings of buffers are indexed by a loop's counter modulo a small number. Writing the counter as
// period * q + r, for each r in turn, covers all its values and makes such indices constants.
#include "solver/solver.h"

enum { MAX_COUNTERS = 3, MAX_PERIOD = 24, MAX_COMBINATIONS = 256 };

typedef struct {
  unsigned count, combinations;
  term *counters[MAX_COUNTERS];
  unsigned periods[MAX_COUNTERS];
} cycles;

static void add_period(cycles *c, term *counter, unsigned divisor) {
  unsigned at = 0;
  while (at < c->count && c->counters[at] != counter) at++;
  unsigned old = at < c->count ? c->periods[at] : 1;
  unsigned period = old / (unsigned)wide_gcd(old, divisor) * divisor;
  if (at == MAX_COUNTERS || period > MAX_PERIOD ||
      c->combinations / old * period > MAX_COMBINATIONS)
    return;
  c->combinations = c->combinations / old * period;
  c->counters[at] = counter;
  c->periods[at] = period;
  c->count += at == c->count;
}

static bool note_cycles(term *x, void *context) {
  if ((x->kind != TERM_MOD && x->kind != TERM_DIV) || !term_is_constant(x->args[1]) ||
      x->args[1]->lo < 2 || x->args[1]->lo > MAX_PERIOD)
    return false;
  for (uint32_t i = 0; i < addend_count(x->args[0]); i++) {
    term *part = addend(x->args[0], i);
    if (part->kind == TERM_SYMBOL && part->count == 0 && part->uses & USES_COUNTER)
      add_period(context, part, (unsigned)x->args[1]->lo);
  }
  return false;
}

bool residues_refute(solver *s, const question *q, int budget) {
  terms *t = s->t;
  cycles c = {.combinations = 1};
  for (size_t i = 0; i < q->goals.count; i++) term_find(t, q->goals.items[i], note_cycles, &c);
  if (!c.count) return false;
  for (size_t i = 0; i < q->context.count; i++) term_find(t, q->context.items[i], note_cycles, &c);
  term *rounds[MAX_COUNTERS];
  for (unsigned i = 0; i < c.count; i++)
    rounds[i] = term_variable(t, wide_floor(c.counters[i]->lo, c.periods[i]),
                              wide_floor(c.counters[i]->hi, c.periods[i]), USES_COUNTER);
  question one = {0};
  for (unsigned combination = 0; combination < c.combinations; combination++) {
    binding bindings[MAX_COUNTERS];
    for (unsigned i = 0, rest = combination; i < c.count; rest /= c.periods[i++])
      bindings[i] = (binding){
          c.counters[i], term_plus(t, term_times(t, rounds[i], c.periods[i]), rest % c.periods[i])};
    question_substitute(t, &one, q, bindings, c.count);
    for (unsigned i = 0; i < c.count; i++)
      SMEM_PUSH(t->arena, one.context,
                term_between(t, bindings[i].to, c.counters[i]->lo, c.counters[i]->hi));
    if (!cases_refute(s, &one, budget)) return false;
  }
  return true;
}
