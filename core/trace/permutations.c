#include "trace/permutations.h"

#include "trace/question.h"
#include "trace/unknowns.h"

// Two numbers of which one is read as unsigned are equal if their difference wraps to 0.
static bool tests_equality(term *x, void *variable) {
  return (x->kind == TERM_EQUAL || x->kind == TERM_UNEQUAL || term_is_wrap(x)) &&
         addend_count(x->args[0]) == 2 &&
         (addend(x->args[0], 0) == variable || addend(x->args[0], 1) == variable);
}

bool may_permute(thread_state *here, const recurrence *v) {
  term *next = v->next.x;
  return v->placeholder && v->first.x == here->tr->thread[0] && !term_is_constant(v->first.x) &&
         !v->closed.x && !v->cycle && !v->grows && v->bits >= 16 && !here->tr->is_stepwise &&
         next && next->kind == TERM_CHOICE &&
         term_find(here->t, next, tests_equality, v->placeholder);
}

term *row_of_thread(const trace *tr) {
  return term_add(tr->t, tr->thread[1], term_times(tr->t, tr->thread[2], tr->block[1]->hi));
}

bool is_same_in_row(const trace *tr, term *x) {
  return !term_mentions(tr->t, x, tr->thread[0]->symbol);
}

// Values differ just if some function leads from each back to its thread.
term *is_permutation(thread_state *here, term *x) {
  const trace *tr = here->tr;
  terms *t = here->t;
  symbol *owner = symbol_new(t, 0, tr->thread[0]->hi, USES_GUESS);
  owner->guess = "the order in which threads have swapped a value";
  term *key = term_add(t, x, term_times(t, row_of_thread(tr), x->hi + 1));
  SMEM_ASSERT(t->arena, x->lo >= 0);
  return term_and(t, term_lt(t, x, tr->block[0]),
                  term_eq(t, apply_in_scope(here, owner, SCOPE_BLOCK, key), tr->thread[0]));
}

bool stays_permutation(thread_state *here, term *assumed, term *next, const event *back_edge) {
  trace *tr = here->tr;
  terms *t = here->t;
  event given = *back_edge;
  given.guard = term_and(t, given.guard, assumed);
  inquiry in = {0};
  if (!always_holds(&in, tr, &given,
                    term_and(t, term_at_least(t, next, 0), term_lt(t, next, tr->block[0]))))
    return false;
  const viewpoint neighbour = {.bindings = {{tr->thread[0], tr->other[0]}}, .count = 1};
  inquiry_start(&in, tr);
  inquiry_goal(&in, term_and(t, assumed, seen_from(tr, &neighbour, assumed)));
  inquiry_goal(&in, term_eq(t, next, seen_from(tr, &neighbour, next)));
  inquiry_goal(&in, term_ne(t, tr->thread[0], tr->other[0]));
  inquiry_happens(&in, &given, NULL);
  inquiry_happens(&in, &given, &neighbour);
  return inquiry_refuted(&in, EFFORT_NORMAL, NULL);
}
