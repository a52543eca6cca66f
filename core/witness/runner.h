// Makes runs on chosen inputs, and counts what they cost. It owns the program and the interpreter.
#ifndef SMEM_WITNESS_RUNNER_H
#define SMEM_WITNESS_RUNNER_H

#include "witness/inputs.h"

typedef struct runner runner;

// The inputs are those that matter to the program for this first goal.
runner *witness_new_runner(smem_arena *arena, const smem_search *search, const program_goal *goal);

input_space *runner_inputs(runner *r);
const program *runner_program(const runner *r);

program_goal runner_goal(const runner *r);
void runner_set_goal(runner *r, const program_goal *goal);

// A run of so many steps is worth a focus.
enum { LONG_RUN_STEPS = 20000 };
// As in program_goal. It changes nothing else.
void runner_set_focus(runner *r, const bool *focus);

// Of all runs and other work so far. Budgets are values of this count, so results repeat.
uint64_t runner_steps(const runner *r);
void runner_charge(runner *r, uint64_t steps);

// Null if the launch is impossible or the run breaks an assertion. Valid until the next run.
const run_result *runner_try(runner *r, const choice *inputs, run_controls controls);

// The same for a caller that reads only the end, the steps and the faults. It recalls recent runs,
// so that the faults of one run can be confirmed together.
const run_result *runner_recall(runner *r, const choice *inputs, uint64_t step_limit);

// Of the latest try: what it was given, and why it gave null.
const run_setup *runner_setup(const runner *r);
obstacle runner_obstacle(const runner *r);

// Equal for possible inputs that are alike in all that matters; 0 for impossible ones.
uint64_t runner_fingerprint(runner *r, const choice *inputs);

#endif
