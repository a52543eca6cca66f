// The solver against brute force: no tier refutes a question that has a solution, each refutes the
// kind that it is there for, and running out of anything is never a refutation.
#include "expressions.h"
#include "outcome.h"
#include "solver/answers.h"
#include "solver/lemmas.h"
#include "solver/linear.h"
#include "solver/recheck.h"

enum { WORLDS = 300, WORLDS_WITH_Z3 = 100, QUESTIONS = 12, SYSTEMS = 4000, BUDGET = 400 };
enum { CASES, ENUMERATION, RESIDUES, FACTORS, SMT, TIERS };

static bool with_z3;
static answer_book *book; // all worlds share it
static unsigned refutations[TIERS], unsolvable;

static bool tier_refutes(solver *s, int which, const question *q) {
  switch (which) {
  case CASES: return cases_refute(s, q, BUDGET);
  case ENUMERATION: return enumeration_refutes(s, q);
  case RESIDUES: return residues_refute(s, q, BUDGET);
  case FACTORS: return factor_values_refute(s, q, BUDGET);
  default: return smt_refutes(s, q, &(model){0});
  }
}

static void add_goal(terms *t, question *q, term *formula) {
  SMEM_PUSH(t->arena, q->goals, formula);
}
static void add_given(terms *t, question *q, term *formula) {
  SMEM_PUSH(t->arena, q->context, formula);
}

static void add_meeting(terms *t, question *q, term *a, term *b, wide a_length, wide b_length) {
  add_goal(t, q, term_lt(t, a, term_plus(t, b, b_length)));
  add_goal(t, q, term_lt(t, b, term_plus(t, a, a_length)));
  *q = (question){q->goals, q->context, {a, b}, {a_length, b_length}};
}

// Adds formulas until few solutions are left, since those are the ones that a mistake loses.
// Returns how many.
static unsigned pose(world *w, question *q) {
  bool solves[MAX_POINTS];
  const expression *a = any_of(w, &w->numbers), *b = any_of(w, &w->numbers);
  wide a_length = random_in(&w->random, 1, 4), b_length = random_in(&w->random, 1, 4);
  bool meets = !random_in(&w->random, 0, 2);
  if (meets) add_meeting(&w->t, q, a->x, b->x, a_length, b_length);
  for (unsigned i = 0; i < w->point_count; i++)
    solves[i] = !meets || (a->at[i] < b->at[i] + b_length && b->at[i] < a->at[i] + a_length);
  unsigned solutions = w->point_count, few = random_in(&w->random, 0, 6);
  for (unsigned tries = 0; tries < 8 && solutions > few; tries++) {
    const expression *part = any_of(w, &w->formulas);
    if (term_is_constant(part->x)) continue;
    bool wanted = random_in(&w->random, 0, 1);
    (tries < 3 ? add_goal : add_given)(&w->t, q, wanted ? part->x : term_not(&w->t, part->x));
    solutions = 0;
    for (unsigned i = 0; i < w->point_count; i++) solutions += solves[i] &= part->at[i] == wanted;
  }
  solutions = 0;
  for (unsigned i = 0; i < w->point_count; i++) solutions += solves[i];
  return solutions;
}

static void ask_every_tier(world *w, solver *s) {
  question q = {0};
  bool is_solvable = pose(w, &q), is_defined = true;
  unsolvable += !is_solvable;
  for (size_t i = 0; i < question_size(&q); i++)
    is_defined &= !may_divide_by_zero(w, question_part(&q, i));
  for (int which = 0; which < (with_z3 ? TIERS : SMT); which++) {
    if (!is_defined && (which == RESIDUES || which == FACTORS)) continue;
    bool refuted = tier_refutes(s, which, &q);
    EXPECT(!refuted || !is_solvable);
    refutations[which] += refuted;
  }
  // Else it would soon be left alone.
  smt_close(s);
  if (is_defined && is_solvable) EXPECT(!solver_refutes(s, &q, EFFORT_NORMAL, NULL));
  if (!is_solvable) solver_refutes(s, &q, EFFORT_NORMAL, NULL);
}

static bool collect_atom(term *x, void *context) {
  term_list *atoms = context;
  if (x->kind != TERM_SUM && !term_is_formula(x) && atoms->count < atoms->capacity)
    atoms->items[atoms->count++] = x;
  return false;
}

static void expect_valid(world *w, term *lemma) {
  wide holds[MAX_POINTS];
  if (lemma == w->t.truth) return;
  tabulate(w, lemma, holds);
  for (unsigned i = 0; i < w->point_count; i++) EXPECT(holds[i]);
}

static void check_lemmas(void *context) {
  world *w = context;
  term *room[8], *lemmas[MAX_RADIX_LEMMAS];
  term_list atoms = {.items = room, .capacity = 8};
  term *x = term_sub(&w->t, any_of(w, &w->numbers)->x, any_of(w, &w->numbers)->x);
  term_find(&w->t, x, collect_atom, &atoms);
  for (size_t i = 0; i < atoms.count; i++) {
    expect_valid(w, lemma_defining(&w->t, room[i]));
    for (size_t j = 0; j < i; j++) expect_valid(w, lemma_relating(&w->t, room[j], room[i]));
  }
  for (unsigned i = lemmas_on_radices(&w->t, x, lemmas); i > 0; i--) expect_valid(w, lemmas[i - 1]);
}

typedef struct {
  world *w;
  solver *s;
} asking;

static void ask_one(void *context) {
  const asking *both = context;
  ask_every_tier(both->w, both->s);
}

static void test_random_questions(world *w) {
  for (int round = 0; round < 12; round++) {
    add_number(w);
    add_formula(w);
    add_formula(w);
  }
  for (int i = 0; i < 4; i++) terms_try(&w->t, check_lemmas, w);
  solver s = {.t = &w->t, .book = book, .rechecks = w->t.samples != NULL};
  for (int i = 0; i < (with_z3 ? 2 : QUESTIONS); i++) terms_try(&w->t, ask_one, &(asking){w, &s});
  solver_close(&s);
}

enum { UNKNOWNS = 4, SPAN = 5, ROWS = 5 };

// Row N rests on decision N.
static bool has_solution(const variable *variables, const row *rows, uint32_t count, reasons why) {
  for (int code = 0; code < SPAN * SPAN * SPAN; code++) {
    wide values[UNKNOWNS];
    for (int i = 0, rest = code; i < UNKNOWNS - 1; i++, rest /= SPAN)
      values[i] = variables[i].lo + rest % SPAN;
    values[UNKNOWNS - 1] = values[0] * values[1];
    bool solves = true;
    for (const row *r = rows; r < rows + count && solves; r++) {
      wide total = r->constant;
      for (uint32_t i = 0; i < r->count; i++)
        total += r->entries[i].coefficient * values[r->entries[i].variable];
      solves = !(r->why & why) || (r->equality ? total == 0 : total >= 0);
    }
    if (solves) return true;
  }
  return false;
}

static void test_linear_systems(void) {
  static linear_system system;
  uint64_t random = 1;
  unsigned refuted = 0;
  for (int round = 0; round < SYSTEMS; round++) {
    variable variables[UNKNOWNS] = {
        [UNKNOWNS - 1] = {.lo = -99, .hi = 99, .is_product = true, .factors = {0, 1}}};
    for (int i = 0; i < UNKNOWNS - 1; i++) {
      variables[i].lo = (wide)random_in(&random, 0, 5) - 4;
      variables[i].hi = variables[i].lo + SPAN - 1;
    }
    entry entries[ROWS][UNKNOWNS];
    row rows[ROWS];
    for (uint32_t n = 0; n < ROWS; n++) {
      rows[n] = (row){
          .constant = (wide)random_in(&random, 0, 16) - 4, .entries = entries[n], .why = 1u << n};
      rows[n].equality = !random_in(&random, 0, 5);
      for (uint32_t i = 0; i < UNKNOWNS; i++) {
        wide factor = (wide)random_in(&random, 0, 12) - 6;
        if (factor && random_in(&random, 0, 2)) entries[n][rows[n].count++] = (entry){factor, i};
      }
    }
    system.variable_count = UNKNOWNS;
    system.row_count = ROWS;
    memcpy(system.variables, variables, sizeof variables);
    memcpy(system.rows, rows, sizeof rows);
    if (!linear_refutes(&system)) continue;
    refuted++;
    EXPECT(!has_solution(variables, rows, ROWS, system.why));
  }
  EXPECT(refuted > SYSTEMS / 8 && refuted < SYSTEMS);
}

// Two threads of 256, and what each of them computes.
typedef struct {
  term *threads[2], *own[2];
} pair;

static pair two_threads(terms *t) {
  term *first = term_variable(t, 0, 255, USES_THREAD);
  return (pair){.threads = {first, term_variable(t, 0, 255, USES_OTHER_THREAD)}};
}

static question collision(terms *t, const pair *p) {
  question q = {0};
  add_meeting(t, &q, p->own[0], p->own[1], 1, 1);
  add_goal(t, &q, term_ne(t, p->threads[0], p->threads[1]));
  return q;
}

// `thread + k * stride`, which is disjoint unless a thread may equal the stride.
static question strided(terms *t, bool overlaps) {
  pair p = two_threads(t);
  term *stride = term_variable(t, 1, 1024, 0);
  for (int i = 0; i < 2; i++)
    p.own[i] = term_add(t, p.threads[i],
                        term_mul(t, term_variable(t, 0, INT32_MAX, USES_COUNTER), stride));
  question q = collision(t, &p);
  for (int i = 0; i < 2; i++)
    add_given(t, &q, (overlaps ? term_le : term_lt)(t, p.threads[i], stride));
  return q;
}

static question reversed(terms *t, bool overlaps) {
  pair p = two_threads(t);
  for (int i = 0; i < 2; i++)
    p.own[i] = term_bit_count(t, SMEM_OP_BIT_REVERSE, 8 - overlaps, p.threads[i]);
  return collision(t, &p);
}

static question swizzled(terms *t, bool overlaps) {
  pair p = two_threads(t);
  for (int i = 0; i < 2; i++) {
    term *row = term_div_by(t, p.threads[i], 8), *column = term_mod_by(t, p.threads[i], 8);
    p.own[i] = term_add(t, term_times(t, row, 8 - overlaps),
                        term_bit_xor(t, column, term_mod_by(t, row, 8)));
  }
  return collision(t, &p);
}

static question ring(terms *t, bool overlaps) {
  term *counter = term_variable(t, 0, INT32_MAX, USES_COUNTER);
  question q = {0};
  add_meeting(t, &q, term_mod_by(t, counter, 3), term_mod_by(t, term_plus(t, counter, 2), 3), 1,
              1 + overlaps);
  return q;
}

static question scaled(terms *t, bool overlaps) {
  pair p = two_threads(t);
  term *width = term_variable(t, INT32_MIN, INT32_MAX, 0);
  for (int i = 0; i < 2; i++) p.own[i] = term_mul(t, p.threads[i], width);
  question q = collision(t, &p);
  add_given(t, &q, term_between(t, width, !overlaps, 12));
  return q;
}

// Too many values to enumerate, and no lemma knows that `x & -x` has one bit.
static question lowest_bit(terms *t, bool overlaps) {
  term *x = term_variable(t, 0, UINT32_MAX, 0);
  term *bit = term_bit_and(t, x, term_times(t, x, -1));
  question q = {0};
  add_goal(t, &q, term_at_least(t, term_bit_count(t, SMEM_OP_POPCOUNT, 32, bit), 2 - overlaps));
  return q;
}

static const struct {
  question (*make)(terms *, bool overlaps);
  int refuter;
} KNOWN[] = {{strided, CASES}, {swizzled, CASES}, {reversed, ENUMERATION},
             {ring, RESIDUES}, {scaled, FACTORS}, {lowest_bit, SMT}};
enum { KNOWN_COUNT = sizeof KNOWN / sizeof *KNOWN };

static void each_tier_refutes_its_kind(solver *s) {
  for (int i = 0; i < KNOWN_COUNT; i++) {
    question safe = KNOWN[i].make(s->t, false), faulty = KNOWN[i].make(s->t, true);
    EXPECT(tier_refutes(s, KNOWN[i].refuter, &safe));
    for (int which = 0; which < TIERS; which++) EXPECT(!tier_refutes(s, which, &faulty));
    smt_close(s);
    EXPECT(solver_refutes(s, &safe, EFFORT_FULL, NULL));
  }
}

static void failure_does_not_bind_more_effort(solver *s) {
  question q = lowest_bit(s->t, false);
  EXPECT(!solver_refutes(s, &q, EFFORT_NORMAL, NULL));
  EXPECT(solver_refutes(s, &q, EFFORT_FULL, NULL));
  EXPECT(solver_refutes(s, &q, EFFORT_QUICK, NULL));
  q = strided(s->t, false);
  EXPECT(!cases_refute(s, &q, 1) && s->search_was_cut);
}

// One thread adds a power of two to its row, and its neighbour adds `meeting`. Only `thread` gets
// that far with that power, by a test that the sieve must leave to the search.
static question with_power_of_two(terms *t, unsigned side, wide meeting, wide thread) {
  pair p = two_threads(t);
  term *power = term_variable(t, 0, 1000, 0), *own = p.threads[side];
  p.own[side] = term_add(t, term_times(t, own, 1024), power);
  p.own[!side] = term_plus(t, term_times(t, p.threads[!side], 1024), meeting + 1024);
  question q = collision(t, &p);
  add_given(t, &q, term_between(t, power, 1, 512));
  add_given(t, &q, term_at_most(t, term_bit_count(t, SMEM_OP_POPCOUNT, 32, power), 1));
  add_given(t, &q, term_eq(t, term_bit_xor(t, own, power), term_constant(t, thread ^ meeting)));
  return q;
}

// Each of these questions has one solution or none, with each unknown at either end in turn.
static void the_sieve_keeps_the_only_solution(solver *s) {
  for (unsigned side = 0; side < 2; side++)
    for (wide thread = 1; thread < 256; thread += 254)
      for (wide meeting = 1; meeting <= 512; meeting++) {
        question q = with_power_of_two(s->t, side, meeting, thread);
        const int64_t before = s->t->work;
        EXPECT_EQ(enumeration_refutes(s, &q), (meeting & (meeting - 1)) != 0);
        EXPECT(before - s->t->work < 256 * 512 / 4); // less than without the sieve
      }
}

// 65 * 64 is 64 in the twelve bits that hold a block's threads.
static question below(terms *t, wide most, bool has_two_variables) {
  term *x = term_variable(t, 0, most, 0);
  term *y = has_two_variables ? term_variable(t, 0, most, 0) : x;
  question q = {0};
  add_goal(t, &q, term_at_least(t, term_mod_by(t, x, 7), 3));
  add_given(t, &q, term_at_most(t, term_div_by(t, y, 3), 5));
  return q;
}

static void answers_pass_between_equal_questions(solver *s) {
  s->book = book;
  question q = below(s->t, 100, false);
  EXPECT(!recall_answer(s, &q, 0));
  note_answer(s, (past_answer){.outcome = 9, .work = 5000});
  q = below(s->t, 100, false);
  const past_answer *past = recall_answer(s, &q, 0);
  EXPECT(past && past->outcome == 9 && past->work == 5000);
  EXPECT(!recall_answer(s, &q, 1));
  q = below(s->t, 101, false);
  EXPECT(!recall_answer(s, &q, 0));
  q = below(s->t, 100, true);
  EXPECT(!recall_answer(s, &q, 0));
}

static void a_product_of_extents_does_not_wrap(solver *s) {
  terms *t = s->t;
  term *extents[2];
  for (unsigned axis = 0; axis < 2; axis++) {
    extents[axis] = term_variable(t, 1, SMEM_MAX_THREADS, 0);
    term_set_axis(t, extents[axis], axis);
  }
  question q = {0};
  add_goal(t, &q, term_eq(t, term_mul(t, extents[0], extents[1]), term_constant(t, 64)));
  add_given(t, &q, term_at_least(t, extents[0], 33));
  model example = {0};
  EXPECT(!smt_refutes(s, &q, &example));
  EXPECT_EQ(example.count, 2);
  EXPECT_EQ(example.items[0].value * example.items[1].value, 64);
  add_given(t, &q, term_at_least(t, extents[1], 2));
  EXPECT(smt_refutes(s, &q, NULL));
}

static void a_solution_keeps_all_its_bits(solver *s) {
  term *x = term_variable(s->t, 0, UINT64_MAX, 0);
  question q = {0};
  add_goal(s->t, &q, term_at_least(s->t, x, UINT64_MAX));
  model example = {0};
  EXPECT(!smt_refutes(s, &q, &example));
  EXPECT(example.count == 1 && example.items[0].value == UINT64_MAX);
}

static void take_a_wrong_solution(solver *s) {
  question q = reversed(s->t, true);
  point_take_solution(&(point){0}, s->t->arena, &q, &(model){0});
}

static int chosen;
static const tier GUESSING = {.name = "guessing"};

static void refute_wrongly(solver *s) {
  question q = KNOWN[chosen].make(s->t, true);
  for (int i = 0; i < 4; i++) recheck_refutation(s, &q, &GUESSING);
}

// The local search cannot undo a count of bits, so this takes Z3.
static void refute_a_needle(solver *s) {
  term *word = term_bit_count(s->t, SMEM_OP_BIT_REVERSE, 32, term_variable(s->t, 0, UINT32_MAX, 0));
  question q = {0};
  add_goal(s->t, &q, term_eq(s->t, word, term_constant(s->t, 0x12345678)));
  for (int i = 0; i < 100; i++) recheck_refutation(s, &q, &GUESSING);
}

static void test_rechecks(void) {
  const char *text = "guessing refuted a question that has a solution";
  for (chosen = 0; chosen < KNOWN_COUNT; chosen++)
    EXPECT(fails_with(refute_wrongly, CHECKED, text));
  EXPECT(fails_with(refute_a_needle, CHECKED, text));
  EXPECT(fails_with(take_a_wrong_solution, PLENTY, "does not solve"));
  ending plain = ending_of(each_tier_refutes_its_kind, PLENTY);
  ending checked = ending_of(each_tier_refutes_its_kind, CHECKED);
  EXPECT(plain.end == FINISHED && checked.end == FINISHED);
  EXPECT(plain.spent == checked.spent && plain.term_count == checked.term_count);
}

static void fail_to_refute(solver *s) {
  question q = KNOWN[chosen].make(s->t, true);
  EXPECT(!solver_refutes(s, &q, EFFORT_FULL, &(model){0}));
}

// Stops each question at many places. The sanitizer sees to it that Z3's memory is freed.
static void test_exhaustion(void) {
  for (chosen = 0; chosen < KNOWN_COUNT; chosen++) {
    ending whole = ending_of(fail_to_refute, PLENTY);
    EXPECT_EQ(whole.end, FINISHED);
    for (int64_t work = whole.spent - 1; work > 0; work = work * 2 / 3)
      EXPECT_EQ(ending_of(fail_to_refute, (allowance){work, PLENTY.bytes, true}).end, GAVE_UP);
    for (size_t bytes = 1 << 10; bytes <= 2 << 20; bytes *= 2)
      EXPECT_EQ(ending_of(fail_to_refute, (allowance){PLENTY.work, bytes, true}).end,
                OUT_OF_MEMORY);
  }
}

int main(void) {
  book = answer_book_new();
  for (uint64_t seed = 0; seed < WORLDS + WORLDS_WITH_Z3; seed++) {
    with_z3 = seed >= WORLDS;
    in_world(seed, test_random_questions);
  }
  EXPECT(refutations[CASES] > unsolvable / 2 && refutations[ENUMERATION] > unsolvable / 2);
  for (int which = 0; which < TIERS; which++) EXPECT(refutations[which] >= 20);
  test_linear_systems();
  EXPECT_EQ(ending_of(failure_does_not_bind_more_effort, CHECKED).end, FINISHED);
  EXPECT_EQ(ending_of(a_product_of_extents_does_not_wrap, CHECKED).end, FINISHED);
  EXPECT_EQ(ending_of(a_solution_keeps_all_its_bits, CHECKED).end, FINISHED);
  EXPECT_EQ(ending_of(answers_pass_between_equal_questions, CHECKED).end, FINISHED);
  EXPECT_EQ(ending_of(the_sieve_keeps_the_only_solution, PLENTY).end, FINISHED);
  answer_book_free(book);
  test_rechecks();
  test_exhaustion();
  return 0;
}
