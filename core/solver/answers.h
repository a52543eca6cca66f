// What the solver has answered in the other attempts and kernels of a compile. The instantiations
// of a template mostly ask the same.
#ifndef SMEM_SOLVER_ANSWERS_H
#define SMEM_SOLVER_ANSWERS_H

#include "solver/solver.h"

typedef struct {
  uint8_t outcome;
  int64_t work; // is charged again, so that a verdict does not rest on what was asked before
} past_answer;

// Null if there is no memory.
answer_book *answer_book_new(void);
void answer_book_free(answer_book *book);

// The answer to a question that differs only in the names of its symbols, and that was asked in the
// same `manner`. If there is none, `note_answer` may add it.
const past_answer *recall_answer(solver *s, const question *q, unsigned manner);
void note_answer(solver *s, past_answer answer);

#endif
