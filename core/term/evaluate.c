// The value of one operation, which defines what terms mean.
#include "term/term.h"

static wide divided(term_kind kind, wide a, wide b) {
  if (b <= 0) return 0;
  if (wide_is_power(b)) return kind == TERM_DIV ? a >> (wide_length(b) - 1) : a & (b - 1);
  return kind == TERM_DIV ? wide_floor(a, b) : wide_mod(a, b);
}

wide term_evaluate(const term *x, const wide *values) {
  term *const *args = x->args;
  wide result = x->kind == TERM_SUM ? x->value : x->kind == TERM_PRODUCT || x->kind == TERM_ALL;
  wide a = x->count > 0 ? values[args[0]->slot] : 0, b = x->count > 1 ? values[args[1]->slot] : 0;
  switch (x->kind) {
  case TERM_SUM:
    for (uint32_t i = 0; i < x->count; i++) result += x->coefficients[i] * values[args[i]->slot];
    return result;
  case TERM_PRODUCT:
  case TERM_ALL:
    for (uint32_t i = 0; i < x->count; i++) result *= values[args[i]->slot];
    return result;
  case TERM_ANY:
    for (uint32_t i = 0; i < x->count; i++) result |= values[args[i]->slot];
    return result;
  case TERM_DIV:
  case TERM_MOD: return divided(x->kind, a, b);
  case TERM_CHOICE: return a ? b : values[args[2]->slot];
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
  return values[x->slot];
}
