// Sums, products and choices, kept in one normal form.
#include "term/samples.h"
#include "term/term.h"

#include <string.h>

enum { MAX_EXPANSION = 48, MAX_FACTORS = 6, MAX_LEAVES = 64 };

term *term_constant(terms *t, wide value) {
  return term_intern(
      t, &(term){.kind = TERM_SUM, .value = value, .lo = value, .hi = value, .leaves = 1});
}

void sum_start(sum *s, wide constant) {
  s->count = 0;
  s->constant = constant;
}

static void add_atom(terms *t, sum *s, term *atom, wide factor) {
  if (term_is_constant(atom)) {
    s->constant = checked_add(t, s->constant, checked_mul(t, atom->lo, factor));
    return;
  }
  uint32_t at = s->count;
  while (at > 0 && s->args[at - 1]->id > atom->id) at--;
  if (at > 0 && s->args[at - 1] == atom) {
    s->coefficients[at - 1] = checked_add(t, s->coefficients[at - 1], factor);
    return;
  }
  if (s->count == MAX_ADDENDS) terms_give_up(t);
  memmove((void *)(s->args + at + 1), (void *)(s->args + at), (s->count - at) * sizeof(term *));
  memmove(s->coefficients + at + 1, s->coefficients + at, (s->count - at) * sizeof(wide));
  s->args[at] = atom;
  s->coefficients[at] = factor;
  s->count++;
}

void sum_add(terms *t, sum *s, term *x, wide factor) {
  SMEM_ASSERT(t->arena, !term_is_formula(x));
  s->constant = checked_add(t, s->constant, checked_mul(t, constant_part(x), factor));
  for (uint32_t i = 0; i < addend_count(x); i++)
    add_atom(t, s, addend(x, i), checked_mul(t, coefficient(x, i), factor));
}

term *sum_finish(terms *t, sum *s) {
  term parts = {.kind = TERM_SUM, .args = s->args, .coefficients = s->coefficients};
  parts.value = parts.lo = parts.hi = s->constant;
  for (uint32_t i = 0; i < s->count; i++) {
    wide factor = s->coefficients[i];
    term *atom = s->args[i];
    if (!factor) continue;
    parts.lo = checked_add(t, parts.lo, checked_mul(t, factor, factor > 0 ? atom->lo : atom->hi));
    parts.hi = checked_add(t, parts.hi, checked_mul(t, factor, factor > 0 ? atom->hi : atom->lo));
    s->args[parts.count] = atom;
    s->coefficients[parts.count++] = factor;
  }
  s->count = parts.count;
  if (parts.count == 0) return term_constant(t, s->constant);
  if (parts.count == 1 && s->coefficients[0] == 1 && s->constant == 0) return s->args[0];
  if (parts.count == 1) parts.leaves = s->args[0]->leaves;
  return term_intern(t, &parts);
}

static term *combine(terms *t, term *a, wide a_factor, term *b, wide b_factor, wide constant) {
  sum s;
  sum_start(&s, constant);
  sum_add(t, &s, a, a_factor);
  if (b) sum_add(t, &s, b, b_factor);
  term *result = sum_finish(t, &s);
  if (t->samples)
    samples_check_operation(t,
                            &(term){.kind = TERM_SUM,
                                    .args = (term *[]){a, b},
                                    .count = b ? 2 : 1,
                                    .coefficients = (wide[]){a_factor, b_factor},
                                    .value = constant},
                            result);
  return result;
}

term *term_add(terms *t, term *a, term *b) { return combine(t, a, 1, b, 1, 0); }
term *term_sub(terms *t, term *a, term *b) { return combine(t, a, 1, b, -1, 0); }
term *term_plus(terms *t, term *a, wide b) { return combine(t, a, 1, NULL, 0, b); }
term *term_times(terms *t, term *a, wide b) { return combine(t, a, b, NULL, 0, 0); }

static uint32_t factor_count(const term *x) { return x->kind == TERM_PRODUCT ? x->count : 1; }
static term *factor_at(term *x, uint32_t i) { return x->kind == TERM_PRODUCT ? x->args[i] : x; }

static void multiply_range(terms *t, term *x, const term *factor) {
  wide a = checked_mul(t, x->lo, factor->lo), b = checked_mul(t, x->lo, factor->hi);
  wide c = checked_mul(t, x->hi, factor->lo), d = checked_mul(t, x->hi, factor->hi);
  x->lo = wide_min(wide_min(a, b), wide_min(c, d));
  x->hi = wide_max(wide_max(a, b), wide_max(c, d));
}

static term *product_of(terms *t, term **factors, uint32_t count) {
  if (count == 0) return term_constant(t, 1);
  if (count == 1) return factors[0];
  term parts = {.kind = TERM_PRODUCT, .args = factors, .count = count, .lo = 1, .hi = 1};
  term across_axes = parts;
  unsigned axes = 0;
  for (uint32_t i = 0; i < count; i++) {
    term *factor = factors[i];
    unsigned axis = factor->symbol ? factor->symbol->axis_bit & ~axes : 0;
    axes |= axis;
    multiply_range(t, axis ? &across_axes : &parts, factor);
    uint32_t at = i;
    for (; at > 0 && factors[at - 1]->id > factor->id; at--) factors[at] = factors[at - 1];
    factors[at] = factor;
  }
  // One extent or index from each axis multiply to no more than a block's threads.
  across_axes.hi = wide_max(wide_min(across_axes.hi, SMEM_MAX_THREADS), across_axes.lo);
  multiply_range(t, &parts, &across_axes);
  return term_intern(t, &parts);
}

static term *multiply_atoms(terms *t, term *a, term *b) {
  term *factors[MAX_FACTORS] = {a, b};
  if (factor_count(a) + factor_count(b) > MAX_FACTORS) return product_of(t, factors, 2);
  uint32_t count = 0;
  for (uint32_t i = 0; i < factor_count(a); i++) factors[count++] = factor_at(a, i);
  for (uint32_t i = 0; i < factor_count(b); i++) factors[count++] = factor_at(b, i);
  return product_of(t, factors, count);
}

static term *multiply_choice(terms *t, term *choice, term *b) {
  return term_choice(t, choice->args[0], term_mul(t, choice->args[1], b),
                     term_mul(t, choice->args[2], b));
}

static bool is_short_choice(const term *x) {
  return x->kind == TERM_CHOICE && x->leaves && x->leaves <= 4;
}

static term *expanded(terms *t, term *a, term *b) {
  if (term_is_constant(a)) return term_times(t, b, a->lo);
  if (term_is_constant(b)) return term_times(t, a, b->lo);
  if (addend_count(a) * addend_count(b) > MAX_EXPANSION) return multiply_atoms(t, a, b);
  sum s;
  sum_start(&s, -checked_mul(t, constant_part(a), constant_part(b)));
  sum_add(t, &s, a, constant_part(b));
  sum_add(t, &s, b, constant_part(a));
  for (uint32_t i = 0; i < addend_count(a); i++)
    for (uint32_t j = 0; j < addend_count(b); j++) {
      term *x = addend(a, i), *y = addend(b, j);
      // A choice between constants keeps the product linear.
      term *product = is_short_choice(x)   ? multiply_choice(t, x, y)
                      : is_short_choice(y) ? multiply_choice(t, y, x)
                                           : multiply_atoms(t, x, y);
      sum_add(t, &s, product, checked_mul(t, coefficient(a, i), coefficient(b, j)));
    }
  return sum_finish(t, &s);
}

term *term_mul(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  return checked_as(t, TERM_PRODUCT, a, b, 0, expanded(t, a, b));
}

// x / factor if that is a product of atoms, else null.
static term *without_factor(terms *t, term *x, term *factor) {
  term *left[MAX_FACTORS];
  uint32_t count = 0, matched = 0;
  for (uint32_t i = 0; i < factor_count(x); i++) {
    if (matched < factor_count(factor) && factor_at(x, i) == factor_at(factor, matched))
      matched++;
    else
      left[count++] = factor_at(x, i);
  }
  return matched == factor_count(factor) ? product_of(t, left, count) : NULL;
}

void term_factor(terms *t, term *x, term *factor, term **quotient, term **rest) {
  sum multiples, others;
  sum_start(&multiples, 0);
  sum_start(&others, constant_part(x));
  for (uint32_t i = 0; i < addend_count(x); i++) {
    term *reduced = without_factor(t, addend(x, i), factor);
    sum_add(t, reduced ? &multiples : &others, reduced ? reduced : addend(x, i), coefficient(x, i));
  }
  *quotient = sum_finish(t, &multiples);
  *rest = sum_finish(t, &others);
  if (t->samples) samples_check_factor(t, x, factor, *quotient, *rest);
}

static term *common_addends(terms *t, term *a, term *b) {
  sum s;
  sum_start(&s, 0);
  for (uint32_t i = 0; i < addend_count(a); i++)
    for (uint32_t j = 0; j < addend_count(b); j++)
      if (addend(a, i) == addend(b, j) && coefficient(a, i) == coefficient(b, j))
        sum_add(t, &s, addend(a, i), coefficient(a, i));
  return sum_finish(t, &s);
}

static term *decided(term *x, term *known) {
  while (x->kind == TERM_CHOICE) {
    if (term_implies(known, x->args[0]))
      x = x->args[1];
    else if (x->args[0]->negation && term_implies(known, x->args[0]->negation))
      x = x->args[2];
    else
      break;
  }
  return x;
}

static term *chosen(terms *t, term *condition, term *a, term *b) {
  if (term_is_constant(condition)) return condition->lo ? a : b;
  if (a == b) return a;
  term *opposite = term_not(t, condition);
  if (term_is_formula(a)) {
    if (a == t->truth || b == t->truth)
      return a == t->truth ? term_or(t, condition, b) : term_or(t, opposite, a);
    return term_or(t, term_and(t, condition, a), term_and(t, opposite, b));
  }
  if (opposite->id < condition->id) return term_choice(t, opposite, b, a);
  a = decided(a, condition);
  b = decided(b, opposite);
  if (a == b) return a;

  // The branches' own ranges are what makes a minimum or a clamp bounded.
  wide a_lo = 0, a_hi = 0, b_lo = 0, b_hi = 0;
  term_range_given(t, a, condition, &a_lo, &a_hi);
  term_range_given(t, b, opposite, &b_lo, &b_hi);
  if (a_lo > a_hi || b_lo > b_hi) return a_lo > a_hi ? b : a;

  // What both share stays outside, where an object's address or a loop's step can be seen.
  term *common = common_addends(t, a, b);
  if (!term_is_constant(common) &&
      ((common->uses & (USES_OBJECT | USES_WILD)) || !(common->symbols & condition->symbols) ||
       term_is_constant(term_sub(t, a, b))))
    return term_add(t, common,
                    term_choice(t, condition, term_sub(t, a, common), term_sub(t, b, common)));

  term *args[] = {condition, a, b};
  unsigned leaves = a->leaves && b->leaves ? a->leaves + b->leaves : 0;
  return term_intern(t, &(term){.kind = TERM_CHOICE,
                                .args = args,
                                .count = 3,
                                .leaves = leaves <= MAX_LEAVES ? leaves : 0,
                                .lo = wide_min(a_lo, b_lo),
                                .hi = wide_max(a_hi, b_hi)});
}

term *term_choice(terms *t, term *condition, term *a, term *b) {
  SMEM_ASSERT(t->arena, term_is_formula(condition) && term_is_formula(a) == term_is_formula(b));
  term *result = chosen(t, condition, a, b);
  if (t->samples)
    samples_check_operation(
        t, &(term){.kind = TERM_CHOICE, .args = (term *[]){condition, a, b}, .count = 3}, result);
  return result;
}
