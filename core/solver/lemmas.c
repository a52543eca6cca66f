#include "solver/lemmas.h"

// A whole number of steps of a length that is not negative goes nowhere, or at least one step up
// or down. With `digit` the difference of two threads' digits, this is why the lower digits, which
// span less than `radix`, cannot make up for it.
static term *radix_lemma(terms *t, term *digit, term *radix) {
  if (term_is_constant(digit)) return t->truth;
  term *zero = term_constant(t, 0), *distance = term_mul(t, digit, radix);
  term *level = term_and(t, term_eq(t, digit, zero), term_eq(t, distance, zero));
  term *up = term_and(t, term_at_least(t, digit, 1), term_le(t, radix, distance));
  term *down =
      term_and(t, term_at_most(t, digit, -1), term_at_most(t, term_add(t, distance, radix), 0));
  term *cases[] = {level, up, down, term_at_most(t, radix, -1)};
  return term_intern(t, &(term){.kind = TERM_ANY, .args = cases, .count = 4, .hi = 1});
}

static term *division_lemma(terms *t, term *atom) {
  term *a = atom->args[0], *b = atom->args[1];
  term *quotient = atom->kind == TERM_DIV ? atom : term_div(t, a, b);
  term *rest = term_sub(t, a, term_mul(t, quotient, b));
  term *holds = term_and(t, term_at_least(t, rest, 0), term_lt(t, rest, b));
  if (atom->kind == TERM_MOD) holds = term_eq(t, atom, rest);
  if (has_constant_divisor(atom, atom->kind)) return holds;
  if (atom->kind == TERM_DIV) holds = term_and(t, holds, radix_lemma(t, atom, b));
  return term_if(t, term_at_least(t, b, 1), holds);
}

static term *power_lemma(terms *t, term *atom) {
  term *exponent = atom->args[0];
  term *cases[64];
  SMEM_ASSERT(t->arena, atom->lo >= 1 && atom->hi <= wide_power(63));
  uint32_t count = 0;
  for (unsigned i = wide_length(atom->lo) - 1; wide_power(i) <= atom->hi; i++) {
    term *from = i == 0 ? t->truth : term_at_least(t, exponent, i);
    term *to = i == 63 ? t->truth : term_at_most(t, exponent, i);
    cases[count++] =
        term_and(t, term_and(t, from, to), term_eq(t, atom, term_constant(t, wide_power(i))));
  }
  return term_intern(t, &(term){.kind = TERM_ANY, .args = cases, .count = count, .hi = 1});
}

static term *bits_lemma(terms *t, term *atom) {
  term *a = atom->args[0], *b = atom->args[1];
  if (a->lo < 0 || b->lo < 0) return t->truth;
  if (atom->kind == TERM_BIT_AND) return term_and(t, term_le(t, atom, a), term_le(t, atom, b));
  term *lemma = term_le(t, atom, term_add(t, a, b));
  lemma = term_and(t, lemma, term_le(t, term_sub(t, a, b), atom));
  return term_and(t, lemma, term_le(t, term_sub(t, b, a), atom));
}

// The comparisons of a choice are built directly: simplifying them would use the very definition
// that they are to state.
static term *has_value(terms *t, term *atom, term *value) {
  term *difference = term_sub(t, atom, value);
  return term_intern(t, &(term){.kind = TERM_EQUAL, .args = &difference, .count = 1, .hi = 1});
}

static term *choice_lemma(terms *t, term *atom) {
  term *cases[2];
  for (int i = 0; i < 2; i++) {
    term *parts[] = {i ? term_not(t, atom->args[0]) : atom->args[0],
                     has_value(t, atom, atom->args[1 + i])};
    cases[i] = term_intern(t, &(term){.kind = TERM_ALL, .args = parts, .count = 2, .hi = 1});
  }
  return term_intern(t, &(term){.kind = TERM_ANY, .args = cases, .count = 2, .hi = 1});
}

// A quotient times its divisor is at most the dividend, also where more factors stand beside them.
static term *product_lemma(terms *t, term *atom) {
  for (uint32_t i = 0; i < atom->count && atom->count > 2; i++) {
    term *quotient = atom->args[i], *others = NULL, *rest = NULL;
    if (quotient->kind != TERM_DIV || quotient->args[0]->lo < 0 ||
        quotient->args[1]->kind == TERM_SUM)
      continue;
    term *without = NULL;
    term_factor(t, atom, quotient, &without, &rest);
    term_factor(t, without, quotient->args[1], &others, &rest);
    if (rest == term_constant(t, 0) && others->lo >= 0 && others->hi <= wide_power(32))
      return term_le(t, atom, term_times(t, quotient->args[0], others->hi));
  }
  return t->truth;
}

term *lemma_defining(terms *t, term *atom) {
  switch (atom->kind) {
  case TERM_DIV:
  case TERM_MOD: return division_lemma(t, atom);
  case TERM_CHOICE: return choice_lemma(t, atom);
  case TERM_POWER: return power_lemma(t, atom);
  case TERM_PRODUCT: return product_lemma(t, atom);
  case TERM_BIT_AND:
  case TERM_BIT_XOR: return bits_lemma(t, atom);
  default: return t->truth;
  }
}

static bool has_factor(const term *x, const term *factor) {
  for (uint32_t i = 0; x->kind == TERM_PRODUCT && i < x->count; i++)
    if (x->args[i] == factor) return true;
  return x == factor;
}

// The number of which an exclusive or takes the low digit and a higher one, as a swizzle does.
typedef struct {
  term *number, *radix;
  const term *weight, *width; // of the higher digit; no width if it is the top one
} swizzled;

static bool is_swizzle(const term *x, swizzled *s) {
  for (int i = 0; i < 2; i++) {
    const term *low = x->args[i], *high = x->args[1 - i];
    const term *width = high->kind == TERM_MOD ? high->args[1] : NULL;
    if (width) high = high->args[0];
    if (low->kind != TERM_MOD || high->kind != TERM_DIV || low->args[0] != high->args[0]) continue;
    *s = (swizzled){low->args[0], low->args[1], high->args[1], width};
    return has_constant_divisor(low, TERM_MOD) && has_constant_divisor(high, TERM_DIV) &&
           wide_mod(s->weight->lo, s->radix->lo) == 0 && x->lo >= 0 && x->hi < s->radix->lo;
  }
  return false;
}

// A swizzle is a permutation: what lies above the low digit fixes the higher operand, and that and
// the exclusive or fix the low digit.
static term *swizzle_lemma(terms *t, term *a, term *b) {
  swizzled x, y;
  if (!is_swizzle(a, &x) || !is_swizzle(b, &y) || x.radix != y.radix || x.weight != y.weight ||
      x.width != y.width)
    return t->truth;
  term *above = term_sub(t, term_div(t, x.number, x.radix), term_div(t, y.number, y.radix));
  term *same_result = term_eq(t, term_mul(t, above, x.radix), term_sub(t, b, a));
  return term_if(t, same_result, term_eq(t, x.number, y.number));
}

// With one operand fixed, exclusive or is a bijection: of the three equalities, any two give the
// third.
static term *xor_lemma(terms *t, term *a, term *b) {
  term *lemma = swizzle_lemma(t, a, b), *same_value = term_eq(t, a, b);
  for (int swap = 0; swap < 2; swap++) {
    term *first = term_eq(t, a->args[0], b->args[swap]),
         *second = term_eq(t, a->args[1], b->args[1 - swap]);
    lemma = term_and(t, lemma, term_if(t, term_and(t, same_value, first), second));
    lemma = term_and(t, lemma, term_if(t, term_and(t, same_value, second), first));
  }
  return lemma;
}

// Equal quotients may hide two mixed-radix numbers that have to be compared.
static term *dividends_lemma(terms *t, term *a, term *b) {
  term *lemmas[MAX_RADIX_LEMMAS];
  unsigned count = lemmas_on_radices(t, term_sub(t, a->args[0], b->args[0]), lemmas);
  return term_intern(t, &(term){.kind = TERM_ALL, .args = lemmas, .count = count, .hi = 1});
}

// The quotient by a multiple is a quotient of the quotient.
static term *nested_quotients_lemma(terms *t, term *fine, term *coarse) {
  wide small = fine->args[1]->lo, large = coarse->args[1]->lo;
  if (small > large) return nested_quotients_lemma(t, coarse, fine);
  if (large % small) return t->truth;
  return term_between(t, term_sub(t, fine, term_times(t, coarse, large / small)), 0,
                      large / small - 1);
}

// Compares a multiple of a divisor with the greatest one that fits into the dividend.
static term *multiple_lemma(terms *t, term *product, term *quotient) {
  term *divisor = quotient->args[1], *times = NULL, *rest = NULL;
  if (addend_count(divisor) != 1 || has_factor(product, quotient)) return t->truth;
  term_factor(t, product, addend(divisor, 0), &times, &rest);
  return term_is_constant(rest) ? radix_lemma(t, term_sub(t, times, quotient), addend(divisor, 0))
                                : t->truth;
}

// A dividend that is compared with a multiple of its divisor, as in `t < rows * width`, compares
// the quotient with the factor.
term *lemma_on_dividend(terms *t, term *form, term *quotient) {
  if (quotient->kind != TERM_DIV || term_is_constant(quotient->args[1]) ||
      quotient->args[1]->kind == TERM_SUM || quotient->args[0]->symbols & ~form->symbols)
    return t->truth;
  term *times = NULL, *rest = NULL;
  term_factor(t, form, quotient->args[1], &times, &rest);
  if (term_is_constant(term_sub(t, rest, quotient->args[0])))
    times = term_times(t, times, -1);
  else if (!term_is_constant(term_add(t, rest, quotient->args[0])))
    return t->truth;
  return radix_lemma(t, term_sub(t, times, quotient), quotient->args[1]);
}

term *lemma_relating(terms *t, term *a, term *b) {
  if (a->kind == TERM_DIV && b->kind == TERM_PRODUCT) return multiple_lemma(t, b, a);
  if (a->kind == TERM_PRODUCT && b->kind == TERM_DIV) return multiple_lemma(t, a, b);
  if (a->kind != b->kind) return t->truth;
  if (has_constant_divisor(a, TERM_DIV) && has_constant_divisor(b, TERM_DIV) &&
      a->args[0] == b->args[0])
    return nested_quotients_lemma(t, a, b);
  bool in_two_threads = (a->uses ^ b->uses) & USES_OTHER_THREAD;
  if (a->kind == TERM_BIT_XOR && in_two_threads) return xor_lemma(t, a, b);
  if (a->kind == TERM_DIV && in_two_threads && a->args[1] == b->args[1] &&
      term_is_constant(a->args[1]) && a->args[1]->lo < wide_power(24))
    return dividends_lemma(t, a, b);
  if (a->kind == TERM_DIV && a->args[1] == b->args[1] && !term_is_constant(a->args[1]))
    return radix_lemma(t, term_sub(t, a, b), a->args[1]);
  if (a->kind != TERM_SYMBOL || a->symbol != b->symbol || a->count != b->count) return t->truth;
  // The two threads differ, so nothing relates their own unknowns.
  SMEM_ASSERT(t->arena, !a->symbol->per_thread || a->count >= 3);
  if (a->symbol->per_thread && in_two_threads && a->args[a->count - 3]->symbol &&
      b->args[b->count - 3]->symbol)
    return t->truth;
  term *same = t->truth;
  for (uint32_t i = 0; i < a->count; i++)
    same = term_and(t, same, term_eq(t, a->args[i], b->args[i]));
  return term_if(t, same, term_eq(t, a, b));
}

// The polynomial as it is when nothing wraps around. This only guides the choice of lemmas.
static term *without_wraps(terms *t, term *x) {
  sum s;
  sum_start(&s, 0);
  for (uint32_t i = 0; i < addend_count(x); i++) {
    term *part = addend(x, i);
    if (term_is_wrap(part) && wide_abs(coefficient(x, i)) < wide_power(16))
      part = without_wraps(t, part->args[0]);
    sum_add(t, &s, part, coefficient(x, i));
  }
  return sum_finish(t, &s);
}

static term *digit_of(terms *t, term *polynomial, term *radix) {
  term *multiple = NULL, *rest = NULL;
  term_factor(t, polynomial, radix, &multiple, &rest);
  wide scale = 0;
  for (uint32_t i = 0; i < addend_count(multiple); i++)
    scale = wide_gcd(coefficient(multiple, i), scale);
  return scale ? term_div_by(t, multiple, scale) : multiple;
}

// A radix is the same for both threads. Where no factor is, the widest is the best guess.
static bool is_radix(const term *product, const term *factor) {
  const unsigned varying = USES_THREAD | USES_OTHER_THREAD | USES_COUNTER;
  if (!(factor->uses & varying)) return true;
  for (uint32_t i = 0; i < product->count; i++)
    if (!(product->args[i]->uses & varying) || product->args[i]->hi > factor->hi) return false;
  return true;
}

static bool has_addend(term *x, const term *wanted) {
  for (uint32_t i = 0; i < addend_count(x); i++)
    if (addend(x, i) == wanted) return true;
  return false;
}

static bool is_part_of(term *part, term *whole) {
  for (uint32_t i = 0; i < addend_count(part); i++)
    if (!has_addend(whole, addend(part, i))) return false;
  return addend_count(part) < addend_count(whole);
}

// Whether `companion` is a factor of every product that `radix` is a factor of.
static bool accompanies(term *polynomial, const term *companion, const term *radix) {
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    const term *x = addend(polynomial, i);
    if (x->kind == TERM_PRODUCT && has_factor(x, radix) && !has_factor(x, companion)) return false;
  }
  return true;
}

// Factors that only occur together are one radix, such as the size of a plane.
static term *widened(terms *t, term *polynomial, term *radix) {
  term *whole = radix;
  for (uint32_t i = 0; i < addend_count(polynomial) && whole == radix; i++) {
    term *x = addend(polynomial, i);
    for (uint32_t j = 0; x->kind == TERM_PRODUCT && has_factor(x, radix) && j < x->count; j++)
      if (x->args[j] != radix && x->args[j]->kind != TERM_SUM && is_radix(x, x->args[j]) &&
          accompanies(polynomial, x->args[j], radix))
        whole = term_mul(t, whole, x->args[j]);
  }
  return whole->kind == TERM_PRODUCT ? whole : radix;
}

// A radix that only occurs within the digit of another comes up when that digit is compared.
static bool is_inner_radix(term *polynomial, const term *product, const term *radix) {
  for (uint32_t i = 0; i < product->count; i++) {
    const term *outer = product->args[i];
    if (outer != radix && is_radix(product, outer) && accompanies(polynomial, outer, radix) &&
        !accompanies(polynomial, radix, outer))
      return true;
  }
  return false;
}

static unsigned find_radices(term *polynomial, term *radices[MAX_RADICES]) {
  unsigned count = 0;
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    term *product = addend(polynomial, i);
    for (uint32_t j = 0; product->kind == TERM_PRODUCT && j < product->count; j++) {
      term *radix = product->args[j];
      bool wanted = count < MAX_RADICES && radix->kind != TERM_SUM && is_radix(product, radix) &&
                    !is_inner_radix(polynomial, product, radix);
      for (unsigned k = 0; k < count; k++) wanted &= radices[k] != radix;
      if (wanted) radices[count++] = radix;
    }
  }
  return count;
}

unsigned lemmas_on_radices(terms *t, term *polynomial, term *lemmas[MAX_RADIX_LEMMAS]) {
  if (!(polynomial->uses & USES_PRODUCT)) return 0;
  polynomial = without_wraps(t, polynomial);
  term *radices[MAX_RADICES], *digits[MAX_RADICES];
  unsigned radix_count = find_radices(polynomial, radices), count = 0;
  for (unsigned i = 0; i < radix_count; i++) {
    radices[i] = widened(t, polynomial, radices[i]);
    digits[i] = digit_of(t, polynomial, radices[i]);
  }
  // A pitch such as `width + 2 * halo` is several radices with one digit.
  for (unsigned i = 0; i < radix_count; i++)
    for (unsigned j = 0; j < radix_count; j++)
      if (is_part_of(digits[j], digits[i])) lemmas[count++] = radix_lemma(t, digits[j], radices[i]);
  // Two radices with opposite digits are one, such as `right - left`, whose sign is not known.
  for (unsigned i = 0; i < radix_count; i++)
    for (unsigned j = 0; j < radix_count; j++)
      if (i != j && term_add(t, digits[i], digits[j]) == term_constant(t, 0))
        lemmas[count++] = radix_lemma(t, digits[i], term_sub(t, radices[i], radices[j]));
  for (unsigned i = 0; i < radix_count; i++)
    lemmas[count++] = radix_lemma(t, digits[i], radices[i]);
  return count;
}
