// Terms against brute force: every constructor, range, substitution and implication, and the ways
// in which the layer gives up or fails.
#include "expressions.h"
#include "outcome.h"

enum { WORLDS = 600, ROUNDS = 20 };

// So that a test of "if it says so, it is true" cannot pass by never saying so.
static unsigned implications, narrower_ranges, simplifications, substitutions;

static void expect_values(world *w, term *x, const wide *wanted) {
  wide actual[MAX_POINTS];
  tabulate(w, x, actual);
  for (unsigned i = 0; i < w->point_count; i++) EXPECT(actual[i] == wanted[i]);
}

static void grow(world *w, unsigned rounds) {
  for (unsigned round = 0; round < rounds; round++) {
    const expression *e = add_number(w);
    expect_values(w, e->x, e->at);
    e = add_formula(w);
    expect_values(w, e->x, e->at);
  }
}

static void check_implications(world *w) {
  for (unsigned a = 0; a < w->formulas.count; a++)
    for (unsigned b = 0; b < w->formulas.count; b++) {
      const expression *p = &w->formulas.items[a], *q = &w->formulas.items[b];
      if (!term_implies(p->x, q->x)) continue;
      implications += p->x != q->x && !term_is_constant(p->x) && !term_is_constant(q->x);
      for (unsigned i = 0; i < w->point_count; i++) EXPECT(!p->at[i] || q->at[i]);
    }
}

static void check_assumption(world *w, const expression *e, const expression *known) {
  wide lo = 0, hi = 1, assumed[MAX_POINTS];
  if (!term_is_formula(e->x)) term_range_given(&w->t, e->x, known->x, &lo, &hi);
  narrower_ranges += lo > e->x->lo || hi < e->x->hi;
  term *simpler = term_assuming(&w->t, e->x, known->x);
  simplifications += simpler != e->x;
  tabulate(w, simpler, assumed);
  for (unsigned i = 0; i < w->point_count; i++)
    EXPECT(!known->at[i] || (lo <= e->at[i] && e->at[i] <= hi && assumed[i] == e->at[i]));
}

static void check_decompositions(world *w, const expression *e) {
  terms *t = &w->t;
  const expression *factor = &w->numbers.items[random_in(&w->random, 0, VARIABLES - 1)];
  wide modulus = random_in(&w->random, 1, 16), congruent[MAX_POINTS];
  wide times[MAX_POINTS], left[MAX_POINTS];
  term *quotient = NULL, *rest = NULL;
  term_factor(t, e->x, factor->x, &quotient, &rest);
  tabulate(w, quotient, times);
  tabulate(w, rest, left);
  tabulate(w, term_congruent(t, e->x, modulus), congruent);
  for (unsigned i = 0; i < w->point_count; i++) {
    EXPECT(e->at[i] == times[i] * factor->at[i] + left[i]);
    EXPECT((congruent[i] - e->at[i]) % modulus == 0);
  }
}

// The point with these values, or the count of points.
static unsigned point_with(const world *w, const wide values[VARIABLES]) {
  const expression *v = w->numbers.items;
  unsigned i = 0;
  while (i < w->point_count &&
         (v[0].at[i] != values[0] || v[1].at[i] != values[1] || v[2].at[i] != values[2]))
    i++;
  return i;
}

// The first and the last variable are replaced at once, by terms that may mention both.
static void check_substitution(world *w, const expression *e) {
  terms *t = &w->t;
  const expression *v = w->numbers.items;
  if (may_divide_by_zero(w, e->x)) return;
  expect_values(w, term_tabulated(t, e->x), e->at);
  wide images[2][MAX_POINTS], actual[MAX_POINTS];
  binding bindings[] = {
      {v[0].x, term_plus(t, v[2].x, v[0].x->lo - v[2].x->lo)},
      {v[2].x, term_plus(t, term_mod_by(t, any_of(w, &w->numbers)->x, 4), v[2].x->lo - 1)}};
  for (int n = 0; n < 2; n++) tabulate(w, bindings[n].to, images[n]);
  // Even where an image is out of range, the result's own ranges have to hold.
  tabulate(w, term_substitute(t, e->x, bindings, 2), actual);
  for (unsigned i = 0; i < w->point_count; i++) {
    unsigned at = point_with(w, (wide[]){images[0][i], v[1].at[i], images[1][i]});
    substitutions += at < w->point_count;
    EXPECT(at == w->point_count || actual[i] == e->at[at]);
  }
}

static void check_all(world *w) {
  check_implications(w);
  for (unsigned i = 0; i < 6; i++) {
    const expression *number = any_of(w, &w->numbers), *formula = any_of(w, &w->formulas);
    check_assumption(w, i % 2 ? number : formula, any_of(w, &w->formulas));
    check_assumption(w, &w->numbers.items[i % VARIABLES], formula);
    check_decompositions(w, number);
    if (i < 2 && number->x->depth < 6 && wide_is_small(number->x->hi - number->x->lo))
      check_substitution(w, number);
    if (i == 2) check_substitution(w, formula);
  }
}

// Terms from before a narrowing are the operands of those after it.
static void test_random_terms(world *w) {
  grow(w, ROUNDS);
  check_all(w);
  unsigned variable = random_in(&w->random, 0, VARIABLES - 1);
  wide lo = w->numbers.items[variable].at[random_in(&w->random, 0, w->point_count - 1)];
  wide hi = lo + random_in(&w->random, 0, 2);
  term_narrow(&w->t, w->numbers.items[variable].x, lo, hi);
  keep_points(w, variable, lo, hi);
  grow(w, ROUNDS / 2);
  check_all(w);
}

static void equal_terms_are_one(solver *s) {
  terms *t = s->t;
  term *x = term_variable(t, 0, 31, 0), *y = term_variable(t, 0, 7, 0);
  term *rank = term_add(t, term_times(t, y, 32), x);
  EXPECT(term_div_by(t, rank, 32) == y);
  EXPECT(term_mod_by(t, rank, 32) == x);
  EXPECT(term_mod_by(t, rank, wide_power(32)) == rank);
  EXPECT(term_bit_or(t, term_times(t, y, 32), x) == rank);
  EXPECT(term_bit_and(t, rank, term_constant(t, 31)) == x);
  EXPECT(term_mul(t, term_add(t, x, y), term_sub(t, x, y)) ==
         term_sub(t, term_mul(t, x, x), term_mul(t, y, y)));
  EXPECT(term_and(t, term_lt(t, x, y), term_le(t, y, x)) == t->falsity);
  EXPECT(term_or(t, term_at_most(t, x, 9), term_at_least(t, x, 10)) == t->truth);
  EXPECT(term_choice(t, term_at_most(t, rank, 99), rank, term_constant(t, 99))->hi == 99);
}

typedef struct {
  terms *t;
  term *other, *wanted;
} nested_search;

static bool searches_too(term *x, void *context) {
  const nested_search *n = context;
  EXPECT(!term_mentions(n->t, n->wanted, n->other->symbol));
  return x == n->wanted;
}

static void a_search_may_hold_another(solver *s) {
  terms *t = s->t;
  term *x = term_variable(t, 0, 9, 0), *other = NULL;
  // Its bit in the mask of symbols is that of x.
  for (int i = 0; i < 64; i++) other = term_variable(t, 0, 9, 0);
  EXPECT(term_find(t, term_plus(t, x, 1), searches_too, &(nested_search){t, other, x}) == x);
}

static void overflow(void *t) {
  term *x = term_variable(t, 0, wide_power(64), 0);
  term_mul(t, x, x);
}

static void deepen(void *t) {
  for (term *x = term_variable(t, 0, 9, 0);;) x = term_apply(t, symbol_new(t, 0, 9, 0), &x, 1);
}

static void lengthen(void *t) {
  for (term *x = term_constant(t, 0);;) x = term_add(t, x, term_variable(t, 0, 9, 0));
}

static void multiply_variables(void *t) {
  for (;;) term_variable(t, 0, 9, 0);
}

static void negate_a_number(void *t) { term_not(t, term_variable(t, 0, 9, 0)); }

static void try_what_is_too_large(solver *s) {
  EXPECT(!terms_try(s->t, overflow, s->t));
  EXPECT(!terms_try(s->t, deepen, s->t));
  EXPECT(!terms_try(s->t, lengthen, s->t));
  equal_terms_are_one(s);
}

static void overflow_untried(solver *s) { overflow(s->t); }
static void try_without_end(solver *s) { terms_try(s->t, multiply_variables, s->t); }
static void try_a_mistake(solver *s) { terms_try(s->t, negate_a_number, s->t); }

static void test_giving_up(void) {
  EXPECT_EQ(ending_of(try_what_is_too_large, CHECKED).end, FINISHED);
  EXPECT_EQ(ending_of(overflow_untried, PLENTY).end, GAVE_UP);
  EXPECT_EQ(ending_of(try_without_end, (allowance){1000, PLENTY.bytes, false}).end, GAVE_UP);
  EXPECT_EQ(ending_of(try_without_end, (allowance){PLENTY.work, 1 << 20, true}).end, OUT_OF_MEMORY);
  EXPECT(fails_with(try_a_mistake, PLENTY, "term_is_formula"));
}

static term *digit(solver *s) { return term_variable(s->t, 0, 9, 0); }
static void divide_by_zero(solver *s) { term_div_by(s->t, digit(s), 0); }
static void add_a_formula(solver *s) { term_add(s->t, digit(s), s->t->truth); }
static void narrow_to_nothing(solver *s) { term_narrow(s->t, digit(s), 10, 12); }
static void make_an_empty_variable(solver *s) { term_variable(s->t, 1, 0, 0); }

static void narrow_a_function(solver *s) {
  term *x = digit(s);
  term_narrow(s->t, term_apply(s->t, symbol_new(s->t, 0, 9, 0), &x, 1), 0, 3);
}

static void widen_a_symbol(solver *s) {
  symbol *unknown = digit(s)->symbol;
  unknown->hi++;
  term_apply(s->t, unknown, NULL, 0);
}

static void replace_a_sum(solver *s) {
  term *x = term_plus(s->t, digit(s), 1);
  term_replace(s->t, x, x, digit(s));
}

static void test_preconditions(void) {
  EXPECT(fails_with(divide_by_zero, PLENTY, "b > 0"));
  EXPECT(fails_with(add_a_formula, PLENTY, "!term_is_formula"));
  EXPECT(fails_with(narrow_to_nothing, PLENTY, "lo <= hi"));
  EXPECT(fails_with(make_an_empty_variable, PLENTY, "lo <= parts->hi"));
  EXPECT(fails_with(narrow_a_function, PLENTY, "is_variable"));
  EXPECT(fails_with(widen_a_symbol, PLENTY, "parts->hi <= x->hi"));
  EXPECT(fails_with(replace_a_sum, PLENTY, "from->kind"));
}

static void use_a_wrong_range(solver *s) {
  term *x = term_mod_by(s->t, digit(s), 4);
  x->hi = 1;
  term_plus(s->t, x, 1);
}

static void use_a_wrong_negation(solver *s) {
  term *x = digit(s), *large = term_at_least(s->t, x, 5);
  large->negation = term_at_least(s->t, x, 2);
  term_and(s->t, term_at_least(s->t, x, 3), large);
}

static void test_self_check(void) {
  EXPECT(fails_with(use_a_wrong_range, CHECKED, "the range is wrong"));
  EXPECT(fails_with(use_a_wrong_negation, CHECKED, "a simplification is wrong for a conjunction"));
  ending plain = ending_of(equal_terms_are_one, PLENTY);
  ending checked = ending_of(equal_terms_are_one, CHECKED);
  EXPECT(plain.end == FINISHED && checked.end == FINISHED);
  EXPECT(plain.spent == checked.spent && plain.term_count == checked.term_count);
}

int main(void) {
  for (uint64_t seed = 0; seed < WORLDS; seed++) in_world(seed, test_random_terms);
  EXPECT(implications > WORLDS && narrower_ranges > WORLDS && simplifications > WORLDS / 2 &&
         substitutions > WORLDS);
  EXPECT_EQ(ending_of(a_search_may_hold_another, PLENTY).end, FINISHED);
  test_giving_up();
  test_preconditions();
  test_self_check();
  return 0;
}
