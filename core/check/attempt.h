// One attempt at a proof, within a budget of its own.
#ifndef SMEM_CHECK_ATTEMPT_H
#define SMEM_CHECK_ATTEMPT_H

#include "proof/leads.h"
#include "proof/proof.h"

#define RESULT_BYTES ((size_t)256 << 20)

// What stays the same over the attempts on one kernel.
typedef struct {
  smem_arena *arena; // guarded; holds the results
  const smem_kernel *kernel;
  const smem_kernel *to_run; // the same, with the overflow that this task takes to wrap around
  const smem_options *options;
  const slice *slice;
  const bool *checked; // for each object
  bool enforces;       // the checked objects are annotated, so run-time checks can be added
  bool is_put_off;     // as a faulty sibling is, for whose sake the file is checked again anyway
  bool has_conditional_sibling;
  const smem_precedents *precedents; // null if there are none
  answer_book *answers;              // or null
  int64_t *work;                     // what is left of the kernel's budget
} task;

typedef struct {
  effort effort;
  int64_t work;
  bool exhaustive;       // go on after the first suspect, and tell the suspects' lines apart
  const suspects *shown; // as in proof_goal
  bool may_race;         // the checks are planned for a kernel whose proof left something open
  enum {
    PROVE_ALL,
    PLAN_CHECKS_ONLY,
    FIND_MOVES_ONLY,
    FIND_LEADS_ONLY,
    READ_LAUNCH_ONLY,
    SURVEY_ONLY
  } extent;
  const conditions *asked; // with READ_LAUNCH_ONLY: whether one of these always holds; or null
  const uint32_t *doubts;  // with FIND_LEADS_ONLY, as in proof/leads.h
} method;

// For one of many guesses; for what is likely to succeed; and the same with Z3.
extern const method GUESS, PLAIN, WITH_Z3;

typedef struct {
  bool gave_up, infeasible;
  bool may_race; // something is open, or the method said so
  bool meets_asked, lists_all;
  bool counts_barriers; // its threads meet at different instructions
  proof_result proof;
  smem_expression entry; // the scenario, as a condition
  unsigned lo[3], hi[3]; // of the block shape, after the launch and the first assertions
  smem_findings moves;
  suspicions leads;
  uint32_t *boxes; // with SURVEY_ONLY, as in pipeline/survey.h; and its result
  hitch hitch;
} outcome;

void attempt(const task *whole, const scenario *s, const method *method, outcome *result);

// The best that could be done for one scenario. It may have suspects, or have given up.
typedef struct {
  scenario scenario;
  smem_id launch;              // its number, or SMEM_NONE if the scenario has none
  const smem_launch *made_for; // or null
  smem_condition launched;     // the shapes that this allows
  const char *condition;       // what the scenario asks beyond those; or null
  bool refuted;                // a run shows a fault that is not silenced
  bool stands_for_others;      // refuted, and no launch of its shapes leaves more open
  bool may_trap_own_launch;    // the host may choose a block that the condition leaves out
  outcome outcome;
} proof;

// What the condition leaves out may be safe too, so only the user can say that it should trap.
static inline bool needs_users_word(const proof *p) {
  return p->scenario.given.argument.relation || p->may_trap_own_launch;
}

// Returns whether it succeeded.
bool tries(const task *task, scenario under, const method *how, proof *result);
// The same under a guessed condition, which must not rule out every run.
bool proves_given(const task *task, scenario under, const smem_condition *given, const method *how,
                  proof *result);

// Each obligation is discharged, or silenced.
static inline bool succeeded(const outcome *o) {
  return !o->gave_up && !o->proof.obligations.unexamined && !o->proof.obligations.unsilenced;
}

static inline const suspects *suspects_of(const outcome *o) {
  return &o->proof.obligations.suspects;
}

#endif
