#include "witness/runner.h"

enum { LAUNCH_STEPS = 4, RECALLED_RUNS = 48 };

typedef struct {
  uint64_t key; // 0 for none
  run_result result;
} recalled_run;

struct runner {
  smem_arena *arena;
  program *code;
  interpreter *machine;
  input_space space;
  run_setup setup;
  obstacle why;
  bool checks_proof;
  uint64_t steps;
  run_result undisturbed;
  recalled_run recalled[RECALLED_RUNS]; // a ring; under the present goal only
  unsigned recalled_count;
};

runner *witness_new_runner(smem_arena *arena, const smem_search *search, const program_goal *goal) {
  runner *r = SMEM_NEW(arena, runner, 1);
  r->arena = arena;
  r->checks_proof = search->checks_proof;
  r->code = run_new_program(arena, run_analyse(arena, search->kernel));
  runner_set_goal(r, goal);
  r->machine = run_new_interpreter(arena, r->code);
  witness_find_inputs(&r->space, arena, search, r->code);
  return r;
}

input_space *runner_inputs(runner *r) { return &r->space; }

const program *runner_program(const runner *r) { return r->code; }

program_goal runner_goal(const runner *r) { return r->code->goal; }

void runner_set_goal(runner *r, const program_goal *goal) {
  SMEM_ASSERT(r->arena, goal->barrier_count <= MAX_TRIAL_BARRIERS);
  run_plan(r->code, goal);
  r->steps += r->code->facts->kernel->inst_count;
  for (unsigned i = 0; i < RECALLED_RUNS; i++) r->recalled[i].key = 0;
}

void runner_set_focus(runner *r, const bool *focus) {
  program_goal goal = runner_goal(r);
  goal.focus = focus;
  runner_set_goal(r, &goal);
}

uint64_t runner_steps(const runner *r) { return r->steps; }

void runner_charge(runner *r, uint64_t steps) { r->steps += steps; }

const run_setup *runner_setup(const runner *r) { return &r->setup; }

obstacle runner_obstacle(const runner *r) { return r->why; }

static bool set_up(runner *r, const choice *inputs) {
  r->steps += LAUNCH_STEPS + (r->space.launch ? r->space.launch->code.count / 2 : 0);
  return witness_set_up_run(&r->space, inputs, &r->setup, &r->why);
}

static const run_result *run_once(runner *r, const run_setup *setup, const run_controls *controls) {
  run_controls given = *controls;
  given.every_lane = r->checks_proof;
  const run_result *result = run_block(r->machine, setup, &given);
  r->steps += result->steps;
  if (result->end != RUN_IMPOSSIBLE) return result;
  r->why.inst = result->broken;
  r->why.rests_on_data = result->broken_rests & RESTS_DATA;
  if (result->broken != SMEM_NONE) r->why.progress += result->broken;
  return NULL;
}

// The rival goes first, so that the run knows what it writes. A run that it does not disturb shows
// nothing that other inputs would not.
static const run_result *run_with_rival(runner *r, const choice *inputs, run_controls controls) {
  run_setup rival = r->setup;
  witness_rival_index(&r->setup, inputs, rival.block_index);
  const run_controls whole = run_for(controls.step_limit);
  const run_result *result = run_once(r, &rival, &whole);
  if (!result) return NULL;
  controls.meets_rival = result->end == RUN_FINISHED;
  result = run_once(r, &r->setup, &controls);
  if (!result || result->met_rival) return result;
  r->undisturbed = *result;
  r->undisturbed.faults.count = 0;
  r->undisturbed.ended_at_race = false;
  return &r->undisturbed;
}

const run_result *runner_try(runner *r, const choice *inputs, run_controls controls) {
  if (!set_up(r, inputs)) return NULL;
  return inputs->rival.exists ? run_with_rival(r, inputs, controls)
                              : run_once(r, &r->setup, &controls);
}

static uint64_t fingerprint_of(const runner *r, const run_setup *setup, const choice *inputs) {
  const input_space *space = &r->space;
  const program_goal *goal = &r->code->goal;
  uint64_t key = mix_bits(setup->dynamic_bytes.bits + (goal->races ? setup->order : 0));
  key = mix_bits(key + !setup->idle_warps + (setup->abridges ? 2 : 0));
  for (int axis = 0; axis < 3; axis++) {
    key = mix_bits(key + setup->block[axis].bits);
    if (space->reads_block_index)
      key = mix_bits(key + (setup->grid[axis].bits << 32) + setup->block_index[axis].bits);
  }
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p]) key = mix_bits(key + setup->params[p].bits);
  if (space->reads_data || goal->stored_values)
    key = mix_bits(mix_bits(key + setup->pattern) + setup->data_value);
  for (size_t i = 0; setup->lead && i < setup->lead->count; i++) {
    const smem_hint *hint = &setup->lead->items[i];
    if (hint->op == SMEM_OP_LOAD)
      key = mix_bits(mix_bits(key + hint->value) + ((uint64_t)hint->thread << 32) + hint->index);
  }
  if (inputs->rival.exists) key = mix_bits(key + 4 * inputs->rival.flag_value + inputs->rival.axis);
  return key ? key : 1;
}

uint64_t runner_fingerprint(runner *r, const choice *inputs) {
  run_setup setup;
  obstacle why;
  return witness_set_up_run(&r->space, inputs, &setup, &why) ? fingerprint_of(r, &setup, inputs)
                                                             : 0;
}

// Inputs with one fingerprint can still differ in what their values rest on.
static uint64_t exact_key(const runner *r, const choice *inputs, uint64_t step_limit) {
  uint64_t key = mix_bits(fingerprint_of(r, &r->setup, inputs) + step_limit);
  key = mix_bits(key + ((uint64_t)inputs->idle_warps << 8) + inputs->order);
  for (unsigned v = 0; v < r->space.count; v++) key = mix_bits(key + (uint64_t)inputs->values[v]);
  for (int axis = 0; axis < 3; axis++) key = mix_bits(key + r->setup.block_index[axis].bits);
  return key ? key : 1;
}

const run_result *runner_recall(runner *r, const choice *inputs, uint64_t step_limit) {
  if (!set_up(r, inputs)) return NULL;
  const uint64_t key = exact_key(r, inputs, step_limit);
  for (unsigned i = 0; i < RECALLED_RUNS; i++) {
    if (r->recalled[i].key != key) continue;
    r->steps += r->recalled[i].result.faults.count / 4;
    return &r->recalled[i].result;
  }
  const run_result *result = runner_try(r, inputs, run_for(step_limit));
  if (!result) return NULL;
  recalled_run *kept = &r->recalled[r->recalled_count++ % RECALLED_RUNS];
  kept->key = key;
  kept->result.end = result->end;
  kept->result.abridged = result->abridged;
  kept->result.steps = result->steps;
  kept->result.faults.count = 0;
  for (size_t i = 0; i < result->faults.count; i++)
    SMEM_PUSH(r->arena, kept->result.faults, result->faults.items[i]);
  return &kept->result;
}
