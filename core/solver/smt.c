// The third tier: asks Z3, and believes a solution only after evaluating the question on it.
#include "solver/circuit.h"
#include "solver/lemmas.h"
#include "solver/point.h"

enum {
  QUESTION_LIMIT = 1000000,
  MAX_FAILURES = 2, // questions that it may fail to refute before it is left alone
  MAX_QUESTIONS = 400,
  MAX_GATES = 20000,
  WORK_PER_TERM = 200,
  SMALL_INPUT = 130,
};

typedef struct smt {
  terms *t;
  circuit *circuit;
  point point;
  unsigned failures, questions;
} smt;

static void require(smt *s, term *formula) {
  size_t before = circuit_terms(s->circuit)->count;
  circuit_require(s->circuit, formula);
  terms_spend(s->t, WORK_PER_TERM * (int64_t)(circuit_terms(s->circuit)->count - before));
}

static void relate_applications(smt *s) {
  const term_list *all = circuit_terms(s->circuit);
  for (size_t i = 0; i < all->count && circuit_gates(s->circuit) <= MAX_GATES; i++) {
    term *a = all->items[i];
    if (a->kind != TERM_SYMBOL || !a->count) continue;
    terms_spend(s->t, (int64_t)i / 4);
    for (size_t j = 0; j < i; j++)
      if (all->items[j]->symbol == a->symbol) require(s, lemma_relating(s->t, all->items[j], a));
  }
}

// A run has to follow the example, so small inputs are worth a second question.
static void prefer_small_values(smt *s, model *example) {
  for (size_t i = 0; i < example->count; i++) {
    term *x = example->items[i].unknown;
    if (x->hi - x->lo > SMEM_MAX_THREADS && x->lo <= SMALL_INPUT)
      require(s, term_between(s->t, x, 0, SMALL_INPUT));
  }
  if (circuit_solve(s->circuit) == CIRCUIT_SOLVED) circuit_read(s->circuit, example);
}

static smt *started(solver *owner) {
  if (!owner->smt) owner->smt = SMEM_NEW(owner->t->arena, smt, 1);
  smt *s = owner->smt;
  s->t = owner->t;
  if (!s->circuit) s->circuit = circuit_new(s->t->arena, &s->t->escape);
  return s;
}

bool smt_refutes(solver *owner, const question *q, model *example) {
  smt *s = started(owner);
  if (s->failures >= MAX_FAILURES || s->questions++ >= MAX_QUESTIONS) return false;
  circuit_start(s->circuit, QUESTION_LIMIT);
  for (size_t i = 0; i < question_size(q); i++) require(s, question_part(q, i));
  relate_applications(s);
  if (circuit_gates(s->circuit) > MAX_GATES) return false;
  circuit_answer answer = circuit_solve(s->circuit);
  s->failures += answer != CIRCUIT_REFUTED;
  if (answer == CIRCUIT_SOLVED && example) {
    circuit_read(s->circuit, example);
    prefer_small_values(s, example);
    point_take_solution(&s->point, s->t->arena, q, example);
  }
  return answer == CIRCUIT_REFUTED;
}

void smt_close(solver *owner) {
  if (owner->smt) circuit_close(owner->smt->circuit);
  owner->smt = NULL;
}
