// Decides whether formulas can hold together, in three tiers: mixed-radix and linear arithmetic,
// enumeration, and Z3. Only a refutation is ever trusted; every budget counts work, not time.
#ifndef SMEM_SOLVER_SOLVER_H
#define SMEM_SOLVER_SOLVER_H

#include "term/term.h"

typedef struct {
  term_list goals;   // the heart of the question, which is searched first
  term_list context; // what else is known
  // If the goals say that two byte ranges meet: their starts, and their greatest lengths.
  term *starts[2];
  wide lengths[2];
} question;

static inline size_t question_size(const question *q) { return q->goals.count + q->context.count; }
static inline term *question_part(const question *q, size_t i) {
  return i < q->goals.count ? q->goals.items[i] : q->context.items[i - q->goals.count];
}

typedef struct {
  term *unknown; // an application of a symbol
  wide value;
} assignment;

typedef SMEM_LIST(assignment) model;

typedef enum {
  EFFORT_QUICK,  // arithmetic, with few cases
  EFFORT_NORMAL, // arithmetic and enumeration
  EFFORT_FULL,   // Z3 too
} effort;

typedef struct answer_book answer_book;

typedef struct {
  terms *t;
  answer_book *book; // or null
  struct spelling *spelling;
  struct case_search *search;
  bool search_was_cut; // the latest search of cases ran out of budget
  struct enumeration *enumeration;
  struct smt *smt;
  struct solution_search *solutions;
  term_list outlines; // by the number of the term
  uint8_t *answers;   // by the number of the term that stands for a question
  size_t answer_count;
  int64_t wasted;     // the work spent on questions that stayed open
  bool is_lost_cause; // the proof has failed, so long searches are only worth a little waste
  bool rechecks;      // a solution is looked for even after a refutation
  struct recheck *recheck;
} solver;

// Whether the question certainly has no solution. Else `example`, if given, may get one.
bool solver_refutes(solver *s, const question *q, effort level, model *example);

// Whether a proof that has failed has wasted enough.
bool solver_is_spent(const solver *s);

// Frees what the arena does not hold.
void solver_close(solver *s);

// Adds those that the list lacks.
void add_conjuncts(terms *t, term_list *list, term *formula);
// Moves the facts that bear on the question into its context.
void question_take_relevant(terms *t, question *q, term_list *facts);

// Reuses the lists of `to`.
void question_substitute(terms *t, question *to, const question *from, const binding *bindings,
                         size_t count);

// False if the question is its own outline.
bool outline_question(solver *s, const question *q, question *outline);

// A short search, which may well miss a solution.
bool finds_solution(solver *owner, const question *q, unsigned moves, model *example);

// The tiers.
bool cases_refute(solver *s, const question *q, int budget);
bool digits_refute(solver *s, const question *q);
bool residues_refute(solver *s, const question *q, int budget);
bool factor_values_refute(solver *s, const question *q, int budget);
bool enumeration_refutes(solver *s, const question *q);
bool smt_refutes(solver *owner, const question *q, model *example);
void smt_close(solver *owner);

#endif
