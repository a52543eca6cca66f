// Quotients and remainders. The rules read a sum as a mixed-radix number and take it apart at the
// divisor, so that `(y * 32 + x) / 32` is `y` and a wrap-around that cannot happen leaves no trace.
#include "term/samples.h"
#include "term/term.h"

static term *atom(terms *t, term_kind kind, term *a, term *b, wide lo, wide hi) {
  term *args[] = {a, b};
  return term_intern(t, &(term){.kind = kind, .args = args, .count = 2, .lo = lo, .hi = hi});
}

// a = *multiples * radix + *rest, with the constant of the rest from 0 to radix - 1.
static void split_at(terms *t, term *a, wide radix, term **multiples, term **rest) {
  SMEM_ASSERT(t->arena, radix > 0);
  sum high, low;
  sum_start(&high, wide_floor(constant_part(a), radix));
  sum_start(&low, wide_mod(constant_part(a), radix));
  for (uint32_t i = 0; i < addend_count(a); i++) {
    wide factor = coefficient(a, i);
    if (wide_mod(factor, radix) == 0)
      sum_add(t, &high, addend(a, i), wide_floor(factor, radix));
    else
      sum_add(t, &low, addend(a, i), factor);
  }
  *multiples = sum_finish(t, &high);
  *rest = sum_finish(t, &low);
}

// Looks for a = *high * radix + *low with a radix that divides the divisor and 0 <= *low < radix.
// The low digit then never carries, so it passes through the division. 1 if there is none.
static wide split_digit(terms *t, term *a, wide divisor, term **high, term **low) {
  wide best = 1;
  for (uint32_t i = 0; i < addend_count(a); i++) {
    wide radix = wide_gcd(coefficient(a, i), divisor);
    if (radix <= best) continue;
    term *multiples = NULL, *rest = NULL;
    split_at(t, a, radix, &multiples, &rest);
    wide carry = wide_floor(rest->lo, radix);
    if (carry != wide_floor(rest->hi, radix)) continue;
    best = radix;
    *high = term_plus(t, multiples, carry);
    *low = term_plus(t, rest, -carry * radix);
  }
  return best;
}

// Applies `operation` to each leaf of a sum whose only addend is a choice between constants.
static term *over_leaves(terms *t, term *a, wide b, term *(*operation)(terms *, term *, wide)) {
  SMEM_ASSERT(t->arena, addend_count(a) == 1 && addend(a, 0)->kind == TERM_CHOICE);
  term *choice = addend(a, 0), *results[2];
  for (int i = 0; i < 2; i++) {
    term *leaf = term_times(t, choice->args[1 + i], coefficient(a, 0));
    results[i] = operation(t, term_plus(t, leaf, constant_part(a)), b);
  }
  return term_choice(t, choice->args[0], results[0], results[1]);
}

static term *quotient_by(terms *t, term *a, wide b) {
  if (b == 1) return a;
  if (wide_floor(a->lo, b) == wide_floor(a->hi, b)) return term_constant(t, wide_floor(a->lo, b));
  if (a->leaves) return over_leaves(t, a, b, term_div_by);
  term *multiples = NULL, *rest = NULL, *high = NULL, *low = NULL;
  split_at(t, a, b, &multiples, &rest);
  if (rest != a) return term_add(t, multiples, term_div_by(t, rest, b));
  wide radix = split_digit(t, a, b, &high, &low);
  if (radix > 1) return term_div_by(t, high, b / radix);
  term *inner = addend(a, 0);
  if (addend_count(a) == 1 && coefficient(a, 0) == 1 && has_constant_divisor(inner, TERM_DIV)) {
    wide first = inner->args[1]->lo;
    return term_div_by(t, term_plus(t, inner->args[0], checked_mul(t, constant_part(a), first)),
                       checked_mul(t, first, b));
  }
  if (has_constant_divisor(a, TERM_MOD) && wide_mod(a->args[1]->lo, b) == 0)
    return term_mod_by(t, term_div_by(t, a->args[0], b), a->args[1]->lo / b);
  return atom(t, TERM_DIV, a, term_constant(t, b), wide_floor(a->lo, b), wide_floor(a->hi, b));
}

term *term_div_by(terms *t, term *a, wide b) {
  SMEM_ASSERT(t->arena, b > 0 && !term_is_formula(a));
  term *result = quotient_by(t, a, b);
  if (t->samples) samples_check_division(t, TERM_DIV, a, b, result);
  return result;
}

static wide nearest_residue(wide a, wide modulus) {
  if (2 * wide_abs(a) <= modulus) return a;
  wide residue = wide_mod(a, modulus);
  return 2 * residue > modulus ? residue - modulus : residue;
}

term *term_congruent(terms *t, term *a, wide modulus) {
  SMEM_ASSERT(t->arena, modulus > 0);
  sum s;
  sum_start(&s, constant_part(a));
  for (uint32_t i = 0; i < addend_count(a); i++) {
    term *x = addend(a, i);
    wide factor = nearest_residue(coefficient(a, i), modulus);
    // factor * (y mod m) and factor * y differ by a multiple of factor * m.
    bool unwraps = has_constant_divisor(x, TERM_MOD) && x->args[0]->hi < wide_power(80) &&
                   x->args[0]->lo > -wide_power(80) && wide_abs(factor) < wide_power(16) &&
                   wide_mod(factor * x->args[1]->lo, modulus) == 0;
    sum_add(t, &s, unwraps ? x->args[0] : x, factor);
  }
  s.constant = nearest_residue(s.constant, modulus);
  for (uint32_t i = 0; i < s.count; i++)
    s.coefficients[i] = nearest_residue(s.coefficients[i], modulus);
  term *result = sum_finish(t, &s);
  if (t->samples) samples_check_congruent(t, a, modulus, result);
  return result;
}

static term *unwrapped(terms *t, term *a, wide b) {
  wide quotient = wide_floor(a->lo, b);
  return quotient == wide_floor(a->hi, b) ? term_plus(t, a, -quotient * b) : NULL;
}

static term *remainder_by(terms *t, term *a, wide b) {
  term *plain = unwrapped(t, a, b);
  if (plain) return plain;
  if (a->leaves) return over_leaves(t, a, b, term_mod_by);
  a = term_congruent(t, a, b);
  a = term_plus(t, a, wide_mod(constant_part(a), b) - constant_part(a));
  plain = unwrapped(t, a, b);
  if (plain) return plain;
  term *high = NULL, *low = NULL;
  wide radix = split_digit(t, a, b, &high, &low);
  if (radix > 1) return term_add(t, term_times(t, term_mod_by(t, high, b / radix), radix), low);
  return atom(t, TERM_MOD, a, term_constant(t, b), 0, b - 1);
}

term *term_mod_by(terms *t, term *a, wide b) {
  SMEM_ASSERT(t->arena, b > 0 && !term_is_formula(a));
  term *result = remainder_by(t, a, b);
  if (t->samples) samples_check_division(t, TERM_MOD, a, b, result);
  return result;
}

// a = *multiples * b + *rest, where b is a multiple of one atom.
static void split_by_term(terms *t, term *a, term *b, term **multiples, term **rest) {
  *multiples = term_constant(t, 0);
  *rest = a;
  if (addend_count(b) != 1 || constant_part(b) != 0 || coefficient(b, 0) < 0) return;
  term *quotient = NULL, *others = NULL, *whole = NULL, *fraction = NULL;
  term_factor(t, a, addend(b, 0), &quotient, &others);
  split_at(t, quotient, coefficient(b, 0), &whole, &fraction);
  *multiples = whole;
  *rest = term_add(t, others, term_mul(t, fraction, addend(b, 0)));
}

static term *quotient_of(terms *t, term *a, term *b) {
  if (b->hi <= 0) return term_constant(t, 0);
  if (term_is_constant(b)) return term_div_by(t, a, b->lo);
  if (b->kind == TERM_CHOICE && b->leaves)
    return term_choice(t, b->args[0], term_div(t, a, b->args[1]), term_div(t, a, b->args[2]));
  term *multiples = NULL;
  split_by_term(t, a, b, &multiples, &a);
  wide least = wide_max(b->lo, 1);
  wide lo = wide_floor(a->lo, a->lo < 0 ? least : b->hi);
  wide hi = wide_floor(a->hi, a->hi < 0 ? b->hi : least);
  if (b->lo <= 0) {
    lo = wide_min(lo, 0);
    hi = wide_max(hi, 0);
  }
  return term_add(t, multiples, atom(t, TERM_DIV, a, b, lo, hi));
}

term *term_div(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  return checked_as(t, TERM_DIV, a, b, 0, quotient_of(t, a, b));
}

static term *remainder_of(terms *t, term *a, term *b) {
  if (b->hi <= 0) return term_constant(t, 0);
  if (term_is_constant(b)) return term_mod_by(t, a, b->lo);
  if (b->kind == TERM_CHOICE && b->leaves)
    return term_choice(t, b->args[0], term_mod(t, a, b->args[1]), term_mod(t, a, b->args[2]));
  term *multiples = NULL;
  split_by_term(t, a, b, &multiples, &a);
  if (a->lo >= 0 && a->hi < wide_max(b->lo, 1)) return a;
  return atom(t, TERM_MOD, a, b, 0, a->lo >= 0 ? wide_min(a->hi, b->hi - 1) : b->hi - 1);
}

term *term_mod(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  return checked_as(t, TERM_MOD, a, b, 0, remainder_of(t, a, b));
}
