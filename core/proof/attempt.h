// One attempt to prove a kernel for one scenario. What it cannot prove it hands back as suspects;
// it never calls anything a fault.
#ifndef SMEM_PROOF_ATTEMPT_H
#define SMEM_PROOF_ATTEMPT_H

#include "base/options.h"
#include "ir/hint.h"
#include "proof/runtime_check.h"
#include "trace/trace.h"

#define RESULT_BYTES ((size_t)256 << 20)

// What stays the same over the attempts on one kernel.
typedef struct {
  smem_arena *arena; // guarded; holds the results
  const smem_kernel *kernel;
  const smem_options *options;
  const flow *flow;
  const bool *checked; // for each object
  bool enforces;       // the checked objects are annotated, so run-time checks can be added
  int64_t *work;       // what is left of the kernel's budget
} task;

typedef struct {
  effort effort;
  int64_t work;
  bool exhaustive; // go on after the first suspect, and tell the suspects' lines apart
  enum { PROVE_ALL, PLAN_CHECKS_ONLY, READ_LAUNCH_ONLY } extent;
} method;

typedef struct {
  smem_tag tag; // the fault that could not be excluded; SMEM_TAG_UNPROVEN for what is not modelled
  smem_id object, inst, other;
  const smem_place *place, *other_place;
  const char *what, *other_what; // "write"; or the thing that is not modelled
  const char *advice;            // for what is not modelled, or null
  const char *guess;             // an approximation that the question rests on, or null
  const smem_place *guess_place;
  const char *argument;       // one that the question depends on, or null
  bool same_value, same_warp; // a race could only be of that milder kind
  bool silenced;
  smem_hints lead;
} suspect;

typedef SMEM_LIST(smem_runtime_check) runtime_checks;

typedef struct {
  bool gave_up, infeasible;
  bool rests_on_grid; // a suspect depends on the block's index or the grid's size
  bool loses_pointer; // an access cannot be checked, because its object is not known
  SMEM_LIST(suspect) suspects;
  size_t unsilenced; // of the suspects
  runtime_checks checks;
  smem_findings findings; // of `strict`
  bool *may_share;        // as for smem_place_objects
  smem_expression entry;  // the scenario, as a condition
  unsigned lo[3], hi[3];  // of the block shape, after the launch and the first assertions
  unsigned widest;        // the greatest blockDim.x that every thread's accesses allow
} outcome;

void attempt(const task *task, const scenario *s, const method *method, outcome *result);

// The expression that holds if one of the two does. An empty one always holds.
smem_expression either_expression(smem_arena *arena, smem_expression a, smem_expression b);

static inline bool succeeded(const outcome *o) { return !o->gave_up && o->unsilenced == 0; }

#endif
