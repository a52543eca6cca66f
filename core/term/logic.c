// Comparisons and their combinations, with negation pushed down to the comparisons. Comparisons
// of one linear form share their argument, so that they can be compared by their bounds.
#include "term/samples.h"
#include "term/term.h"

enum { IMPLICATION_DEPTH = 3, FEW_PARTS = 32 };

static term *comparison(terms *t, term_kind kind, term *form, wide bound) {
  return term_intern(t, &(term){.kind = kind, .args = &form, .count = 1, .value = bound, .hi = 1});
}

// x = *scale * form + the constant part of x, with coprime coefficients and the first positive.
static term *linear_form(terms *t, term *x, wide *scale) {
  SMEM_ASSERT(t->arena, addend_count(x) > 0);
  *scale = 0;
  for (uint32_t i = 0; i < addend_count(x); i++) *scale = wide_gcd(coefficient(x, i), *scale);
  sum s;
  sum_start(&s, 0);
  bool negative = coefficient(x, 0) < 0;
  for (uint32_t i = 0; i < addend_count(x); i++)
    sum_add(t, &s, addend(x, i), wide_floor(coefficient(x, i), *scale) * (negative ? -1 : 1));
  if (negative) *scale = -*scale;
  return sum_finish(t, &s);
}

static term *at_least(terms *t, term *a, wide bound) {
  a = term_plus(t, a, -bound);
  if (a->lo >= 0 || a->hi < 0) return a->lo >= 0 ? t->truth : t->falsity;
  wide scale = 0;
  term *form = linear_form(t, a, &scale);
  if (scale < 0)
    return term_not(t, term_at_least(t, form, wide_floor(constant_part(a), -scale) + 1));
  bound = wide_ceil(-constant_part(a), scale);
  if (has_constant_divisor(form, TERM_DIV))
    return term_at_least(t, form->args[0], checked_mul(t, bound, form->args[1]->lo));
  // A negative number that wraps around once is above every small bound.
  if (term_is_wrap(form) && form->args[0]->hi < form->args[1]->lo &&
      form->args[0]->lo >= bound - form->args[1]->lo) {
    SMEM_ASSERT(t->arena, bound > 0);
    return term_not(t, term_between(t, form->args[0], 0, bound - 1));
  }
  if (form->kind == TERM_CHOICE && form->leaves)
    return term_choice(t, form->args[0], term_at_least(t, form->args[1], bound),
                       term_at_least(t, form->args[2], bound));
  return comparison(t, TERM_AT_LEAST, form, bound);
}

term *term_at_least(terms *t, term *a, wide bound) {
  return checked_as(t, TERM_AT_LEAST, a, NULL, bound, at_least(t, a, bound));
}

term *term_at_most(terms *t, term *a, wide bound) {
  return checked_as(t, TERM_BELOW, a, NULL, bound + 1, term_not(t, term_at_least(t, a, bound + 1)));
}

term *term_between(terms *t, term *a, wide lo, wide hi) {
  return term_and(t, term_at_least(t, a, lo), term_at_most(t, a, hi));
}

term *term_le(terms *t, term *a, term *b) { return term_at_least(t, term_sub(t, b, a), 0); }
term *term_lt(terms *t, term *a, term *b) { return term_at_least(t, term_sub(t, b, a), 1); }
term *term_ne(terms *t, term *a, term *b) { return term_not(t, term_eq(t, a, b)); }

static term *equals(terms *t, term *a, wide value) {
  a = term_plus(t, a, -value);
  if (a->lo > 0 || a->hi < 0) return t->falsity;
  if (a->lo == 0) return term_at_most(t, a, 0);
  if (a->hi == 0) return term_at_least(t, a, 0);
  wide scale = 0;
  term *form = linear_form(t, a, &scale);
  if (wide_mod(constant_part(a), wide_abs(scale))) return t->falsity;
  value = -constant_part(a) / scale;
  if (form->kind == TERM_CHOICE && form->leaves)
    return term_choice(t, form->args[0], equals(t, form->args[1], value),
                       equals(t, form->args[2], value));
  return comparison(t, TERM_EQUAL, form, value);
}

term *term_eq(terms *t, term *a, term *b) {
  if (term_is_formula(a)) return term_choice(t, a, b, term_not(t, b));
  term *difference = term_sub(t, a, b);
  return checked_as(t, TERM_EQUAL, difference, NULL, 0, equals(t, difference, 0));
}

// Sorts `parts`.
static term *junction(terms *t, term_kind kind, term **parts, uint32_t count) {
  if (count == 1) return parts[0];
  for (uint32_t i = 1; i < count; i++) {
    term *part = parts[i];
    uint32_t at = i;
    for (; at > 0 && parts[at - 1]->id > part->id; at--) parts[at] = parts[at - 1];
    parts[at] = part;
  }
  return term_intern(t, &(term){.kind = kind, .args = parts, .count = count, .hi = 1});
}

static term **room_for(terms *t, term **few, uint32_t count) {
  return count <= FEW_PARTS ? few : SMEM_NEW(t->arena, term *, count);
}

term *term_not(terms *t, term *a) {
  if (a->negation) return a->negation;
  SMEM_ASSERT(t->arena, term_is_formula(a));
  static const term_kind OPPOSITE[] = {[TERM_AT_LEAST] = TERM_BELOW, [TERM_BELOW] = TERM_AT_LEAST,
                                       [TERM_EQUAL] = TERM_UNEQUAL,  [TERM_UNEQUAL] = TERM_EQUAL,
                                       [TERM_ALL] = TERM_ANY,        [TERM_ANY] = TERM_ALL};
  if (term_is_comparison(a)) {
    a->negation = comparison(t, OPPOSITE[a->kind], a->args[0], a->value);
  } else {
    term *few[FEW_PARTS], **parts = room_for(t, few, a->count);
    for (uint32_t i = 0; i < a->count; i++) parts[i] = term_not(t, a->args[i]);
    a->negation = junction(t, OPPOSITE[a->kind], parts, a->count);
  }
  a->negation->negation = a;
  return checked_as(t, TERM_EQUAL, a, NULL, 0, a->negation);
}

static void narrow_by(const term *known, wide *lo, wide *hi) {
  if (known->kind == TERM_AT_LEAST || known->kind == TERM_EQUAL) *lo = wide_max(*lo, known->value);
  if (known->kind == TERM_BELOW) *hi = wide_min(*hi, known->value - 1);
  if (known->kind == TERM_EQUAL) *hi = wide_min(*hi, known->value);
}

static bool comparison_implies(const term *a, const term *b) {
  if (a->args[0] != b->args[0]) return false;
  wide lo = a->args[0]->lo, hi = a->args[0]->hi;
  narrow_by(a, &lo, &hi);
  switch (b->kind) {
  case TERM_AT_LEAST: return lo >= b->value;
  case TERM_BELOW: return hi < b->value;
  case TERM_EQUAL: return lo == b->value && hi == b->value;
  default: return b->value < lo || b->value > hi;
  }
}

static bool implies(const term *a, const term *b, int depth) {
  if (a == b || b->lo == 1 || a->hi == 0) return true;
  if (!(a->symbols & b->symbols)) return false;
  if (term_is_comparison(a) && term_is_comparison(b)) return comparison_implies(a, b);
  if (depth == 0) return false;
  if (b->kind == TERM_ALL || a->kind == TERM_ANY) {
    const term *split = b->kind == TERM_ALL ? b : a;
    for (uint32_t i = 0; i < split->count; i++)
      if (!implies(split == b ? a : a->args[i], split == b ? b->args[i] : b, depth - 1))
        return false;
    return true;
  }
  for (uint32_t i = 0; a->kind == TERM_ALL && i < a->count; i++)
    if (implies(a->args[i], b, depth - 1)) return true;
  for (uint32_t i = 0; b->kind == TERM_ANY && i < b->count; i++)
    if (implies(a, b->args[i], depth - 1)) return true;
  return false;
}

bool term_implies(const term *a, const term *b) { return implies(a, b, IMPLICATION_DEPTH); }

// The clause without the alternatives that `known` rules out.
static term *shortened(terms *t, term *clause, term *known) {
  if (clause->kind != TERM_ANY || !(clause->symbols & known->symbols)) return clause;
  term *few[FEW_PARTS], **parts = room_for(t, few, clause->count);
  uint32_t count = 0;
  for (uint32_t i = 0; i < clause->count; i++)
    if (!term_implies(known, term_not(t, clause->args[i]))) parts[count++] = clause->args[i];
  return count == clause->count ? clause : junction(t, TERM_ANY, parts, count);
}

// `b` is not a conjunction.
static term *with_conjunct(terms *t, term *a, term *b) {
  terms_spend(t, conjunct_count(a));
  if (term_implies(a, b)) return a;
  if (term_implies(a, term_not(t, b))) return t->falsity;
  term *shorter = shortened(t, b, a);
  if (shorter != b) return term_and(t, a, shorter);
  term *few[FEW_PARTS], **parts = room_for(t, few, conjunct_count(a) + 1);
  term *changed = t->truth;
  uint32_t count = 0;
  for (uint32_t i = 0; i < conjunct_count(a); i++) {
    term *part = conjunct(a, i);
    if (term_implies(b, part)) continue;
    shorter = shortened(t, part, b);
    if (shorter == part)
      parts[count++] = part;
    else
      changed = term_and(t, changed, shorter);
  }
  parts[count++] = b;
  return term_and(t, junction(t, TERM_ALL, parts, count), changed);
}

static term *conjoined(terms *t, term *a, term *b) {
  if (a == t->truth) return b;
  for (uint32_t i = 0; i < conjunct_count(b); i++) a = with_conjunct(t, a, conjunct(b, i));
  return a;
}

term *term_and(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, term_is_formula(a) && term_is_formula(b));
  return checked_as(t, TERM_ALL, a, b, 0, conjoined(t, a, b));
}

static bool has_conjunct(term *a, const term *part) {
  for (uint32_t i = 0; i < conjunct_count(a); i++)
    if (conjunct(a, i) == part) return true;
  return false;
}

// The conjuncts of a that are, or are not, in b.
static term *filtered(terms *t, term *a, term *b, bool in_b) {
  term *few[FEW_PARTS], **parts = room_for(t, few, conjunct_count(a));
  uint32_t count = 0;
  for (uint32_t i = 0; i < conjunct_count(a); i++)
    if (has_conjunct(b, conjunct(a, i)) == in_b) parts[count++] = conjunct(a, i);
  return junction(t, TERM_ALL, parts, count);
}

static term *disjoined(terms *t, term *a, term *b) {
  if (a == t->falsity || b == t->falsity) return a == t->falsity ? b : a;
  term *common = filtered(t, a, b, true);
  term *neither =
      term_and(t, term_not(t, filtered(t, a, b, false)), term_not(t, filtered(t, b, a, false)));
  return term_and(t, common, term_not(t, neither));
}

term *term_or(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, term_is_formula(a) && term_is_formula(b));
  return checked_as(t, TERM_ANY, a, b, 0, disjoined(t, a, b));
}

term *term_if(terms *t, term *premise, term *conclusion) {
  return term_or(t, term_not(t, premise), conclusion);
}

static void narrow_form(term *form, term *known, wide *lo, wide *hi);

// For factors that are not negative. The extents of the block keep their joint bound.
static void narrow_product(term *product, term *known, wide *lo, wide *hi) {
  wide least = 1, most = 1, threads = 1;
  unsigned axes = 0;
  for (uint32_t i = 0; i < product->count; i++) {
    term *factor = product->args[i];
    wide factor_lo = 0, factor_hi = 0;
    narrow_form(factor, known, &factor_lo, &factor_hi);
    unsigned axis = factor->symbol ? factor->symbol->axis_bit & ~axes : 0;
    axes |= axis;
    if (factor_lo < 0 || factor_lo > factor_hi ||
        __builtin_mul_overflow(least, factor_lo, &least) ||
        __builtin_mul_overflow(axis ? threads : most, factor_hi, axis ? &threads : &most))
      return;
  }
  *lo = wide_max(*lo, least);
  if (!__builtin_mul_overflow(most, wide_min(threads, SMEM_MAX_THREADS), &most))
    *hi = wide_min(*hi, most);
}

static void narrow_form(term *form, term *known, wide *lo, wide *hi) {
  *lo = form->lo;
  *hi = form->hi;
  for (uint32_t i = 0; i < conjunct_count(known); i++) {
    term *part = conjunct(known, i);
    if (term_is_comparison(part) && part->args[0] == form) narrow_by(part, lo, hi);
  }
  if (form->kind == TERM_PRODUCT) narrow_product(form, known, lo, hi);
  if (has_constant_divisor(form, TERM_DIV)) {
    wide inner_lo = 0, inner_hi = 0;
    narrow_form(form->args[0], known, &inner_lo, &inner_hi);
    *lo = wide_max(*lo, wide_floor(inner_lo, form->args[1]->lo));
    *hi = wide_min(*hi, wide_floor(inner_hi, form->args[1]->lo));
  }
}

static void add_scaled(terms *t, term *form, wide scale, term *known, wide *lo, wide *hi) {
  wide form_lo = 0, form_hi = 0;
  narrow_form(form, known, &form_lo, &form_hi);
  *lo = checked_add(t, *lo, checked_mul(t, scale, scale > 0 ? form_lo : form_hi));
  *hi = checked_add(t, *hi, checked_mul(t, scale, scale > 0 ? form_hi : form_lo));
}

void term_range_given(terms *t, term *x, term *known, wide *lo, wide *hi) {
  SMEM_ASSERT(t->arena, term_is_formula(known));
  *lo = x->lo;
  *hi = x->hi;
  if (term_is_constant(x) || !(x->symbols & known->symbols)) return;
  wide parts_lo = constant_part(x), parts_hi = parts_lo, whole_lo = parts_lo, whole_hi = parts_lo;
  for (uint32_t i = 0; i < addend_count(x); i++)
    add_scaled(t, addend(x, i), coefficient(x, i), known, &parts_lo, &parts_hi);
  x = term_plus(t, x, 0);
  if (addend_count(x) > 1) {
    whole_lo = whole_hi = constant_part(x);
    wide scale = 0;
    term *form = linear_form(t, x, &scale);
    add_scaled(t, form, scale, known, &whole_lo, &whole_hi);
    *lo = wide_max(*lo, whole_lo);
    *hi = wide_min(*hi, whole_hi);
  }
  *lo = wide_max(*lo, parts_lo);
  *hi = wide_min(*hi, parts_hi);
  if (t->samples) samples_check_range(t, x, known, *lo, *hi);
}
