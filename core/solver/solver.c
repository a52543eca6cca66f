// Tries the tiers in the order of their cost, and settles equal questions once.
#include "solver/solver.h"

#include "solver/answers.h"
#include "solver/recheck.h"

#include <string.h>

enum { QUICK_CASES = 48, NORMAL_CASES = 400, FULL_CASES = 4000, FEW_MOVES = 6, MANY_MOVES = 160 };
enum { REFUTED = 0xff, LIGHT_DEPTH = 10, MOST_WASTED = 2000000 };

static term *conjunction_of(terms *t, const term_list *parts) {
  return term_intern(
      t, &(term){.kind = TERM_ALL, .args = parts->items, .count = (uint32_t)parts->count, .hi = 1});
}

// Holds REFUTED, or one more than the greatest effort that failed.
static uint8_t *answer_to(solver *s, const question *q) {
  term *halves[] = {conjunction_of(s->t, &q->goals), conjunction_of(s->t, &q->context)};
  uint32_t id = conjunction_of(s->t, &(term_list){.items = halves, .count = 2})->id;
  if (id >= s->answer_count) {
    uint8_t *larger = SMEM_NEW(s->t->arena, uint8_t, 2 * (size_t)id + 1);
    if (s->answer_count) memcpy(larger, s->answers, s->answer_count);
    s->answers = larger;
    s->answer_count = 2 * (size_t)id + 1;
  }
  return &s->answers[id];
}

void question_substitute(terms *t, question *to, const question *from, const binding *bindings,
                         size_t count) {
  const term_list *sources[] = {&from->goals, &from->context};
  term_list *targets[] = {&to->goals, &to->context};
  for (int i = 0; i < 2; i++) {
    targets[i]->count = 0;
    for (size_t j = 0; j < sources[i]->count; j++)
      SMEM_PUSH(t->arena, *targets[i], term_substitute(t, sources[i]->items[j], bindings, count));
    to->starts[i] = from->starts[0] ? term_substitute(t, from->starts[i], bindings, count) : NULL;
    to->lengths[i] = from->lengths[i];
  }
}

static bool has_falsity(const term_list *parts) {
  for (size_t i = 0; i < parts->count; i++)
    if (parts->items[i]->hi == 0) return true;
  return false;
}

typedef struct {
  solver *s;
  const question *q;
  effort level;
  model *example;
  const tier *refuter; // or null
  bool is_solved, was_cut;
} task;

static const tier CASES = {.name = "arithmetic"}, ENUMERATION = {.name = "enumeration"};
static const tier RESIDUES = {.name = "arithmetic on residues", .substitutes = true};
static const tier FACTORS = {.name = "trying each value of a factor", .substitutes = true};
static const tier DIGITS = {.name = "comparing digits", .substitutes = true};
static const tier SMT = {.name = "Z3", .is_z3 = true};
static const tier RECALL = {.name = "an earlier answer", .substitutes = true};

bool solver_is_spent(const solver *s) { return s->is_lost_cause && s->wasted > MOST_WASTED; }

static void look_for_solution(void *context) {
  task *t = context;
  t->is_solved = finds_solution(t->s, t->q, MANY_MOVES, t->example);
}

static void try_last_solution(void *context) {
  task *t = context;
  t->is_solved = finds_solution(t->s, t->q, FEW_MOVES, t->example);
}

static void try_few_cases(void *context) {
  task *t = context;
  if (cases_refute(t->s, t->q, QUICK_CASES)) t->refuter = &CASES;
  t->was_cut = t->s->search_was_cut;
}

static void try_digits(void *context) {
  task *t = context;
  if (digits_refute(t->s, t->q)) t->refuter = &DIGITS;
}

static void try_enumeration(void *context) {
  task *t = context;
  if (enumeration_refutes(t->s, t->q)) t->refuter = &ENUMERATION;
}

static void try_long_searches(void *context) {
  task *t = context;
  if (residues_refute(t->s, t->q, NORMAL_CASES))
    t->refuter = &RESIDUES;
  else if (t->was_cut &&
           cases_refute(t->s, t->q, t->level == EFFORT_FULL ? FULL_CASES : NORMAL_CASES))
    t->refuter = &CASES;
  else if (factor_values_refute(t->s, t->q, QUICK_CASES))
    t->refuter = &FACTORS;
}

// A number that grows too large in one step need not stop the next.
static void take_step(task *t, void (*step)(void *)) {
  if (!t->refuter && !t->is_solved) terms_try(t->s->t, step, t);
}

static void decide_without_z3(task *t) {
  // Where one question has stayed open, many do.
  if (t->s->is_lost_cause && t->level != EFFORT_QUICK) take_step(t, try_last_solution);
  if (!solver_is_spent(t->s)) take_step(t, try_digits);
  take_step(t, try_few_cases);
  if (t->level == EFFORT_QUICK) return;
  take_step(t, look_for_solution);
  take_step(t, try_enumeration);
  if (!solver_is_spent(t->s)) take_step(t, try_long_searches);
}

static uint8_t decide(solver *s, const question *q, effort level, model *example) {
  task t = {.s = s, .q = q, .level = level, .example = level == EFFORT_FULL ? example : NULL};
  const int64_t before = s->t->work;
  decide_without_z3(&t);
  if (!t.refuter) s->wasted += before - s->t->work;
  // Z3's solutions make better leads, while its allowance lasts.
  const bool asks_z3 = level == EFFORT_FULL && !t.refuter && (example || !t.is_solved);
  if (asks_z3 && smt_refutes(s, q, example) && !t.is_solved) t.refuter = &SMT;
  if (t.is_solved && level < EFFORT_NORMAL) level = EFFORT_NORMAL;
  if (t.refuter && s->rechecks) recheck_refutation(s, q, t.refuter);
  return t.refuter ? REFUTED : (uint8_t)(level + 1);
}

// Z3 is always asked, for its example.
static uint8_t recall_or_decide(solver *s, const question *q, effort level, model *example) {
  if (!s->book || level == EFFORT_FULL) return decide(s, q, level, example);
  const unsigned manner = level == EFFORT_QUICK ? 0 : 1U + s->is_lost_cause + solver_is_spent(s);
  const past_answer *past = recall_answer(s, q, manner);
  if (past) {
    if (past->outcome != REFUTED) s->wasted += past->work;
    terms_spend(s->t, past->work);
    if (past->outcome == REFUTED && s->rechecks) recheck_refutation(s, q, &RECALL);
    return past->outcome;
  }
  const int64_t before = s->t->work;
  const uint8_t outcome = decide(s, q, level, example);
  note_answer(s, (past_answer){outcome, before - s->t->work});
  return outcome;
}

static bool ask(solver *s, const question *q, effort level, model *example) {
  uint8_t *answer = answer_to(s, q);
  if (*answer <= level) *answer = recall_or_decide(s, q, level, example);
  return *answer == REFUTED;
}

static bool lighten(terms *t, const question *q, question *light) {
  size_t heavy = 0;
  for (size_t i = 0; i < q->context.count; i++) heavy += q->context.items[i]->depth > LIGHT_DEPTH;
  if (!heavy) return false;
  *light = *q;
  light->context = (term_list){0};
  for (size_t i = 0; i < q->context.count; i++)
    if (q->context.items[i]->depth <= LIGHT_DEPTH)
      SMEM_PUSH(t->arena, light->context, q->context.items[i]);
  return true;
}

// Most questions do not need what is known of long computations, which would slow every case down.
bool solver_refutes(solver *s, const question *q, effort level, model *example) {
  for (size_t i = 0; i < question_size(q); i++)
    SMEM_ASSERT(s->t->arena, term_is_formula(question_part(q, i)));
  if (has_falsity(&q->goals) || has_falsity(&q->context)) return true;
  const effort at_first = level == EFFORT_QUICK ? level : EFFORT_NORMAL;
  question simpler;
  if (outline_question(s, q, &simpler)) {
    if (has_falsity(&simpler.goals) || has_falsity(&simpler.context) ||
        ask(s, &simpler, EFFORT_QUICK, NULL))
      return true;
    if (solver_is_spent(s)) return ask(s, &simpler, at_first, NULL);
  }
  if (!lighten(s->t, q, &simpler)) return ask(s, q, level, example);
  // In a kernel that stays unproved anyway, a quick question is not worth those computations.
  return ask(s, &simpler, at_first, NULL) ||
         (!(s->is_lost_cause && level == EFFORT_QUICK) && ask(s, q, level, example));
}

void solver_close(solver *s) {
  smt_close(s);
  recheck_close(s);
}
