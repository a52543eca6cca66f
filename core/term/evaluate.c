// The value of one operation, which defines what terms mean.
#include "term/term.h"

const char *term_kind_name(term_kind kind) {
  switch (kind) {
  case TERM_SUM: return "a sum";
  case TERM_SYMBOL: return "an unknown";
  case TERM_PRODUCT: return "a product";
  case TERM_DIV: return "a quotient";
  case TERM_MOD: return "a remainder";
  case TERM_CHOICE: return "a choice";
  case TERM_BIT_AND: return "a bitwise and";
  case TERM_BIT_XOR: return "an exclusive or";
  case TERM_POWER: return "a power of two";
  case TERM_BIT_COUNT: return "a count of bits";
  case TERM_AT_LEAST:
  case TERM_BELOW: return "an inequality";
  case TERM_EQUAL:
  case TERM_UNEQUAL: return "an equation";
  case TERM_ALL: return "a conjunction";
  case TERM_ANY: break;
  }
  return "a disjunction";
}

static wide divided(term_kind kind, wide a, wide b) {
  if (b <= 0) return 0;
  if (wide_is_power(b)) return kind == TERM_DIV ? a >> (wide_length(b) - 1) : a & (b - 1);
  return kind == TERM_DIV ? wide_floor(a, b) : wide_mod(a, b);
}

// Only a block that is too large can make a product overflow. The result is then in no range.
static wide multiplied(wide a, wide b) {
  if (wide_is_small(a) && wide_is_small(b)) return (wide)(int64_t)a * (int64_t)b;
  wide product = 0;
  return __builtin_mul_overflow(a, b, &product) ? 2 * TERM_LIMIT : product;
}

static inline wide argument(const term *x, uint32_t i, const wide *values, bool by_slot) {
  return values[by_slot ? x->args[i]->slot : i];
}

__attribute__((always_inline)) static inline wide evaluate(const term *x, const wide *values,
                                                           bool by_slot) {
  wide result = x->kind == TERM_PRODUCT || x->kind == TERM_ALL;
  wide a = x->count > 0 ? argument(x, 0, values, by_slot) : 0;
  wide b = x->count > 1 ? argument(x, 1, values, by_slot) : 0;
  switch (x->kind) {
  case TERM_SUM: {
    // Unsigned, since addends that cancel may each be too large.
    unsigned __int128 total = x->value;
    for (uint32_t i = 0; i < x->count; i++)
      total += (unsigned __int128)x->coefficients[i] * argument(x, i, values, by_slot);
    return (wide)total;
  }
  case TERM_PRODUCT:
    for (uint32_t i = 0; i < x->count; i++)
      result = multiplied(result, argument(x, i, values, by_slot));
    return result;
  case TERM_ALL:
    for (uint32_t i = 0; i < x->count; i++) result &= argument(x, i, values, by_slot);
    return result;
  case TERM_ANY:
    for (uint32_t i = 0; i < x->count; i++) result |= argument(x, i, values, by_slot);
    return result;
  case TERM_DIV:
  case TERM_MOD: return divided(x->kind, a, b);
  case TERM_CHOICE: return a ? b : argument(x, 2, values, by_slot);
  case TERM_BIT_AND: return a & b;
  case TERM_BIT_XOR: return a ^ b;
  case TERM_POWER: return wide_power((unsigned)wide_min(wide_max(a, 0), 63));
  case TERM_BIT_COUNT: return bit_count_of(x->value, a);
  case TERM_AT_LEAST: return a >= x->value;
  case TERM_BELOW: return a < x->value;
  case TERM_EQUAL: return a == x->value;
  case TERM_UNEQUAL: return a != x->value;
  case TERM_SYMBOL: break;
  }
  return by_slot ? values[x->slot] : 0;
}

wide term_evaluate(const term *x, const wide *values) { return evaluate(x, values, true); }

wide term_operate(const term *x, const wide *operands) { return evaluate(x, operands, false); }
