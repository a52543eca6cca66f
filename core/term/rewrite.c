// Traversals: substitution and search. Each visits a shared subterm once.
#include "term/samples.h"
#include "term/term.h"

enum { FEW_ARGS = 16, RECENT_SLOTS = 2048, SHALLOW = 3 };

typedef struct substitution {
  term *from, *bindings, *image;
} substitution;

typedef struct {
  terms *t;
  uint32_t visit;
  uint64_t symbols;
  term *known; // or null, as is the next
  term *(*stand_in)(term *, void *);
  void *context;
} rewriting;

static term *compared(terms *t, const term *x, term *form) {
  term *holds = x->kind == TERM_AT_LEAST || x->kind == TERM_BELOW
                    ? term_at_least(t, form, x->value)
                    : term_eq(t, form, term_constant(t, x->value));
  return x->kind == TERM_AT_LEAST || x->kind == TERM_EQUAL ? holds : term_not(t, holds);
}

static term *summed(terms *t, const term *x, term **args) {
  sum s;
  sum_start(&s, x->value);
  for (uint32_t i = 0; i < x->count; i++) sum_add(t, &s, args[i], x->coefficients[i]);
  return sum_finish(t, &s);
}

static term *folded(terms *t, term *(*operation)(terms *, term *, term *), term **args,
                    uint32_t count) {
  term *result = args[0];
  for (uint32_t i = 1; i < count; i++) result = operation(t, result, args[i]);
  return result;
}

term *term_rebuild(terms *t, const term *x, term **args) {
  switch (x->kind) {
  case TERM_SUM: return summed(t, x, args);
  case TERM_SYMBOL: return term_apply(t, x->symbol, args, x->count);
  case TERM_PRODUCT: return folded(t, term_mul, args, x->count);
  case TERM_DIV: return term_div(t, args[0], args[1]);
  case TERM_MOD: return term_mod(t, args[0], args[1]);
  case TERM_CHOICE: return term_choice(t, args[0], args[1], args[2]);
  case TERM_BIT_AND: return term_bit_and(t, args[0], args[1]);
  case TERM_BIT_XOR: return term_bit_xor(t, args[0], args[1]);
  case TERM_POWER: return term_power(t, args[0]);
  case TERM_BIT_COUNT:
    return term_bit_count(t, (smem_op)(x->value / 128), (unsigned)(x->value % 128), args[0]);
  case TERM_ALL: return folded(t, term_and, args, x->count);
  case TERM_ANY: return folded(t, term_or, args, x->count);
  default: return compared(t, x, args[0]);
  }
}

static term *decided(terms *t, term *comparison, term *known) {
  bool holds = term_implies(known, comparison);
  if (!holds && !term_implies(known, term_not(t, comparison))) return comparison;
  if (t->samples) samples_check_range(t, comparison, known, holds, holds);
  return holds ? t->truth : t->falsity;
}

__attribute__((noinline)) static void check_rebuilt(terms *t, const term *x, term **args,
                                                    term *image) {
  term definition = *x;
  definition.args = args;
  samples_check_operation(t, &definition, image);
}

static term *rewrite(const rewriting *r, term *x) {
  if (!(x->symbols & r->symbols)) return x;
  if (x->visit == r->visit) return x->image;
  terms_spend(r->t, 1);
  term *given = r->stand_in ? r->stand_in(x, r->context) : NULL;
  if (given) return given;
  term *few[FEW_ARGS] = {0};
  term **args = x->count <= FEW_ARGS ? few : SMEM_NEW(r->t->arena, term *, x->count);
  bool changed = false;
  for (uint32_t i = 0; i < x->count; i++) {
    args[i] = rewrite(r, x->args[i]);
    changed |= args[i] != x->args[i];
  }
  term *image = changed ? term_rebuild(r->t, x, args) : x;
  if (changed && r->t->samples) check_rebuilt(r->t, x, args, image);
  x->image = r->known && term_is_comparison(image) ? decided(r->t, image, r->known) : image;
  x->visit = r->visit;
  return x->image;
}

term *term_substitute(terms *t, term *x, const binding *bindings, size_t count) {
  rewriting r = {.t = t, .visit = ++t->visit};
  for (size_t i = 0; i < count; i++) {
    const term *from = bindings[i].from, *to = bindings[i].to;
    // Any other term may have been taken apart, or merged into its neighbours.
    SMEM_ASSERT(t->arena, from->kind == TERM_SYMBOL || from->kind == TERM_MOD);
    SMEM_ASSERT(t->arena, !term_is_formula(to));
    r.symbols |= from->symbol ? UINT64_C(1) << (from->symbol->id % 64) : from->symbols;
    bindings[i].from->visit = r.visit;
    bindings[i].from->image = bindings[i].to;
  }
  return rewrite(&r, x);
}

term *term_substitute_again(terms *t, term *x, const binding *bindings, size_t count) {
  if (x->depth < SHALLOW || count > FEW_ARGS) return term_substitute(t, x, bindings, count);
  // One term stands for all the bindings: any function of them will do.
  if (!t->recent) {
    t->recent = SMEM_NEW(t->arena, substitution, RECENT_SLOTS);
    t->tuple = symbol_new(t, 0, 1, 0);
  }
  term *parts[2 * FEW_ARGS];
  for (size_t i = 0; i < count; i++) {
    parts[2 * i] = bindings[i].from;
    parts[2 * i + 1] = bindings[i].to;
  }
  term *all = term_apply(t, t->tuple, parts, 2 * (uint32_t)count);
  substitution *slot = &t->recent[(x->hash + all->hash) % RECENT_SLOTS];
  if (slot->from != x || slot->bindings != all)
    *slot = (substitution){x, all, term_substitute(t, x, bindings, count)};
  return slot->image;
}

term *term_replace(terms *t, term *x, term *from, term *to) {
  return term_substitute(t, x, &(binding){from, to}, 1);
}

term *term_assuming(terms *t, term *x, term *known) {
  SMEM_ASSERT(t->arena, term_is_formula(known));
  return rewrite(
      &(rewriting){.t = t, .visit = ++t->visit, .symbols = known->symbols, .known = known}, x);
}

term *term_generalise(terms *t, term *x, term *(*stand_in)(term *, void *), void *context) {
  return rewrite(&(rewriting){t, ++t->visit, UINT64_MAX, NULL, stand_in, context}, x);
}

// `matches` may traverse terms too, so the marks are this search's own.
static term *find(terms *t, uint32_t visit, term *x, bool (*matches)(term *, void *),
                  void *context) {
  if (x->visit == visit) return NULL;
  x->visit = visit;
  terms_spend(t, 1);
  if (matches(x, context)) return x;
  for (uint32_t i = 0; i < x->count; i++) {
    term *found = find(t, visit, x->args[i], matches, context);
    if (found) return found;
  }
  return NULL;
}

term *term_find(terms *t, term *x, bool (*matches)(term *, void *), void *context) {
  return find(t, ++t->visit, x, matches, context);
}

static bool is_term(term *x, void *wanted) { return x == wanted; }

bool term_contains(terms *t, term *x, term *part) { return term_find(t, x, is_term, part); }

typedef struct {
  terms *t;
  uint32_t mark;
  SMEM_LIST(symbol *) found;
} collector;

static bool collect(term *x, void *context) {
  collector *c = context;
  if (!x->symbol || x->symbol->collected == c->mark) return false;
  x->symbol->collected = c->mark;
  SMEM_PUSH(c->t->arena, c->found, x->symbol);
  return false;
}

symbol *const *term_symbols(terms *t, term *x) {
  if (x->mentioned) return x->mentioned;
  collector c = {.t = t, .mark = ++t->visit};
  term_find(t, x, collect, &c);
  SMEM_PUSH(t->arena, c.found, NULL);
  return x->mentioned = c.found.items;
}

static bool applies(term *x, void *wanted) { return x->symbol == wanted; }

bool term_mentions(terms *t, term *x, const symbol *wanted) {
  return (x->symbols >> (wanted->id % 64) & 1) && term_find(t, x, applies, (void *)wanted);
}
