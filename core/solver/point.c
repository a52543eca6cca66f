#include "solver/point.h"

static bool has_node(const point *p, const term *x) {
  return x->slot < p->nodes.count && p->nodes.items[x->slot] == x;
}

static void add_node(point *p, smem_arena *arena, term *x) {
  if (has_node(p, x)) return;
  for (uint32_t i = 0; i < x->count; i++) add_node(p, arena, x->args[i]);
  x->slot = (uint32_t)p->nodes.count;
  SMEM_PUSH(arena, p->nodes, x);
  SMEM_PUSH(arena, p->values, x->lo);
  if (x->symbol && x->count) SMEM_PUSH(arena, p->applications, x);
}

void point_start(point *p, smem_arena *arena, const question *q) {
  p->formulas.count = p->nodes.count = p->applications.count = p->values.count = 0;
  for (size_t i = 0; i < question_size(q); i++) {
    SMEM_PUSH(arena, p->formulas, question_part(q, i));
    add_node(p, arena, question_part(q, i));
  }
}

void point_take_solution(point *p, smem_arena *arena, const question *q, const model *solution) {
  point_start(p, arena, q);
  for (size_t i = 0; i < solution->count; i++) {
    assignment each = solution->items[i];
    SMEM_ASSERT(arena, each.value >= each.unknown->lo && each.value <= each.unknown->hi);
    if (has_node(p, each.unknown)) p->values.items[each.unknown->slot] = each.value;
  }
  point_evaluate(p, false);
  if (!point_satisfies(p)) smem_fail(arena, "Z3's solution does not solve the question");
}

static bool have_equal_arguments(const point *p, const term *a, const term *b) {
  for (uint32_t i = 0; i < a->count; i++)
    if (p->values.items[a->args[i]->slot] != p->values.items[b->args[i]->slot]) return false;
  return true;
}

static uint32_t first_equal_application(const point *p, const term *x) {
  for (size_t i = 0;; i++) {
    const term *other = p->applications.items[i];
    if (other->symbol == x->symbol && other->count == x->count && have_equal_arguments(p, x, other))
      return other->slot;
  }
}

void point_evaluate(point *p, bool as_functions) {
  wide *values = p->values.items;
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const term *x = p->nodes.items[slot];
    if (x->kind != TERM_SYMBOL)
      values[slot] = term_evaluate(x, values);
    else if (as_functions && x->count)
      values[slot] = values[first_equal_application(p, x)];
  }
}

bool point_satisfies(const point *p) {
  for (size_t i = 0; i < p->formulas.count; i++)
    if (!p->values.items[p->formulas.items[i]->slot]) return false;
  return true;
}

bool point_fits_block(const point *p) {
  wide most[] = {1, 1, 1};
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const symbol *s = p->nodes.items[slot]->symbol;
    if (!s || !s->axis_bit) continue;
    int axis = __builtin_ctz(s->axis_bit);
    most[axis] = wide_max(most[axis], p->values.items[slot]);
  }
  return most[0] * most[1] * most[2] <= SMEM_MAX_THREADS;
}

bool point_divides_by_zero(const point *p) {
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const term *x = p->nodes.items[slot];
    if (x->kind == TERM_DIV && p->values.items[x->args[1]->slot] <= 0) return true;
  }
  return false;
}

const term *point_out_of_range(const point *p) {
  for (size_t slot = 0; slot < p->nodes.count; slot++) {
    const term *x = p->nodes.items[slot];
    if (p->values.items[slot] < x->lo || p->values.items[slot] > x->hi) return x;
  }
  return NULL;
}
