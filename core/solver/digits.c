// Two indices with several symbolic pitches, as in one matrix for each row of threads. Their
// difference has to lie in a narrow band. Its leading digit is shown to leave the band unless it is
// 0, and then both the digit and the rest are such differences again.
#include "solver/signs.h"

enum { MAX_BANDS = 6, MAX_SPLITS = 8, MAX_DEPTH = 12, MOST_WORK = 4000000, NARROW = 1 << 12 };

typedef struct {
  term *form;
  wide lo, hi;
} band;

// The last band is the next.
typedef struct {
  premises given;
  unsigned count;
  band bands[MAX_BANDS];
} state;

static term *within(terms *t, const band *b) { return term_between(t, b->form, b->lo, b->hi); }

static premises with_fact(const premises *given, term *formula) {
  premises more = {.s = given->s, .gives_up = given->gives_up};
  add_conjuncts(given->s->t, &more.facts, formula);
  for (size_t i = 0; i < given->facts.count; i++)
    SMEM_PUSH(given->s->t->arena, more.facts, given->facts.items[i]);
  return more;
}

static bool lies_beside(const premises *given, const band *b, int side) {
  terms *t = given->s->t;
  return is_never_negative(
      given, term_plus(t, term_times(t, b->form, side), side > 0 ? -b->hi - 1 : b->lo - 1));
}

static term *equal_atom(term *x, void *context) {
  const binding *equal = context;
  return x == equal->from ? equal->to : NULL;
}

// Where `a - b` is 0, one can stand for the other.
static void use_equation(state *st, term *difference) {
  terms *t = st->given.s->t;
  binding equal = {addend(difference, 1), addend(difference, 0)};
  term_list facts = {0};
  for (size_t i = 0; i < st->given.facts.count; i++)
    add_conjuncts(t, &facts, term_generalise(t, st->given.facts.items[i], equal_atom, &equal));
  for (band *b = st->bands; b < st->bands + st->count; b++)
    b->form = term_generalise(t, b->form, equal_atom, &equal);
  st->given.facts = facts;
}

static bool equates_atoms(const band *b) {
  term *x = b->form;
  return b->lo == 0 && b->hi == 0 && addend_count(x) == 2 && constant_part(x) == 0 &&
         coefficient(x, 0) == -coefficient(x, 1) && addend(x, 0)->kind != TERM_PRODUCT &&
         addend(x, 1)->kind != TERM_PRODUCT;
}

static bool digit_is_zero(const premises *given, const band *b, term *digit) {
  terms *t = given->s->t;
  for (int side = -1; side <= 1; side += 2) {
    const premises apart = with_fact(given, term_at_least(t, term_times(t, digit, side), 1));
    if (!lies_beside(&apart, b, side)) return false;
  }
  return true;
}

// Such as that of two rows, and not one that only has a sign.
static bool is_difference(const term *digit) {
  return digit->uses & USES_THREAD ? digit->uses & USES_OTHER_THREAD
                                   : !(digit->uses & USES_OTHER_THREAD) && digit->lo < 0;
}

static bool splits(state *st, const band *b, const reading *found, unsigned count) {
  terms *t = st->given.s->t;
  for (const reading *r = found; r < found + count && st->count + 2 <= MAX_BANDS; r++) {
    term *digit = term_plus(t, r->digit, -constant_part(r->digit));
    for (int shifts = 0; shifts <= (digit != r->digit) && is_difference(digit); shifts++) {
      term *tried = shifts ? r->digit : digit;
      if (!digit_is_zero(&st->given, b, tried)) continue;
      st->bands[st->count++] =
          (band){term_sub(t, b->form, term_mul(t, r->weight, tried)), b->lo, b->hi};
      st->bands[st->count++] = (band){tried, 0, 0};
      return true;
    }
  }
  return false;
}

// Whether one side has a size that the other lacks, as where one array follows another.
static int likely_side(term *form) {
  for (uint32_t i = addend_count(form); i-- > 0;)
    if (addend(form, i)->kind == TERM_PRODUCT && !(addend(form, i)->uses & VARYING))
      return coefficient(form, i) > 0 ? 1 : -1;
  return 0;
}

static bool bands_are_empty(state *st) {
  terms *t = st->given.s->t;
  term_list left = {0};
  for (unsigned steps = 0; st->count;) {
    const band b = st->bands[--st->count];
    if (equates_atoms(&b)) {
      use_equation(st, b.form);
      if (!addend(b.form, 1)->symbol) add_conjuncts(t, &left, within(t, &b));
      continue;
    }
    const int side = likely_side(b.form);
    if (side) return lies_beside(&st->given, &b, side);
    reading found[MAX_READINGS];
    if (steps++ < MAX_SPLITS && splits(st, &b, found, readings_of(t, b.form, found))) continue;
    st->given = with_fact(&st->given, within(t, &b));
    add_conjuncts(t, &left, within(t, &b));
  }
  for (size_t i = 0; i < st->given.facts.count; i++)
    if (st->given.facts.items[i]->hi == 0) return true;
  return left.count && premises_exclude(&st->given, &left);
}

// The search of cases does well enough on one pitch.
static bool has_several_pitches(term *form) {
  for (uint32_t i = 0; i < addend_count(form); i++)
    if (addend(form, i)->kind == TERM_PRODUCT && addend(form, i)->count >= 3)
      return form->depth <= MAX_DEPTH;
  return false;
}

static bool find_band(const term_list *goals, band *found) {
  for (size_t i = 0; i < goals->count; i++)
    for (size_t j = 0; j < goals->count; j++) {
      const term *least = goals->items[i], *bound = goals->items[j];
      if (least->kind != TERM_AT_LEAST || bound->kind != TERM_BELOW ||
          least->args[0] != bound->args[0] || !has_several_pitches(least->args[0]))
        continue;
      *found = (band){least->args[0], least->value, bound->value - 1};
      return true;
    }
  return false;
}

// That an index is inside its object names all its products, and bounds none of them usefully.
static bool is_loose(const term *x) {
  if (term_is_comparison(x)) return x->uses & USES_PRODUCT && wide_abs(x->value) > NARROW;
  for (uint32_t i = 0; i < x->count; i++)
    if (is_loose(x->args[i])) return true;
  return false;
}

static bool is_about_sizes(const term_list *goals) {
  const term *goal = goals->count == 1 ? goals->items[0] : NULL;
  return goal && term_is_comparison(goal) && !(goal->uses & VARYING) &&
         has_several_pitches(goal->args[0]);
}

bool digits_refute(solver *s, const question *q) {
  state st = {.given = {.s = s, .gives_up = s->t->work - MOST_WORK}, .count = 1};
  const bool has_band = find_band(&q->goals, st.bands);
  if (!has_band && !is_about_sizes(&q->goals)) return false;
  for (size_t i = 0; i < question_size(q); i++) {
    term *part = question_part(q, i);
    if (part->depth > MAX_DEPTH ||
        (has_band && (is_loose(part) || (part->count && part->args[0] == st.bands->form))))
      continue;
    SMEM_PUSH(s->t->arena, st.given.facts, part);
  }
  return has_band ? bands_are_empty(&st) : premises_exclude(&st.given, &q->goals);
}
