// The state of one search, shared by the files that choose inputs, judge faults and word them.
#ifndef SMEM_WITNESS_HUNT_H
#define SMEM_WITNESS_HUNT_H

#include "witness/inputs.h"

enum { MAX_SHAPES = 32, SEED_COUNT = 15 };

typedef struct {
  smem_arena *arena;
  const smem_search *search;
  const smem_kernel *kernel;
  const kernel_flow *flow;
  smem_findings *findings;
  size_t earlier_findings; // those that other searches made

  program *code;
  program_goal goal;
  machine *machine;
  input_space space;
  run_setup setup; // of the latest run
  obstacle why;    // that it was impossible

  uint64_t steps;     // of all runs so far
  uint64_t run_limit; // of one run
  uint64_t random;

  // Where the shape is guessed: the plausible ones, and the one that fits best.
  unsigned shapes[MAX_SHAPES][3], shape_count;
  unsigned shape[3];

  uint8_t *dismissals; // for each instruction: how often a fault there failed to be confirmed
  bool asserts_late;   // an assertion or assumption follows a shared access
  bool accepts_checks; // a fault counts although a run-time check fails in the same run
  bool values_cost_too_much;
  bool ends_at_race; // runs end with the phase of their first race
  smem_id collision; // the block of the last reported store in which threads collide
  unsigned reported; // findings that are not silenced
} hunt;

// A fault, with the inputs that lead to it.
typedef struct {
  fault fault;
  choice inputs;
  uint64_t steps; // that its run took
  bool in_full;   // its runs go on after the phase that first shows it
} sighting;

// trials.c
void witness_begin_hunt(hunt *h, smem_arena *arena, const smem_search *search,
                        smem_findings *findings, const program_goal *goal);
void witness_set_goal(hunt *h, const program_goal *goal);
// Null if the launch is impossible or the run breaks an assertion; `h->why` then says why.
const run_result *witness_try(hunt *h, const choice *inputs, uint64_t step_limit);
// Equal for runs that are alike in all that matters.
uint64_t witness_fingerprint(const hunt *h, const run_setup *setup);

typedef enum { ABSENT, PRESENT, INCONCLUSIVE } presence;

// Whether other inputs show the same fault. If so, and `again` is not null, it gets the sighting.
presence witness_retry(hunt *h, const sighting *known, const choice *inputs, sighting *again);
bool witness_same_fault(const fault *a, const fault *b);
// The run's fault, with what the run's other faults tell of it.
fault witness_in_context(const run_result *result, const fault *found);

// sampling.c
choice witness_seed(hunt *h, unsigned number);
choice witness_follow_lead(hunt *h, const smem_hints *lead);
void witness_mutate(hunt *h, choice *inputs);
// Tries the inputs, and changes them as little as it can until they are possible.
const run_result *witness_try_nearby(hunt *h, choice *inputs, uint64_t step_limit);
uint64_t witness_random(hunt *h, uint64_t bound);

// shapes.c
void witness_choose_shape(hunt *h);

// judge.c
// Reports what the run shows. True if that changed the program, so the inputs are worth another
// run.
bool witness_judge(hunt *h, const run_result *run, const choice *inputs);
smem_tag witness_tag_of(const hunt *h, const fault *found);
bool witness_is_definite(const hunt *h, const fault *found);
// Whether the rest of a run with this fault can be relied on.
bool witness_is_telling(const hunt *h, const fault *found);

// confirm.c
// May replace the sighting by a graver or more ordinary one.
bool witness_confirm(hunt *h, sighting *seen);

// shrink.c
typedef struct {
  const char *values;      // "n = 17 and blockIdx = (1,0,0)", or null if any will do
  const char *requirement; // a condition on an argument that excludes the fault, or null
} circumstances;

void witness_shrink(hunt *h, sighting *seen);
// `curable` says that a barrier would cure the fault.
circumstances witness_explain(hunt *h, const sighting *seen, bool curable);

// cure.c
typedef struct {
  trial_barrier barrier;
  const smem_place *place; // null if there is no cure
} barrier_cure;

barrier_cure witness_find_cure(hunt *h, const sighting *seen, bool warp_only);

// wording.c
const smem_finding *witness_word(hunt *h, const sighting *seen, const circumstances *when,
                                 const barrier_cure *cure);

#endif
