// The outline of a question forgets how the values that all threads share were computed, where that
// took many steps: a tile's number from a stream of work, say. Each becomes a variable with the
// same range, and what is then said of other variables alone is left out. Every solution of the
// question gives one of its outline, so to refute the outline is to refute the question.
#include "solver/solver.h"

enum { MANY_STEPS = 6 };

static term **known_outline(solver *s, const term *x) {
  while (s->outlines.count <= x->id) SMEM_PUSH(s->t->arena, s->outlines, NULL);
  return &s->outlines.items[x->id];
}

static term *stand_in(term *x, void *context) {
  solver *s = context;
  if (x->depth <= MANY_STEPS) return x;
  term **known = known_outline(s, x);
  if (!*known && x->kind != TERM_SUM && !term_is_formula(x) &&
      !(x->uses & (USES_THREAD | USES_OTHER_THREAD | USES_OBJECT)))
    *known = term_variable(s->t, x->lo, x->hi, USES_GUESS);
  return *known;
}

static term *outlined(solver *s, term *x, bool *differs) {
  term *image = term_generalise(s->t, x, stand_in, s);
  if (x->depth > MANY_STEPS) *known_outline(s, x) = image;
  *differs |= image != x;
  return image;
}

bool outline_question(solver *s, const question *q, question *outline) {
  smem_arena *arena = s->t->arena;
  bool differs = false;
  *outline = (question){.lengths = {q->lengths[0], q->lengths[1]}};
  size_t deep = 0;
  for (size_t i = 0; i < question_size(q); i++) deep += question_part(q, i)->depth > MANY_STEPS + 1;
  if (!deep) return false;
  for (size_t i = 0; i < q->goals.count; i++)
    add_conjuncts(s->t, &outline->goals, outlined(s, q->goals.items[i], &differs));
  for (int side = 0; side < 2 && q->starts[0]; side++)
    outline->starts[side] = outlined(s, q->starts[side], &differs);
  term_list rest = {0};
  for (size_t i = 0; i < q->context.count; i++)
    SMEM_PUSH(arena, rest, outlined(s, q->context.items[i], &differs));
  if (differs) question_take_relevant(s->t, outline, &rest);
  return differs;
}
