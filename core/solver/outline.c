// The outline of a question forgets how the values that all threads share were computed, where that
// took many steps: a tile's number from a stream of work, say. Each becomes a variable with the
// same range, and what is then said of other variables alone is left out. Every solution of the
// question gives one of its outline, so to refute the outline is to refute the question.
#include "solver/solver.h"

enum { MANY_STEPS = 6 };

static term *stand_in(term *x, void *context) {
  solver *s = context;
  if (x->depth <= MANY_STEPS) return x;
  if (x->kind == TERM_SUM || term_is_formula(x) ||
      x->uses & (USES_THREAD | USES_OTHER_THREAD | USES_OBJECT))
    return NULL;
  while (s->stand_ins.count <= x->id) SMEM_PUSH(s->t->arena, s->stand_ins, NULL);
  term **known = &s->stand_ins.items[x->id];
  if (!*known) *known = term_variable(s->t, x->lo, x->hi, USES_GUESS);
  return *known;
}

static term *outlined(solver *s, term *x, bool *differs) {
  term *image = term_generalise(s->t, x, stand_in, s);
  *differs |= image != x;
  return image;
}

bool outline_question(solver *s, const question *q, question *outline) {
  smem_arena *arena = s->t->arena;
  bool differs = false;
  uint64_t symbols = 0;
  *outline = (question){.lengths = {q->lengths[0], q->lengths[1]}};
  size_t deep = 0;
  for (size_t i = 0; i < question_size(q); i++) deep += question_part(q, i)->depth > MANY_STEPS + 1;
  if (!deep) return false;
  for (size_t i = 0; i < q->goals.count; i++) {
    term *goal = outlined(s, q->goals.items[i], &differs);
    SMEM_PUSH(arena, outline->goals, goal);
    symbols |= goal->symbols;
  }
  for (int side = 0; side < 2 && q->starts[0]; side++)
    outline->starts[side] = outlined(s, q->starts[side], &differs);
  term_list rest = {0};
  for (size_t i = 0; i < q->context.count; i++)
    SMEM_PUSH(arena, rest, outlined(s, q->context.items[i], &differs));
  for (size_t before = SIZE_MAX; rest.count < before;) {
    before = rest.count;
    rest.count = 0;
    for (size_t i = 0; i < before; i++) {
      term *formula = rest.items[i];
      if (formula->symbols && !(formula->symbols & symbols)) {
        rest.items[rest.count++] = formula;
        continue;
      }
      SMEM_PUSH(arena, outline->context, formula);
      symbols |= formula->symbols;
    }
  }
  return differs;
}
