// The second tier: tries every value of the unknowns, which is exact for any bit trick. The two
// threads are enumerated apart and joined on their addresses, so a block costs its size and not
// its square.
//
// A formula with too many values is left out, and a small subterm of large unknowns takes every
// value of its range. Both only add solutions, so finding none is a proof.
#include "solver/solver.h"

#include <stdlib.h>

enum {
  MAX_NODES = 1024,
  MAX_LEAVES = 64,
  MAX_LEAF_VALUES = 4096,
  MAX_ABSTRACT_VALUES = 1024,
  MAX_POINTS = 1 << 17,
  FEW_POINTS = 4096,
  MAX_STEPS = 12 << 20,
};

typedef uint64_t leaf_set;

typedef struct {
  term *x;
  leaf_set leaves;
  bool too_large, is_leaf, is_adopted;
  unsigned programs; // bit N: program N computes it
} node;

typedef struct {
  uint32_t slot;
  wide lo, size;
  const uint16_t *left; // the `size` values above `lo` that a sieve has left; null for all
} leaf;

// Computes its nodes in order, and fails at the first test that is false.
typedef struct {
  uint32_t count;
  uint16_t slots[2 * MAX_NODES];
  bool tests[2 * MAX_NODES];
} program;

enum { FIRST, SECOND, JOINT };

typedef struct {
  int64_t start;
  uint32_t point;
} touch;

typedef struct enumeration {
  terms *t;
  uint32_t node_count, leaf_count;
  node nodes[MAX_NODES];
  wide values[MAX_NODES];
  leaf leaves[MAX_LEAVES];
  uint16_t sieved[MAX_LEAVES][MAX_LEAF_VALUES];
  leaf_set sides[2];
  program programs[3];
  bool has_goals; // they have been adopted
  int64_t steps, most_steps;
  touch touches[MAX_POINTS];
} enumeration;

// Null if the tables are full.
static node *node_of(enumeration *e, term *x) {
  if (x->slot < e->node_count && e->nodes[x->slot].x == x) return &e->nodes[x->slot];
  node n = {.x = x, .too_large = x->kind == TERM_SYMBOL};
  for (uint32_t i = 0; i < x->count && !n.too_large; i++) {
    const node *arg = node_of(e, x->args[i]);
    if (!arg) return NULL;
    n.too_large = arg->too_large;
    n.leaves |= arg->leaves;
  }
  if (e->node_count == MAX_NODES) return NULL;
  wide size = x->hi - x->lo + 1;
  wide most = x->kind == TERM_SYMBOL ? MAX_LEAF_VALUES : MAX_ABSTRACT_VALUES;
  if (n.too_large && !term_is_formula(x) && size <= most && e->leaf_count < MAX_LEAVES) {
    n = (node){.x = x, .leaves = UINT64_C(1) << e->leaf_count, .is_leaf = true};
    e->leaves[e->leaf_count++] = (leaf){.slot = e->node_count, .lo = x->lo, .size = size};
  }
  x->slot = e->node_count++;
  e->nodes[x->slot] = n;
  return &e->nodes[x->slot];
}

static wide point_count(const enumeration *e, leaf_set set) {
  wide count = 1;
  for (; set && count <= MAX_POINTS; set &= set - 1) count *= e->leaves[__builtin_ctzll(set)].size;
  return count;
}

static void compile(enumeration *e, unsigned which, const term *x, bool is_test) {
  node *n = &e->nodes[x->slot];
  program *p = &e->programs[which];
  bool is_new = !n->is_leaf && !(n->programs >> which & 1);
  for (uint32_t i = 0; is_new && i < x->count; i++) compile(e, which, x->args[i], false);
  if (!is_new && (!is_test || p->count >= MAX_NODES)) return;
  n->programs |= 1u << which;
  p->slots[p->count] = (uint16_t)x->slot;
  p->tests[p->count++] = is_test;
}

// A value outside its term's range belongs to a point that cannot be, such as too large a block.
static bool passes_step(enumeration *e, const program *p, uint32_t i) {
  const term *x = e->nodes[p->slots[i]].x;
  const wide value = e->values[p->slots[i]] = term_evaluate(x, e->values);
  return value >= x->lo && value <= x->hi && (value || !p->tests[i]);
}

static bool passes(enumeration *e, unsigned which) {
  const program *p = &e->programs[which];
  e->steps++;
  for (uint32_t i = 0; i < p->count; i++, e->steps++)
    if (!passes_step(e, p, i)) return false;
  return true;
}

static void go_to_point(enumeration *e, leaf_set set, uint32_t point) {
  for (; set; set &= set - 1) {
    const leaf *l = &e->leaves[__builtin_ctzll(set)];
    const uint32_t digit = point % (uint32_t)l->size;
    e->values[l->slot] = l->lo + (l->left ? l->left[digit] : digit);
    point /= (uint32_t)l->size;
  }
}

static bool passes_alone(enumeration *e, leaf_set one) {
  for (const program *p = e->programs; p <= &e->programs[SECOND]; p++)
    for (uint32_t i = 0; i < p->count; i++, e->steps++)
      if (!(e->nodes[p->slots[i]].leaves & ~one) && !passes_step(e, p, i)) return false;
  return true;
}

// Drops the values that fail whatever the other unknowns are, as most do of a power of two.
static void sieve(enumeration *e, uint32_t index) {
  leaf *l = &e->leaves[index];
  uint32_t count = 0;
  for (wide step = 0; step < l->size; step++) {
    e->values[l->slot] = l->lo + step;
    if (passes_alone(e, UINT64_C(1) << index)) e->sieved[index][count++] = (uint16_t)step;
  }
  l->left = e->sieved[index];
  l->size = count;
}

static void narrow_leaf(enumeration *e, term *formula) {
  const node *n = term_is_comparison(formula) ? node_of(e, formula->args[0]) : NULL;
  if (!n || !n->is_leaf) return;
  leaf *l = &e->leaves[__builtin_ctzll(n->leaves)];
  wide lo = 0, hi = 0;
  term_range_given(e->t, n->x, formula, &lo, &hi);
  hi = wide_min(hi, l->lo + l->size - 1);
  l->lo = wide_max(lo, l->lo);
  l->size = wide_max(hi - l->lo + 1, 0);
}

// Gives the formula's new unknowns to a side, if the enumeration stays small enough.
static void adopt(enumeration *e, term *formula) {
  node *n = node_of(e, formula);
  if (!n || n->too_large || n->is_adopted) return;
  // Unknowns that have nothing to do with the goals would only multiply the points.
  const leaf_set known = e->sides[FIRST] | e->sides[SECOND];
  if (e->has_goals && known && n->leaves && !(n->leaves & known)) return;
  n->is_adopted = true;
  leaf_set sides[] = {e->sides[FIRST], e->sides[SECOND]};
  for (leaf_set rest = n->leaves & ~(sides[FIRST] | sides[SECOND]); rest; rest &= rest - 1) {
    unsigned uses = e->nodes[e->leaves[__builtin_ctzll(rest)].slot].x->uses;
    bool second = uses & USES_OTHER_THREAD ||
                  (!(uses & USES_THREAD) && (n->leaves & e->sides[SECOND] & ~e->sides[FIRST]));
    sides[second] |= rest & -rest;
  }
  if (point_count(e, sides[FIRST]) > MAX_POINTS || point_count(e, sides[SECOND]) > MAX_POINTS)
    return;
  e->sides[FIRST] = sides[FIRST];
  e->sides[SECOND] = sides[SECOND];
  bool first = !(n->leaves & ~sides[FIRST]), second = !(n->leaves & ~sides[SECOND]);
  compile(e, first ? FIRST : second ? SECOND : JOINT, formula, true);
}

static void for_each_conjunct(enumeration *e, const question *q,
                              void (*visit)(enumeration *, term *)) {
  for (size_t i = 0; i < question_size(q); i++) {
    term *formula = question_part(q, i);
    for (uint32_t j = 0; j < conjunct_count(formula); j++) visit(e, conjunct(formula, j));
  }
}

static int by_start(const void *a, const void *b) {
  const touch *x = a, *y = b;
  if (x->start != y->start) return x->start < y->start ? -1 : 1;
  return x->point < y->point ? -1 : x->point > y->point;
}

static uint32_t first_past(const touch *touches, uint32_t count, wide start) {
  uint32_t lo = 0, hi = count;
  while (lo < hi) {
    uint32_t middle = lo + (hi - lo) / 2;
    if (touches[middle].start > start)
      hi = middle;
    else
      lo = middle + 1;
  }
  return lo;
}

// With the unknowns that both sides share fixed. True also when the budget ends.
static bool sides_meet(enumeration *e, term *const starts[2], const wide lengths[2]) {
  touch *touches = e->touches;
  leaf_set first = e->sides[FIRST] & ~e->sides[SECOND];
  leaf_set second = e->sides[SECOND] & ~e->sides[FIRST];
  uint32_t count = 0;
  for (uint32_t point = 0, end = (uint32_t)point_count(e, first); point < end; point++) {
    go_to_point(e, first, point);
    if (passes(e, FIRST)) touches[count++] = (touch){(int64_t)e->values[starts[0]->slot], point};
    if (e->steps > e->most_steps) return true;
  }
  qsort(touches, count, sizeof(touch), by_start);
  for (uint32_t point = 0, end = (uint32_t)point_count(e, second); count && point < end; point++) {
    go_to_point(e, second, point);
    if (e->steps > e->most_steps) return true;
    if (!passes(e, SECOND)) continue;
    wide start = e->values[starts[1]->slot];
    for (uint32_t i = first_past(touches, count, start - lengths[0]);
         i < count && touches[i].start < start + lengths[1]; i++) {
      go_to_point(e, first, touches[i].point);
      if (passes(e, JOINT) || e->steps > e->most_steps) return true;
    }
  }
  return false;
}

// Whether two ranges meet does not depend on what both starts have in common.
static void cancel_common_addends(terms *t, term *starts[2]) {
  term *a = starts[0], *b = starts[1];
  for (uint32_t i = 0; i < addend_count(a); i++)
    for (uint32_t j = 0; j < addend_count(b); j++) {
      if (addend(a, i) != addend(b, j) || coefficient(a, i) != coefficient(b, j)) continue;
      term *common = term_times(t, addend(a, i), coefficient(a, i));
      starts[0] = term_sub(t, starts[0], common);
      starts[1] = term_sub(t, starts[1], common);
    }
}

static bool prepare(enumeration *e, const question *q, term *starts[2]) {
  for (int side = 0; side < 2; side++) {
    const node *n = node_of(e, starts[side]);
    if (!n || n->too_large || !wide_is_small(n->x->lo) || !wide_is_small(n->x->hi)) return false;
    e->sides[side] = n->leaves;
  }
  for_each_conjunct(e, q, narrow_leaf);
  if (point_count(e, e->sides[FIRST]) > MAX_POINTS || point_count(e, e->sides[SECOND]) > MAX_POINTS)
    return false;
  e->has_goals = false;
  for_each_conjunct(e, &(question){.goals = q->goals}, adopt);
  e->has_goals = q->goals.count;
  leaf_set before = 0;
  do {
    before = e->sides[FIRST] | e->sides[SECOND];
    for_each_conjunct(e, q, adopt);
  } while (before != (e->sides[FIRST] | e->sides[SECOND]));
  compile(e, FIRST, starts[0], false);
  compile(e, SECOND, starts[1], false);
  return true;
}

bool enumeration_refutes(solver *s, const question *q) {
  terms *t = s->t;
  term *zero = term_constant(t, 0), *starts[] = {zero, zero};
  wide lengths[] = {1, 1};
  for (int side = 0; side < 2 && q->starts[0]; side++) {
    starts[side] = q->starts[side];
    lengths[side] = q->lengths[side];
    SMEM_ASSERT(t->arena, starts[side] && !term_is_formula(starts[side]));
  }
  cancel_common_addends(t, starts);
  if (!s->enumeration) s->enumeration = SMEM_NEW(t->arena, enumeration, 1);
  enumeration *e = s->enumeration;
  e->t = t;
  e->node_count = e->leaf_count = 0;
  e->steps = 0;
  e->most_steps = solver_is_spent(s) ? MAX_STEPS / 16 : MAX_STEPS;
  for (int i = FIRST; i <= JOINT; i++) e->programs[i].count = 0;
  if (!prepare(e, q, starts)) return false;
  if (wide_max(point_count(e, e->sides[FIRST]), point_count(e, e->sides[SECOND])) > FEW_POINTS)
    for (leaf_set rest = e->sides[FIRST] | e->sides[SECOND]; rest; rest &= rest - 1)
      sieve(e, (uint32_t)__builtin_ctzll(rest));
  for (uint32_t i = 0; i < e->leaf_count; i++)
    if (e->leaves[i].size == 0) return true;

  leaf_set shared = e->sides[FIRST] & e->sides[SECOND];
  bool found = false;
  for (uint32_t point = 0, end = (uint32_t)point_count(e, shared); point < end && !found; point++) {
    go_to_point(e, shared, point);
    found = sides_meet(e, starts, lengths);
  }
  terms_spend(t, e->steps / 4);
  return !found;
}
