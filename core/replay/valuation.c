#include "replay/valuation.h"

#include <string.h>

enum { FIRST_CAPACITY = 1024, MAX_OPERANDS = MAX_ADDENDS };

// An application is known by a hash of its symbol and its arguments' values. Among the few
// thousands of a run, two do not share 64 bits.
typedef struct {
  uint64_t key;
  wide value;
} cell;

typedef struct {
  uint32_t epoch;
  reading reading;
} memo;

struct valuation {
  smem_arena *arena;
  cell *cells; // a key of 0 marks a free one
  size_t capacity, count;
  memo *memos; // for each term
  uint32_t term_count, epoch;
};

valuation *valuation_new(terms *t) {
  valuation *v = SMEM_NEW(t->arena, valuation, 1);
  *v = (valuation){.arena = t->arena,
                   .cells = SMEM_NEW(t->arena, cell, FIRST_CAPACITY),
                   .capacity = FIRST_CAPACITY,
                   .memos = SMEM_NEW(t->arena, memo, t->term_count + 1),
                   .term_count = t->term_count,
                   .epoch = 1};
  return v;
}

void valuation_clear(valuation *v) {
  memset(v->cells, 0, v->capacity * sizeof *v->cells);
  v->count = 0;
  v->epoch++;
}

static uint64_t mixed(uint64_t hash, uint64_t part) {
  hash = (hash ^ part) * UINT64_C(0xbf58476d1ce4e5b9) + UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ hash >> 29) * UINT64_C(0x94d049bb133111eb);
  return hash ^ hash >> 32;
}

// 0 if an argument is not known.
static uint64_t key_of(valuation *v, const term *application) {
  uint64_t key = mixed(application->count, (uint64_t)application->symbol->id << 32);
  for (uint32_t i = 0; i < application->count; i++) {
    reading argument = read_term(v, application->args[i]);
    if (!argument.known) return 0;
    key = mixed(mixed(key, (uint64_t)argument.value), (uint64_t)(argument.value >> 64));
  }
  return key | 1;
}

static cell *cell_for(const valuation *v, uint64_t key) {
  size_t at = (key >> 1) & (v->capacity - 1);
  while (v->cells[at].key && v->cells[at].key != key) at = (at + 1) & (v->capacity - 1);
  return &v->cells[at];
}

static void store(valuation *v, uint64_t key, wide value) {
  if (2 * v->count >= v->capacity) {
    const cell *old = v->cells, *end = old + v->capacity;
    v->capacity *= 2;
    v->cells = SMEM_NEW(v->arena, cell, v->capacity);
    for (; old < end; old++)
      if (old->key) *cell_for(v, old->key) = *old;
  }
  cell *to = cell_for(v, key);
  v->count += !to->key;
  *to = (cell){key, value};
  v->epoch++;
}

bool set_variable(valuation *v, const term *variable, wide value) {
  if (value < variable->lo || value > variable->hi) return false;
  if (variable->symbol) store(v, key_of(v, variable), value);
  return true;
}

static reading read_application(valuation *v, const term *x) {
  uint64_t key = key_of(v, x);
  const cell *found = key ? cell_for(v, key) : NULL;
  return found && found->key ? (reading){true, found->value} : (reading){0};
}

// One false part settles a conjunction, and one true part a disjunction.
static reading read_connective(valuation *v, const term *x) {
  wide decisive = x->kind == TERM_ANY;
  bool known = true;
  for (uint32_t i = 0; i < x->count; i++) {
    reading part = read_term(v, x->args[i]);
    if (part.known && part.value == decisive) return part;
    known &= part.known;
  }
  return (reading){known, !decisive};
}

static reading read_operation(valuation *v, const term *x) {
  for (uint32_t i = 0; i < x->count; i++)
    if (!read_term(v, x->args[i]).known) return (reading){0};
  wide operands[MAX_OPERANDS];
  SMEM_ASSERT(v->arena, x->count <= MAX_OPERANDS);
  for (uint32_t i = 0; i < x->count; i++) operands[i] = v->memos[x->args[i]->id].reading.value;
  if ((x->kind == TERM_DIV || x->kind == TERM_MOD) && operands[1] <= 0) return (reading){0};
  return (reading){true, term_operate(x, operands)};
}

reading read_term(valuation *v, const term *x) {
  SMEM_ASSERT(v->arena, x->id <= v->term_count);
  memo *known = &v->memos[x->id];
  if (known->epoch == v->epoch) return known->reading;
  reading r = {0};
  if (x->kind == TERM_SYMBOL) {
    r = read_application(v, x);
  } else if (x->kind == TERM_ALL || x->kind == TERM_ANY) {
    r = read_connective(v, x);
  } else if (x->kind == TERM_CHOICE) {
    reading condition = read_term(v, x->args[0]);
    if (condition.known) r = read_term(v, x->args[condition.value ? 1 : 2]);
  } else {
    r = read_operation(v, x);
  }
  SMEM_ASSERT(v->arena, !r.known || (r.value >= x->lo && r.value <= x->hi));
  *known = (memo){v->epoch, r};
  return r;
}

static bool solve_sum(valuation *v, const term *x, wide value, unsigned bits) {
  uint32_t open = x->count;
  value -= x->value;
  for (uint32_t i = 0; i < x->count; i++) {
    reading part = read_term(v, x->args[i]);
    if (!part.known && open < x->count) return true;
    if (!part.known) open = i;
    if (part.known) value -= x->coefficients[i] * part.value;
  }
  wide factor = x->coefficients[open];
  // An object's address is a multiple of its alignment, and too small to wrap.
  bool is_base =
      x->args[open]->symbol && x->args[open]->symbol->origin == SMEM_OP_OBJECT && x->count == 1;
  if (factor != 1 && !is_base) return true;
  return value % factor == 0 && solve_for_unknown(v, x->args[open], value / factor, bits);
}

bool solve_for_unknown(valuation *v, const term *x, wide value, unsigned bits) {
  if (read_term(v, x).known) return true;
  if (x->kind == TERM_SUM) return solve_sum(v, x, value, bits);
  if (x->kind == TERM_CHOICE) {
    reading condition = read_term(v, x->args[0]);
    return !condition.known || solve_for_unknown(v, x->args[condition.value ? 1 : 2], value, bits);
  }
  bool is_bit = term_is_comparison(x) && x->args[0]->lo == 0 && x->args[0]->hi == 1;
  if (is_bit) return solve_for_unknown(v, x->args[0], term_operate(x, &(wide){1}) == value, 1);
  uint64_t key = x->kind == TERM_SYMBOL ? key_of(v, x) : 0;
  if (!key || x->hi - x->lo >= wide_power(bits)) return true;
  value = x->lo + wide_mod(value - x->lo, wide_power(bits));
  if (value <= x->hi) store(v, key, value);
  return value <= x->hi;
}
