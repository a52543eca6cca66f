// One step of a search for a solution, as in Niemetz, Preiner and Biere's propagation-based local
// search: the value that a false formula wants is passed down one random path, undoing each
// operation on the way, until an unknown takes it. Nothing here has to be right.
#include "solver/point.h"
#include "term/random.h"

typedef struct {
  term *x; // null where the path ends without an unknown
  wide value;
} wish;

typedef struct {
  wide *values;
  uint64_t *random;
} walk;

static wide now(const walk *w, const term *x) { return w->values[x->slot]; }
static bool one_in(const walk *w, uint32_t count) { return !random_below(w->random, count); }
static wish anything(const walk *w, term *x) {
  return (wish){x, random_within(w->random, x->lo, x->hi)};
}

static wish through_comparison(const walk *w, const term *x, bool truth) {
  term *form = x->args[0];
  bool positive = (x->kind == TERM_AT_LEAST || x->kind == TERM_EQUAL) == truth;
  if (x->kind == TERM_EQUAL || x->kind == TERM_UNEQUAL)
    return (wish){form, x->value + (positive ? 0 : one_in(w, 2) ? 1 : -1)};
  wide margin = one_in(w, 4) ? random_below(w->random, 64) : 0;
  return (wish){form, positive ? x->value + margin : x->value - 1 - margin};
}

static wish through_junction(const walk *w, term *const *parts, size_t count, wide truth) {
  wish next = {0};
  for (uint32_t i = 0, wrong = 0; i < count; i++)
    if (now(w, parts[i]) != truth && one_in(w, ++wrong)) next = (wish){parts[i], truth};
  return next;
}

// Prefers an addend that can make up the whole difference.
static wish through_sum(const walk *w, const term *x, wide wanted) {
  wide gap = wanted - now(w, x);
  wish next = {0};
  for (uint32_t i = 0, total = 0; i < x->count; i++) {
    term *part = x->args[i];
    wide size = wide_abs(x->coefficients[i]), up = x->coefficients[i] < 0 ? -gap : gap;
    wide steps = wide_floor(up, size);
    bool is_whole = steps * size == up;
    wide value = now(w, part) + steps + (!is_whole && one_in(w, 2));
    wide reached = wide_min(wide_max(value, part->lo), part->hi);
    uint32_t weight = reached == now(w, part) ? 0 : reached != value ? 2 : is_whole ? 8 : 4;
    if (weight && random_below(w->random, total += weight) < weight) next = (wish){part, reached};
  }
  return next.x || !x->count ? next : anything(w, x->args[random_below(w->random, x->count)]);
}

static wish through_product(const walk *w, const term *x, wide wanted) {
  term *factor = x->args[random_below(w->random, x->count)];
  if (!now(w, x)) return now(w, factor) ? anything(w, factor) : (wish){factor, 1};
  wide others = now(w, x) / now(w, factor);
  return others ? (wish){factor, wanted / others + one_in(w, 4)} : anything(w, factor);
}

static wish through_division(const walk *w, const term *x, wide wanted) {
  term *a = x->args[0], *b = x->args[1];
  wide divisor = now(w, b), start = 0;
  if (divisor <= 0 || (!term_is_constant(b) && one_in(w, 4))) return anything(w, b);
  if (x->kind == TERM_DIV)
    return __builtin_mul_overflow(wanted, divisor, &start) || wide_abs(start) > TERM_LIMIT
               ? anything(w, a)
               : (wish){a, start + random_within(w->random, 0, divisor - 1)};
  wide value = now(w, a) - now(w, x) + wanted;
  if (one_in(w, 4)) value += one_in(w, 2) ? divisor : -divisor;
  return (wish){a, value + (value < a->lo ? divisor : value > a->hi ? -divisor : 0)};
}

static wish through_bits(const walk *w, const term *x, wide wanted) {
  unsigned side = term_is_constant(x->args[0]) || (!term_is_constant(x->args[1]) && one_in(w, 2));
  wide own = now(w, x->args[side]), other = now(w, x->args[!side]);
  return (wish){x->args[side], x->kind == TERM_BIT_XOR ? wanted ^ other : (own & ~other) | wanted};
}

static wish passed_down(const walk *w, term *x, wide wanted) {
  switch (x->kind) {
  case TERM_SYMBOL:
    // Equal arguments may be what holds it.
    if (x->count && one_in(w, 4)) return anything(w, x->args[random_below(w->random, x->count)]);
    w->values[x->slot] = wanted;
    return (wish){0};
  case TERM_SUM: return through_sum(w, x, wanted);
  case TERM_PRODUCT: return through_product(w, x, wanted);
  case TERM_DIV:
  case TERM_MOD: return through_division(w, x, wanted);
  case TERM_CHOICE: {
    term *taken = x->args[now(w, x->args[0]) ? 1 : 2];
    if (wanted >= taken->lo && wanted <= taken->hi && !one_in(w, 4)) return (wish){taken, wanted};
    return (wish){x->args[0], !now(w, x->args[0])};
  }
  case TERM_BIT_AND:
  case TERM_BIT_XOR: return through_bits(w, x, wanted);
  case TERM_POWER: return (wish){x->args[0], (wide)wide_length(wanted) - 1};
  case TERM_BIT_COUNT: return anything(w, x->args[0]);
  case TERM_ALL:
  case TERM_ANY: return through_junction(w, x->args, x->count, wanted);
  default: return through_comparison(w, x, wanted);
  }
}

void point_improve(point *p, uint64_t *random) {
  walk w = {p->values.items, random};
  wish next = through_junction(&w, p->formulas.items, p->formulas.count, 1);
  while (next.x)
    next = passed_down(&w, next.x, wide_min(wide_max(next.value, next.x->lo), next.x->hi));
}
