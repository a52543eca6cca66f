#include "expressions.h"

#include "expect.h"

#define LARGE wide_power(44)

static wide floored(wide a, wide b) { return a / b - (a % b < 0); }
static wide residue(wide a, wide b) { return (a % b + b) % b; }
static wide meaning_of_function(wide a) { return residue(a * 5 + floored(a, 3), 7) - 2; }
static unsigned below(world *w, unsigned count) { return random_in(&w->random, 0, count - 1); }

const expression *any_of(world *w, const expressions *all) {
  return &all->items[below(w, all->count)];
}

void tabulate(world *w, term *x, wide *at) {
  point *p = &w->scratch;
  point_start(p, w->t.arena, &(question){.goals = {.items = &x, .count = 1}});
  wide *values = p->values.items;
  for (unsigned i = 0; i < w->point_count; i++) {
    for (size_t slot = 0; slot < p->nodes.count; slot++) {
      const term *node = p->nodes.items[slot];
      if (!node->symbol)
        values[slot] = term_evaluate(node, values);
      else if (node->symbol == w->function)
        values[slot] = meaning_of_function(values[node->args[0]->slot]);
      else
        values[slot] = w->numbers.items[node->symbol->id].at[i];
      EXPECT(node->lo <= values[slot] && values[slot] <= node->hi);
    }
    at[i] = values[x->slot];
  }
}

static bool is_partial(term *x, void *unused) {
  (void)unused;
  return x->kind == TERM_DIV && x->args[1]->lo <= 0;
}

bool may_divide_by_zero(world *w, term *x) { return term_find(&w->t, x, is_partial, NULL); }

static wide any_constant(world *w) {
  switch (below(w, 8)) {
  case 0: return wide_power(below(w, 7));
  case 1: return wide_power(below(w, 34)) - below(w, 2);
  case 2: return -wide_power(below(w, 33));
  case 3: return below(w, 2) ? 0x55555 : below(w, 256);
  default: return (wide)below(w, 17) - 6;
  }
}

// Small enough to be multiplied by another.
static const expression *operand(world *w, expression *constant) {
  const expression *e = any_of(w, &w->numbers);
  if (e->x->lo > -LARGE && e->x->hi < LARGE && (!constant || below(w, 3))) return e;
  if (!constant) return &w->numbers.items[below(w, VARIABLES)];
  constant->x = term_constant(&w->t, any_constant(w));
  for (unsigned i = 0; i < w->point_count; i++) constant->at[i] = constant->x->lo;
  return constant;
}

static wide counted_bits(smem_op op, unsigned bits, wide a) {
  wide ones = 0, leading = bits, trailing = bits, reversed = 0;
  for (unsigned i = 0; i < bits; i++) {
    if (!(a >> i & 1)) continue;
    if (!ones++) trailing = i;
    leading = bits - 1 - i;
    reversed += wide_power(bits - 1 - i);
  }
  if (op == SMEM_OP_POPCOUNT) return ones;
  return op == SMEM_OP_CTLZ ? leading : op == SMEM_OP_CTTZ ? trailing : reversed;
}

// Makes the term, and fills its table from an expression in the point's number `i`.
#define DEFINE(made, value)                                                                        \
  e->x = (made);                                                                                   \
  for (unsigned i = 0; i < w->point_count; i++) e->at[i] = (value);                                \
  break

static void define_by_bits(world *w, expression *e, const expression *a, const expression *b) {
  static const smem_op COUNTS[] = {SMEM_OP_POPCOUNT, SMEM_OP_CTLZ, SMEM_OP_CTTZ,
                                   SMEM_OP_BIT_REVERSE};
  terms *t = &w->t;
  smem_op op = COUNTS[below(w, 4)];
  unsigned bits = 1u << below(w, 7);
  switch (below(w, 7)) {
  case 0:
  case 1: DEFINE(term_bit_and(t, a->x, b->x), a->at[i] & b->at[i]);
  case 2:
  case 3: DEFINE(term_bit_xor(t, b->x, a->x), a->at[i] ^ b->at[i]);
  case 4: DEFINE(term_bit_or(t, a->x, b->x), a->at[i] | b->at[i]);
  case 5: DEFINE(term_power(t, a->x), wide_power(a->at[i] < 0 ? 0 : wide_min(a->at[i], 63)));
  default: DEFINE(term_bit_count(t, op, bits, a->x), counted_bits(op, bits, a->at[i]));
  }
}

static void define_by_division(world *w, expression *e, const expression *a, const expression *b) {
  terms *t = &w->t;
  wide by = below(w, 6) ? 1 + below(w, 16) : wide_power(32), given[MAX_POINTS];
  switch (below(w, 4)) {
  case 0: DEFINE(term_div_by(t, a->x, by), floored(a->at[i], by));
  case 1: DEFINE(term_mod_by(t, a->x, by), residue(a->at[i], by));
  case 2: DEFINE(term_mod(t, a->x, b->x), b->at[i] > 0 ? residue(a->at[i], b->at[i]) : 0);
  default:
    tabulate(w, term_div(t, a->x, b->x), given);
    DEFINE(term_div(t, a->x, b->x), b->at[i] > 0 ? floored(a->at[i], b->at[i]) : given[i]);
  }
}

static void define_cycle(world *w, expression *e, const expression *position) {
  term *values[4];
  unsigned count = 1 + below(w, 4);
  for (unsigned i = 0; i < count; i++) values[i] = term_constant(&w->t, below(w, 3));
  e->x = term_cycle(&w->t, position->x, values, count);
  for (unsigned i = 0; i < w->point_count; i++)
    e->at[i] = values[residue(position->at[i], count)]->lo;
}

const expression *add_number(world *w) {
  EXPECT(w->numbers.count < MAX_EXPRESSIONS);
  terms *t = &w->t;
  expression *e = &w->numbers.items[w->numbers.count], constants[2];
  const expression *a = operand(w, NULL), *b = operand(w, constants),
                   *c = operand(w, constants + 1);
  const expression *test = any_of(w, &w->formulas);
  term *argument = a->x;
  wide k = any_constant(w);
  switch (below(w, w->function ? 16 : 15)) {
  case 0: DEFINE(term_add(t, a->x, b->x), a->at[i] + b->at[i]);
  case 1: DEFINE(term_plus(t, term_sub(t, b->x, a->x), k), b->at[i] - a->at[i] + k);
  case 2:
  case 3: DEFINE(term_add(t, term_times(t, a->x, k), b->x), a->at[i] * k + b->at[i]);
  case 4: DEFINE(term_mul(t, a->x, b->x), a->at[i] * b->at[i]);
  case 5: DEFINE(term_add(t, term_mul(t, a->x, b->x), c->x), a->at[i] * b->at[i] + c->at[i]);
  case 6:
  case 7: DEFINE(term_choice(t, test->x, b->x, c->x), test->at[i] ? b->at[i] : c->at[i]);
  case 8: define_cycle(w, e, a); break;
  case 9:
  case 10: define_by_bits(w, e, a, b); break;
  case 15: DEFINE(term_apply(t, w->function, &argument, 1), meaning_of_function(a->at[i]));
  default: define_by_division(w, e, a, b);
  }
  w->numbers.count++;
  return e;
}

const expression *add_formula(world *w) {
  EXPECT(w->formulas.count < MAX_EXPRESSIONS);
  terms *t = &w->t;
  expression *e = &w->formulas.items[w->formulas.count];
  const expression *a = any_of(w, &w->numbers), *b = any_of(w, &w->numbers);
  const expression *p = any_of(w, &w->formulas), *q = any_of(w, &w->formulas);
  const expression *r = any_of(w, &w->formulas);
  wide k = a->at[below(w, w->point_count)] + below(w, 3) - 1;
  switch (below(w, 14)) {
  case 0: DEFINE(term_at_least(t, a->x, k), a->at[i] >= k);
  case 1: DEFINE(term_at_most(t, a->x, k), a->at[i] <= k);
  case 2: DEFINE(term_between(t, a->x, k, k + 3), a->at[i] >= k && a->at[i] <= k + 3);
  case 3: DEFINE(term_eq(t, a->x, term_constant(t, k)), a->at[i] == k);
  case 4: DEFINE(term_le(t, a->x, b->x), a->at[i] <= b->at[i]);
  case 5: DEFINE(term_lt(t, a->x, b->x), a->at[i] < b->at[i]);
  case 6: DEFINE(term_eq(t, a->x, b->x), a->at[i] == b->at[i]);
  case 7: DEFINE(term_ne(t, a->x, b->x), a->at[i] != b->at[i]);
  case 8: DEFINE(term_not(t, p->x), !p->at[i]);
  case 9: DEFINE(term_and(t, p->x, q->x), p->at[i] && q->at[i]);
  case 10: DEFINE(term_or(t, p->x, q->x), p->at[i] || q->at[i]);
  case 11: DEFINE(term_if(t, p->x, q->x), !p->at[i] || q->at[i]);
  case 12: DEFINE(term_eq(t, p->x, q->x), p->at[i] == q->at[i]);
  default: DEFINE(term_choice(t, p->x, q->x, r->x), p->at[i] ? q->at[i] : r->at[i]);
  }
  w->formulas.count++;
  return e;
}

static void move_point(expressions *all, unsigned from, unsigned to) {
  for (unsigned i = 0; i < all->count; i++) all->items[i].at[to] = all->items[i].at[from];
}

void keep_points(world *w, unsigned variable, wide lo, wide hi) {
  unsigned kept = 0;
  for (unsigned i = 0; i < w->point_count; i++) {
    wide value = w->numbers.items[variable].at[i];
    if (value < lo || value > hi) continue;
    move_point(&w->numbers, i, kept);
    move_point(&w->formulas, i, kept++);
  }
  w->point_count = kept;
}

// The variables are two threads and a counter, or two extents of a block that may be too large.
static void populate(world *w) {
  terms *t = &w->t;
  expression *v = w->numbers.items;
  const wide starts[] = {0, 0, 0, 1, -3, -9, 29, wide_power(32) - 3};
  const unsigned uses[] = {USES_THREAD, USES_OTHER_THREAD, USES_COUNTER};
  bool is_block = !below(w, 6);
  for (unsigned n = 0; n < VARIABLES; n++) {
    bool is_extent = is_block && n < 2;
    wide lo = is_extent ? 29 : starts[below(w, 8)];
    v[n].x = term_variable(t, lo, lo + 2 + below(w, 6), is_extent || !below(w, 4) ? 0 : uses[n]);
    if (is_extent) term_set_axis(t, v[n].x, n);
  }
  w->numbers.count = VARIABLES;
  for (unsigned code = 0; code < MAX_POINTS; code++) {
    unsigned i = w->point_count;
    bool exists = true;
    for (unsigned n = 0; n < VARIABLES; n++) {
      v[n].at[i] = v[n].x->lo + (code >> 3 * n & 7);
      exists &= v[n].at[i] <= v[n].x->hi;
    }
    w->point_count += exists && (!is_block || v[0].at[i] * v[1].at[i] <= SMEM_MAX_THREADS);
  }
  if (!below(w, 3)) w->function = symbol_new(t, -2, 4, 0);
  expression *first = &w->formulas.items[w->formulas.count++];
  first->x = term_at_least(t, v[2].x, v[2].x->lo + 2);
  for (unsigned i = 0; i < w->point_count; i++) first->at[i] = v[2].at[i] >= v[2].x->lo + 2;
}

void in_world(uint64_t seed, void (*test)(world *)) {
  static world w;
  smem_arena *arena = smem_arena_new();
  EXPECT(arena);
  if (setjmp(w.escape)) {
    const char *failure = smem_failure(arena);
    (void)fprintf(stderr, "seed %llu: %s\n", (unsigned long long)seed,
                  failure ? failure : "gave up");
    abort();
  }
  smem_arena_guard(arena, &w.escape, (size_t)256 << 20);
  terms_init(&w.t, arena, &w.escape, INT64_MAX);
  if (seed % 2) terms_start_checking(&w.t, seed);
  w.random = seed;
  w.point_count = w.numbers.count = w.formulas.count = 0;
  w.function = NULL;
  w.scratch = (point){0};
  populate(&w);
  test(&w);
  terms_close(&w.t);
  smem_arena_free(arena);
}
