// The table that makes equal terms one object, symbols, and the work budget.
#include "term/term.h"

#include "term/samples.h"

#include <string.h>

// Traversals recurse, inside someone else's compiler.
enum { MAX_DEPTH = 400, FIRST_CAPACITY = 1024 };

_Noreturn void terms_give_up(terms *t) { longjmp(*t->escape, 1); }

bool terms_try(terms *t, void (*step)(void *), void *context) {
  jmp_buf escape;
  jmp_buf *const outer = t->escape;
  t->escape = &escape;
  if (setjmp(escape)) {
    t->escape = outer;
    terms_spend(t, 0);
    return false;
  }
  step(context);
  t->escape = outer;
  return true;
}

void terms_spend(terms *t, int64_t work) {
  t->work -= work;
  if (t->work < 0) terms_give_up(t);
}

static wide bounded(terms *t, bool overflowed, wide result) {
  if (overflowed || result > TERM_LIMIT || result < -TERM_LIMIT) terms_give_up(t);
  return result;
}

wide checked_add(terms *t, wide a, wide b) { return bounded(t, false, a + b); }

wide checked_mul(terms *t, wide a, wide b) {
  if (wide_is_small(a) && wide_is_small(b)) return bounded(t, false, (wide)(int64_t)a * (int64_t)b);
  wide result = 0;
  bool overflowed = __builtin_mul_overflow(a, b, &result);
  return bounded(t, overflowed, result);
}

static uint64_t mix(uint64_t hash, uint64_t part) {
  hash = (hash ^ part) * 0x9e3779b97f4a7c15u;
  return hash ^ (hash >> 29);
}

static uint64_t mix_wide(uint64_t hash, wide part) {
  return mix(hash, (uint64_t)part + 3 * (uint64_t)(part >> 64));
}

static uint32_t hash_of(const term *x) {
  uint64_t hash = mix_wide(mix(x->kind, x->symbol ? x->symbol->id + 16 : 15), x->value);
  for (uint32_t i = 0; i < x->count; i++) {
    hash = mix(hash, x->args[i]->id);
    if (x->coefficients) hash = mix_wide(hash, x->coefficients[i]);
  }
  return (uint32_t)hash;
}

static bool same_parts(const term *a, const term *b) {
  if (a->kind != b->kind || a->count != b->count || a->value != b->value || a->symbol != b->symbol)
    return false;
  for (uint32_t i = 0; i < a->count; i++)
    if (a->args[i] != b->args[i] || (a->coefficients && a->coefficients[i] != b->coefficients[i]))
      return false;
  return true;
}

static void insert(terms *t, term *x) {
  term **bucket = &t->table[x->hash & (t->capacity - 1)];
  x->next = *bucket;
  *bucket = x;
}

static void grow_table(terms *t) {
  term **old = t->table;
  uint32_t old_capacity = t->capacity;
  t->capacity = old_capacity ? 4 * old_capacity : FIRST_CAPACITY;
  t->table = SMEM_NEW(t->arena, term *, t->capacity);
  for (uint32_t i = 0; i < old_capacity; i++)
    for (term *x = old[i], *next = NULL; x; x = next) {
      next = x->next;
      insert(t, x);
    }
}

// Formulas and numbers do not mix, though an unknown may depend on either.
static bool has_fitting_arguments(const term *x) {
  for (uint32_t i = 0; i < x->count && x->kind != TERM_SYMBOL; i++) {
    bool wants_formula =
        x->kind == TERM_ALL || x->kind == TERM_ANY || (x->kind == TERM_CHOICE && !i);
    if (term_is_formula(x->args[i]) != wants_formula) return false;
  }
  return true;
}

static term *create(terms *t, const term *parts, uint32_t hash) {
  SMEM_ASSERT(t->arena, parts->lo <= parts->hi && has_fitting_arguments(parts));
  if (parts->lo < -TERM_LIMIT || parts->hi > TERM_LIMIT) terms_give_up(t);
  term *x = SMEM_NEW(t->arena, term, 1);
  *x = *parts;
  x->id = t->term_count++;
  x->hash = hash;
  x->args = SMEM_NEW(t->arena, term *, x->count);
  if (x->coefficients) {
    x->coefficients = SMEM_NEW(t->arena, wide, x->count);
    memcpy(x->coefficients, parts->coefficients, x->count * sizeof(wide));
  }
  if (x->symbol) {
    x->uses = x->symbol->uses;
    x->symbols = UINT64_C(1) << (x->symbol->id % 64);
  }
  if (x->kind == TERM_PRODUCT) x->uses = USES_PRODUCT;
  for (uint32_t i = 0; i < x->count; i++) {
    term *arg = x->args[i] = parts->args[i];
    // What an unknown function gives is an address only if its own symbol says so.
    x->uses |= x->symbol ? arg->uses & ~(unsigned)(USES_OBJECT | USES_WILD) : arg->uses;
    x->symbols |= arg->symbols;
    if (arg->depth >= x->depth) x->depth = arg->depth + 1;
  }
  if (x->depth > MAX_DEPTH) terms_give_up(t);
  if (t->term_count > t->capacity) grow_table(t);
  insert(t, x);
  return x;
}

term *term_intern(terms *t, const term *parts) {
  terms_spend(t, 4 + parts->count);
  uint32_t hash = hash_of(parts);
  for (term *x = t->table[hash & (t->capacity - 1)]; x; x = x->next)
    if (x->hash == hash && same_parts(x, parts)) {
      // What was made of a symbol would be wrong if its range grew.
      SMEM_ASSERT(t->arena, !x->symbol || (parts->lo >= x->lo && parts->hi <= x->hi));
      // A symbol may have been narrowed since. Both ranges hold, so they overlap.
      x->lo = wide_max(x->lo, parts->lo);
      x->hi = wide_min(x->hi, parts->hi);
      SMEM_ASSERT(t->arena, x->lo <= x->hi);
      return x;
    }
  return create(t, parts, hash);
}

void terms_init(terms *t, smem_arena *arena, jmp_buf *escape, int64_t work) {
  *t = (terms){.arena = arena, .escape = escape, .work = work};
  grow_table(t);
  t->truth = term_intern(t, &(term){.kind = TERM_ALL, .lo = 1, .hi = 1});
  t->falsity = term_intern(t, &(term){.kind = TERM_ANY});
  t->truth->negation = t->falsity;
  t->falsity->negation = t->truth;
}

symbol *symbol_new(terms *t, wide lo, wide hi, unsigned uses) {
  symbol *s = SMEM_NEW(t->arena, symbol, 1);
  *s = (symbol){.id = t->symbol_count++, .uses = uses, .lo = lo, .hi = hi, .index = SMEM_NONE};
  return s;
}

term *term_apply(terms *t, symbol *function, term **args, uint32_t count) {
  return term_intern(t, &(term){.kind = TERM_SYMBOL,
                                .symbol = function,
                                .args = args,
                                .count = count,
                                .lo = function->lo,
                                .hi = function->hi});
}

term *term_variable(terms *t, wide lo, wide hi, unsigned uses) {
  return term_apply(t, symbol_new(t, lo, hi, uses), NULL, 0);
}

static bool is_variable(const term *x) { return x->kind == TERM_SYMBOL && x->count == 0; }

void term_narrow(terms *t, term *variable, wide lo, wide hi) {
  // The range is the symbol's, so it would bind a function at all its arguments.
  SMEM_ASSERT(t->arena, is_variable(variable));
  lo = wide_max(variable->lo, lo);
  hi = wide_min(variable->hi, hi);
  // With no point left, everything could be proved.
  SMEM_ASSERT(t->arena, lo <= hi);
  if (lo == variable->lo && hi == variable->hi) return;
  variable->lo = variable->symbol->lo = lo;
  variable->hi = variable->symbol->hi = hi;
  if (t->samples) samples_note_range(t, variable->symbol);
}

void term_set_axis(terms *t, term *variable, unsigned axis) {
  SMEM_ASSERT(t->arena, is_variable(variable) && axis < 3 && variable->lo >= 0);
  variable->symbol->axis_bit = 1u << axis;
  if (t->samples) samples_note_range(t, variable->symbol);
}
