// If a weight is not negative and its digit is at least c, `weight * digit + rest` is at least
// `weight * c + rest`. Each such step takes products away, until linear arithmetic can finish.
#include "solver/signs.h"

enum { MAX_STEPS = 5, CASES = 120 };

static uint32_t degree_of(const term *x) { return x->kind == TERM_PRODUCT ? x->count : 1; }

// Of those with the most factors, the one with the least coefficient.
static uint32_t leading_addend(term *x) {
  uint32_t best = 0;
  for (uint32_t i = 1; i < addend_count(x); i++)
    if (degree_of(addend(x, i)) > degree_of(addend(x, best)) ||
        (degree_of(addend(x, i)) == degree_of(addend(x, best)) &&
         wide_abs(coefficient(x, i)) < wide_abs(coefficient(x, best))))
      best = i;
  return best;
}

// The rest is what remains, so the reading is right whichever digit is taken.
static reading read_with(terms *t, term *polynomial, term *weight) {
  const uint32_t lead = leading_addend(weight);
  if (coefficient(weight, lead) < 0) weight = term_times(t, weight, -1);
  const wide scale = coefficient(weight, lead);
  term *multiple = NULL, *others = NULL;
  term_factor(t, polynomial, addend(weight, lead), &multiple, &others);
  sum whole;
  sum_start(&whole, wide_floor(constant_part(multiple), scale));
  for (uint32_t i = 0; i < addend_count(multiple); i++)
    if (wide_mod(coefficient(multiple, i), scale) == 0)
      sum_add(t, &whole, addend(multiple, i), wide_floor(coefficient(multiple, i), scale));
  term *digit = sum_finish(t, &whole);
  return (reading){weight, digit, term_sub(t, polynomial, term_mul(t, weight, digit))};
}

// Where threads take turns in a loop, its counter is only a part of a digit. So it comes second.
static unsigned rank_of(const reading *r) {
  return 2 * degree_of(addend(r->weight, leading_addend(r->weight))) +
         !(r->digit->uses & USES_COUNTER);
}

static unsigned add_reading(reading found[MAX_READINGS], unsigned count, reading r) {
  unsigned at = count < MAX_READINGS ? count++ : MAX_READINGS - 1;
  for (; at > 0 && rank_of(&found[at - 1]) < rank_of(&r); at--) found[at] = found[at - 1];
  found[at] = r;
  return count;
}

unsigned readings_of(terms *t, term *polynomial, reading found[MAX_READINGS]) {
  unsigned count = 0;
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    const term *product = addend(polynomial, i);
    for (uint32_t j = 0; product->kind == TERM_PRODUCT && j < product->count; j++) {
      term *place = product->args[j], *weight = NULL, *others = NULL;
      if (!(place->uses & VARYING) || place->kind == TERM_SUM) continue;
      term_factor(t, polynomial, place, &weight, &others);
      bool is_new = !term_is_constant(weight) && !(weight->uses & VARYING);
      for (unsigned k = 0; k < count && is_new; k++)
        is_new = found[k].weight != weight && found[k].weight != term_times(t, weight, -1);
      if (is_new) count = add_reading(found, count, read_with(t, polynomial, weight));
    }
  }
  return count;
}

static bool is_listed(const term_list *list, const term *x) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == x) return true;
  return false;
}

typedef struct {
  terms *t;
  term_list varying, compounds; // unknowns; products and choices
  unsigned threads;             // which of the two the goals speak of
} survey;

// What an unknown is a function of does not tie it to the facts about that.
static void look_over(survey *seen, term *x) {
  terms_spend(seen->t, 1);
  if (x->symbol && x->uses & VARYING && !is_listed(&seen->varying, x))
    SMEM_PUSH(seen->t->arena, seen->varying, x);
  if (x->kind == TERM_PRODUCT || x->kind == TERM_CHOICE) {
    if (is_listed(&seen->compounds, x)) return;
    SMEM_PUSH(seen->t->arena, seen->compounds, x);
  }
  for (uint32_t i = 0; !x->symbol && i < x->count; i++) look_over(seen, x->args[i]);
}

static bool shares_unknown(const survey *seen, const term *x, unsigned kinds) {
  terms_spend(seen->t, 1);
  if (x->symbol) return x->symbol->uses & kinds && is_listed(&seen->varying, x);
  for (uint32_t i = 0; i < x->count; i++)
    if (x->args[i]->uses & kinds && shares_unknown(seen, x->args[i], kinds)) return true;
  return false;
}

// Cases are dear, so a counter or a thread's index does not bring in all that is known in its loop.
static bool is_near(const survey *seen, const term *fact) {
  if (seen->threads && fact->uses & THREADS & ~seen->threads) return false;
  if (term_is_comparison(fact) || !(fact->uses & (USES_GUESS | USES_COUNTER)))
    return shares_unknown(seen, fact, VARYING);
  return shares_unknown(seen, fact, USES_GUESS);
}

// The search splits cases in the order of the facts, so the nearest go first.
static void gather_facts(const premises *given, survey *seen, question *q) {
  const term_list *all = &given->facts;
  for (size_t i = 0; i < q->goals.count; i++) {
    look_over(seen, q->goals.items[i]);
    seen->threads |= q->goals.items[i]->uses & THREADS;
  }
  const bool is_about_sizes = !seen->varying.count;
  for (size_t done = 0;;) {
    for (size_t i = 0; i < all->count; i++)
      if (!is_listed(&q->context, all->items[i]) && is_near(seen, all->items[i]))
        SMEM_PUSH(seen->t->arena, q->context, all->items[i]);
    if (done == q->context.count) break;
    for (; done < q->context.count; done++) look_over(seen, q->context.items[done]);
  }
  for (size_t i = 0; i < all->count; i++) {
    term *fact = all->items[i];
    if (fact->uses & VARYING || (fact->uses & USES_PRODUCT && fact->uses & USES_HOST) ||
        (fact->uses & USES_HOST && !is_about_sizes))
      continue;
    SMEM_PUSH(seen->t->arena, q->context, fact);
    look_over(seen, fact);
  }
}

// A factor that is a least or a greatest of two sizes is one of them.
static term *chosen_factor_lemma(terms *t, term *product) {
  term *lemma = t->truth;
  for (uint32_t i = 0; i < product->count && !(product->uses & VARYING); i++) {
    term *choice = product->args[i], *others = NULL, *none = NULL;
    if (choice->kind != TERM_CHOICE) continue;
    term_factor(t, product, choice, &others, &none);
    lemma = term_and(t, lemma,
                     term_choice(t, choice->args[0],
                                 term_eq(t, product, term_mul(t, choice->args[1], others)),
                                 term_eq(t, product, term_mul(t, choice->args[2], others))));
  }
  return lemma;
}

// A least of two is at most either, which takes no cases to see. The same goes for a greatest.
static term *extreme_lemma(terms *t, term *choice) {
  term *test = choice->args[0], *gap = term_sub(t, choice->args[1], choice->args[2]);
  wide lo[2] = {0}, hi[2] = {0};
  term_range_given(t, gap, test, &lo[0], &hi[0]);
  term_range_given(t, gap, term_not(t, test), &lo[1], &hi[1]);
  const int sign = hi[0] <= 0 && lo[1] >= 0 ? 1 : lo[0] >= 0 && hi[1] <= 0 ? -1 : 0;
  term *lemma = t->truth;
  for (int i = 1; i <= 2; i++)
    lemma = term_and(
        t, lemma, term_at_least(t, term_times(t, term_sub(t, choice->args[i], choice), sign), 0));
  return lemma;
}

bool premises_exclude(const premises *given, const term_list *goals) {
  terms *t = given->s->t;
  if (t->work <= given->gives_up) return false;
  question q = {.goals = *goals};
  survey seen = {.t = t};
  gather_facts(given, &seen, &q);
  term_list facts = q.context;
  q.context = (term_list){0};
  for (size_t i = 0; i < seen.compounds.count; i++) {
    term *x = seen.compounds.items[i];
    add_conjuncts(t, &q.context,
                  (x->kind == TERM_CHOICE ? extreme_lemma : chosen_factor_lemma)(t, x));
  }
  for (size_t i = 0; i < facts.count; i++) SMEM_PUSH(t->arena, q.context, facts.items[i]);
  return cases_refute(given->s, &q, CASES);
}

// A quotient is compared by multiplying with its divisor. Products are only opaque variables here.
static bool is_linearly_never_negative(const premises *given, term *polynomial) {
  terms *t = given->s->t;
  term_list goals = {0};
  add_conjuncts(t, &goals, term_at_most(t, polynomial, -1));
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    const term *x = addend(polynomial, i);
    if (x->kind != TERM_DIV || term_is_constant(x->args[1]) || x->args[1]->lo < 0 ||
        coefficient(polynomial, i) > 0 || addend_count(polynomial) > 2)
      continue;
    add_conjuncts(t, &goals,
                  term_at_most(t, term_mul(t, term_plus(t, polynomial, 1), x->args[1]), 0));
  }
  return premises_exclude(given, &goals);
}

static bool only_adds(term *polynomial, uint32_t i) {
  return coefficient(polynomial, i) > 0 && addend(polynomial, i)->lo >= 0;
}

// How many products may lower it and occur in no fact.
static unsigned unbounded_products(const premises *given, term *polynomial) {
  unsigned count = 0;
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    term *x = addend(polynomial, i);
    bool is_bounded = x->kind != TERM_PRODUCT || !(x->uses & VARYING) || only_adds(polynomial, i);
    for (size_t j = 0; j < given->facts.count && !is_bounded; j++)
      is_bounded = term_contains(given->s->t, given->facts.items[j], x);
    count += !is_bounded;
  }
  return count;
}

// A lower bound, without the other thread's position and all that is known of that.
static term *without_gains(terms *t, term *polynomial) {
  sum s;
  sum_start(&s, constant_part(polynomial));
  for (uint32_t i = 0; i < addend_count(polynomial); i++) {
    term *x = addend(polynomial, i);
    const bool is_gain = x->uses & VARYING && only_adds(polynomial, i);
    sum_add(t, &s, is_gain ? term_constant(t, x->lo) : x, coefficient(polynomial, i));
  }
  return sum_finish(t, &s);
}

static wide least_stated(const premises *given, term *x) {
  wide least = x->lo;
  for (size_t i = 0; i < given->facts.count; i++) {
    wide lo = 0, hi = 0;
    if (!term_is_comparison(given->facts.items[i])) continue;
    term_range_given(given->s->t, x, given->facts.items[i], &lo, &hi);
    least = wide_max(least, lo);
  }
  return least;
}

static bool never_negative(const premises *given, term *polynomial, unsigned steps);

static bool holds_from(const premises *given, const reading *r, wide least, unsigned steps) {
  terms *t = given->s->t;
  return never_negative(given, r->weight, 0) &&
         never_negative(given, term_add(t, term_times(t, r->weight, least), r->rest), steps);
}

static bool never_negative(const premises *given, term *polynomial, unsigned steps) {
  terms *t = given->s->t;
  if (least_stated(given, polynomial) >= 0) return true;
  if (polynomial->hi < 0 || t->work <= given->gives_up) return false;
  reading found[MAX_READINGS];
  const unsigned count = steps ? readings_of(t, polynomial, found) : 0;
  for (const reading *r = found; r < found + count; r++) {
    const wide least = least_stated(given, r->digit);
    if (least >= 0 && least > r->digit->lo) return holds_from(given, r, least, steps - 1);
  }
  unsigned fewest = unbounded_products(given, polynomial);
  if (!fewest) {
    term *lower = without_gains(t, polynomial);
    return is_linearly_never_negative(given, lower) ||
           (lower != polynomial && is_linearly_never_negative(given, polynomial));
  }
  const reading *best = NULL;
  for (const reading *r = found; r < found + count; r++) {
    const unsigned left = unbounded_products(given, r->rest);
    if (left < fewest) best = r;
    if (left < fewest) fewest = left;
  }
  for (wide least = 1; best && least >= 0; least--)
    if (never_negative(given, term_plus(t, best->digit, -least), steps - 1))
      return holds_from(given, best, least, steps - 1);
  return false;
}

bool is_never_negative(const premises *given, term *polynomial) {
  return never_negative(given, polynomial, MAX_STEPS);
}
