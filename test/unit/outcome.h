// How a step over fresh terms ends: the ways out that an attempt at a proof has.
#ifndef SMEM_TEST_OUTCOME_H
#define SMEM_TEST_OUTCOME_H

#include "expect.h"
#include "solver/solver.h"

typedef struct {
  int64_t work;
  size_t bytes;
  bool self_check;
} allowance;

typedef struct {
  enum { FINISHED, GAVE_UP, OUT_OF_MEMORY, FAILED } end;
  int64_t spent;
  uint32_t term_count;
  char failure[512];
} ending;

static const allowance PLENTY = {.work = INT64_C(1) << 40, .bytes = (size_t)256 << 20};
static const allowance CHECKED = {
    .work = INT64_C(1) << 40, .bytes = (size_t)256 << 20, .self_check = true};

static inline void run_step(solver *s, smem_arena *arena, allowance a, void (*step)(solver *),
                            ending *result) {
  jmp_buf of_terms, of_arena;
  if (setjmp(of_arena)) {
    result->end = smem_failure(arena) ? FAILED : OUT_OF_MEMORY;
    return;
  }
  if (setjmp(of_terms)) {
    result->end = GAVE_UP;
    return;
  }
  smem_arena_guard(arena, &of_arena, a.bytes);
  terms_init(s->t, arena, &of_terms, a.work);
  if (a.self_check) terms_start_checking(s->t, 1);
  step(s);
}

static inline ending ending_of(void (*step)(solver *), allowance a) {
  ending result = {.end = FINISHED};
  terms t = {0};
  solver s = {.t = &t, .rechecks = a.self_check};
  smem_arena *arena = smem_arena_new();
  EXPECT(arena);
  run_step(&s, arena, a, step, &result);
  result.spent = a.work - t.work;
  result.term_count = t.term_count;
  if (smem_failure(arena))
    (void)snprintf(result.failure, sizeof result.failure, "%s", smem_failure(arena));
  solver_close(&s);
  terms_close(&t);
  smem_arena_free(arena);
  return result;
}

static inline bool fails_with(void (*step)(solver *), allowance a, const char *text) {
  ending result = ending_of(step, a);
  return result.end == FAILED && strstr(result.failure, text);
}

#endif
