#include "witness/sampling.h"

#include "ir/evaluate.h"
#include "witness/host_values.h"
#include "witness/sightings.h"

#include <stdlib.h>

enum { MAX_NEARBY = 4 * MAX_CONSTANTS + 32, MAX_REPAIRS = 12, REPAIR_STEPS = 40000 };
enum { NODES_PER_STEP = 4 };

struct sampler {
  uint64_t random;
  unsigned shape[3];
};

struct sampler *witness_new_sampler(smem_arena *arena) {
  return SMEM_NEW(arena, struct sampler, 1);
}

void witness_prefer_shape(const search_context *cx, const unsigned block[3]) {
  for (int axis = 0; axis < 3; axis++) cx->sampler->shape[axis] = block[axis];
}

const unsigned *witness_preferred_shape(const search_context *cx) { return cx->sampler->shape; }

uint64_t witness_random(const search_context *cx, uint64_t bound) {
  SMEM_ASSERT(cx->arena, bound > 0);
  return mix_bits(cx->sampler->random++) % bound;
}

static int64_t largest_extent(const search_context *cx) {
  uint64_t largest = 0;
  for (smem_id i = 0; i < cx->kernel->object_count; i++) {
    const smem_shape *shape = cx->kernel->objects[i].shape;
    const uint64_t element =
        shape && shape->element && shape->element->bytes ? shape->element->bytes : 4;
    if (cx->kernel->objects[i].bytes / element > largest)
      largest = cx->kernel->objects[i].bytes / element;
  }
  return (int64_t)largest;
}

// Gives the extents that the host is free to choose about that many threads in all.
static void shape_block(const search_context *cx, choice *inputs, unsigned threads) {
  input_space *space = cx->space;
  witness_set_shape(space, inputs, space->fixed_block);
  if (space->shape_is_guessed) {
    witness_set_shape(space, inputs, cx->sampler->shape);
    return;
  }
  if (!space->launch) return;
  bool open[3];
  unsigned open_count = 0;
  for (int axis = 0; axis < 3; axis++) {
    const smem_id node = space->launch->block[axis];
    open[axis] = !space->fixed_block[axis] && (space->support[node] & space->shaping);
    open_count += open[axis];
    if (!space->node_rests[node] && space->node_values[node])
      threads /= (unsigned)space->node_values[node];
  }
  for (int axis = 0; axis < 3; axis++) {
    if (!open[axis]) continue;
    unsigned extent = threads;
    if (--open_count) extent = axis == 0 ? 16 : threads;
    if (extent == 0) extent = 1;
    witness_solve(space, inputs, space->launch->block[axis], extent);
    threads /= extent;
  }
}

static unsigned usual_threads(const search_context *cx, choice *inputs, unsigned threads) {
  run_setup setup;
  obstacle why;
  shape_block(cx, inputs, threads);
  witness_set_up_run(cx->space, inputs, &setup, &why);
  const uint64_t count = setup.block[0].bits * setup.block[1].bits * setup.block[2].bits;
  return count && count <= SMEM_MAX_THREADS ? (unsigned)count : threads;
}

static void set_all(const search_context *cx, choice *inputs, int64_t value, int64_t step) {
  for (unsigned v = 0; v < cx->space->count; v++) {
    const input_variable *variable = &cx->space->variables[v];
    inputs->values[v] = variable->floating ? 1 + v % 2 : value + step * v;
    if (variable->bits == 1) inputs->values[v] = value > 32;
    if (!variable->pointer) continue;
    inputs->values[v] = step > 0 ? POINTER_MISALIGNED : POINTER_ALIGNED;
    if (step < 0 && cx->space->sentinels[variable->param]) inputs->values[v] = POINTER_SENTINEL;
  }
}

static data_pattern usable_pattern(const search_context *cx, data_pattern pattern) {
  return pattern < DATA_SIGNED || runner_goal(cx->runner).races ? pattern : DATA_BYTES;
}

choice witness_seed(const search_context *cx, unsigned number) {
  static const struct {
    int per_thread, extra,
        step; // each size is per_thread * threads + extra, and `step` above the last
    unsigned threads;
    uint32_t block_index[2]; // the second is for both y and z
    data_pattern pattern;
  } SEEDS[SEED_COUNT] = {
      {0, 5, 0, 64, {0, 0}, DATA_ASCENDING},
      {1, 37, 0, 64, {LAST_BLOCK, LAST_BLOCK}, DATA_WIDE},
      {0, 0, 0, 96, {0, 0}, DATA_SMALL},
      {2, 0, 0, 128, {0, 0}, DATA_EQUAL},
      {4, 5, 8, 96, {LAST_BLOCK, LAST_BLOCK}, DATA_BITS},
      {0, 1, 0, 512, {0, 0}, DATA_BYTES},
      {0, 2, 1, 40, {LAST_BLOCK, LAST_BLOCK}, DATA_BITS},
      {0, 33, -2, 256, {1, 1}, DATA_DESCENDING},
      {3, 0, 0, 32, {0, 0}, DATA_WIDE},
      {2, 0, 0, 128, {0, 0}, DATA_SPARSE},
      {1, 5, 0, 64, {0, 0}, DATA_STRIDED},
      {1, 3, 2, 64, {0, LAST_BLOCK}, DATA_FROM_ONE},
      {1, 9, -2, 64, {LAST_BLOCK, 0}, DATA_COMPARED},
      {2, 1, 0, 64, {0, 0}, DATA_SIGNED},
      {4, 0, 0, 64, {0, 0}, DATA_EQUAL},
  };
  choice inputs = {.block = {1, 1, 1},
                   .grid = {2, 2, 1},
                   .pattern = usable_pattern(cx, SEEDS[number].pattern),
                   .data_value = number + 1 < SEED_COUNT ? 1 : 2, // a count that is plural
                   .order = cx->space->counts_arrivals ? number % ORDER_COUNT : ORDER_FORWARD,
                   .idle_warps = ~UINT32_C(1)};
  set_all(cx, &inputs, 64, 0);
  int64_t size =
      SEEDS[number].per_thread * (int64_t)usual_threads(cx, &inputs, SEEDS[number].threads) +
      SEEDS[number].extra;
  if (size == 0) size = (largest_extent(cx) > 64 ? largest_extent(cx) : 64) + 3;
  if (inputs.pattern == DATA_STRIDED) inputs.data_value = (uint64_t)size;
  set_all(cx, &inputs, size,
          size > 2 * (int64_t)cx->space->count || SEEDS[number].step > 0 || cx->space->count < 16
              ? SEEDS[number].step
              : 0);
  shape_block(cx, &inputs, SEEDS[number].threads);
  for (int axis = 0; axis < 3 && cx->space->launch; axis++)
    inputs.block_index[axis] = SEEDS[number].block_index[axis > 0];
  return inputs;
}

choice witness_sized_seed(const search_context *cx, int64_t size) {
  enum { THREADS = 64 };
  choice inputs = witness_seed(cx, 0);
  set_all(cx, &inputs, size, 0);
  shape_block(cx, &inputs, THREADS);
  return inputs;
}

static void follow_hint(const search_context *cx, choice *inputs, const smem_hint *hint) {
  input_space *space = cx->space;
  const smem_launch *launch = space->launch;
  const bool is_axis = hint->index < 3;
  if (hint->op == SMEM_OP_BLOCK_DIM && is_axis && !space->shape_is_guessed && launch)
    witness_solve(space, inputs, launch->block[hint->index], hint->value);
  if (hint->op == SMEM_OP_GRID_DIM && is_axis && !launch && hint->value)
    inputs->grid[hint->index] = (unsigned)hint->value;
  if (hint->op == SMEM_OP_BLOCK_IDX && is_axis && hint->value < LAST_BLOCK) {
    inputs->block_index[hint->index] = (uint32_t)hint->value;
    if (inputs->grid[hint->index] <= hint->value)
      inputs->grid[hint->index] = (unsigned)hint->value + 1;
  }
  if (hint->op == SMEM_OP_INPUT && launch && hint->index < launch->code.count)
    witness_solve(space, inputs, hint->index, hint->value);
  if (hint->op != SMEM_OP_PARAM || hint->index >= cx->kernel->param_count) return;
  const smem_param *param = &cx->kernel->params[hint->index];
  const smem_id variable = space->variable_of[hint->index];
  if (param->is_pointer && variable != SMEM_NONE)
    inputs->values[variable] = !hint->value                                   ? POINTER_NULL
                               : hint->value == space->sentinels[hint->index] ? POINTER_SENTINEL
                                                                              : POINTER_ALIGNED;
  else if (space->argument_of[hint->index] != SMEM_NONE)
    witness_solve(space, inputs, space->argument_of[hint->index], hint->value);
  else if (variable != SMEM_NONE && !param->is_floating)
    inputs->values[variable] = smem_signed_value(hint->value, param->bits);
}

choice witness_follow_lead(const search_context *cx, const smem_hints *lead) {
  choice inputs = witness_seed(cx, ROUND_SEED);
  inputs.pattern = DATA_ASCENDING;
  inputs.lead = lead;
  inputs.idle_warps = 0;
  for (size_t i = 0; i < lead->count; i++) follow_hint(cx, &inputs, &lead->items[i]);
  return inputs;
}

static int64_t random_constant(const search_context *cx) {
  const constant_pool *pool = &cx->space->constants;
  const int64_t threads = thread_count_of(runner_setup(cx->runner));
  if (pool->count && witness_random(cx, 4)) return pool->values[witness_random(cx, pool->count)];
  return threads > 0 && threads <= SMEM_MAX_THREADS ? threads : SMEM_WARP_SIZE;
}

static int64_t random_value(const search_context *cx, const choice *inputs, unsigned variable) {
  const int64_t current = inputs->values[variable] % (1 << 20);
  const int64_t nudge = (int64_t)witness_random(cx, 3) - 1;
  const input_variable *changed = &cx->space->variables[variable];
  if (changed->pointer)
    return (int64_t)witness_random(cx, POINTER_SENTINEL + !!cx->space->sentinels[changed->param]);
  if ((cx->space->shaping & VARIABLE_BIT(variable)) && witness_random(cx, 2))
    return SMEM_WARP_SIZE * (int64_t)(1 + witness_random(cx, 8));
  switch (witness_random(cx, 12)) {
  case 0: return nudge;
  case 1:
  case 2: return (int64_t)witness_random(cx, 9);
  case 3: return random_constant(cx);
  case 4: return random_constant(cx) + nudge;
  case 5: return random_constant(cx) * (int64_t)(2 + witness_random(cx, 3)) + nudge;
  case 6: return INT64_C(1) << witness_random(cx, 12);
  case 7: return current + (nudge ? nudge : 2);
  case 8: return nudge < 0 ? current / 2 : current * 2;
  case 9: return inputs->values[witness_random(cx, cx->space->count)] % (1 << 20) + nudge;
  case 10: return (int64_t)witness_random(cx, 80);
  default: return (int64_t)witness_random(cx, 700);
  }
}

void witness_mutate(const search_context *cx, choice *inputs) {
  const input_space *space = cx->space;
  const bool reads_data = space->reads_data || runner_goal(cx->runner).stored_values;
  const unsigned options = 2 * space->count + 2 * reads_data + space->reads_block_index;
  if (witness_random(cx, space->counts_arrivals ? 2 : 12) == 0)
    inputs->order = (warp_order)witness_random(cx, ORDER_COUNT);
  if (witness_random(cx, 4) == 0) inputs->idle_warps = ~(UINT32_C(1) << witness_random(cx, 8));
  for (uint64_t changes = 1 + witness_random(cx, 3); options && changes; changes--) {
    const unsigned pick = (unsigned)witness_random(cx, options);
    if (pick < 2 * space->count) {
      inputs->values[pick / 2] = random_value(cx, inputs, pick / 2);
    } else if (pick < 2 * space->count + 2 * reads_data) {
      inputs->pattern = (data_pattern)witness_random(cx, DATA_PATTERN_COUNT + 1);
      inputs->pattern =
          inputs->pattern == DATA_PATTERN_COUNT ? DATA_EQUAL : usable_pattern(cx, inputs->pattern);
      inputs->data_value =
          witness_random(cx, 2) ? witness_random(cx, 4) : (uint64_t)llabs(random_constant(cx));
      inputs->lead = NULL;
    } else {
      const uint64_t axis = witness_random(cx, 4) % 3, index = witness_random(cx, 6);
      inputs->block_index[axis] = index == 5 ? LAST_BLOCK : (uint32_t)index % 4;
      inputs->grid[axis] = 1 + (unsigned)witness_random(cx, 4);
    }
  }
  if (space->shape_is_guessed) witness_set_shape(cx->space, inputs, cx->sampler->shape);
}

typedef struct {
  int64_t value;
  uint64_t distance;
} nearby_value;

static int by_distance(const void *left, const void *right) {
  const nearby_value *a = left, *b = right;
  if (a->distance != b->distance) return a->distance < b->distance ? -1 : 1;
  return (a->value < b->value) - (a->value > b->value);
}

static size_t add_nearby(nearby_value *values, size_t count, int64_t current, int64_t value) {
  if (value == current || count == MAX_NEARBY) return count;
  for (size_t i = 0; i < count; i++)
    if (values[i].value == value) return count;
  // Zero and below are a last resort: they empty most kernels.
  values[count] =
      (nearby_value){value, (uint64_t)llabs(value - current) + (value <= 0 ? 1U << 24 : 0)};
  return count + 1;
}

// The nearest come first.
static size_t nearby_values(const search_context *cx, const choice *inputs, unsigned variable,
                            variable_set blamed, const constant_pool *constants,
                            nearby_value *values) {
  const int64_t current = inputs->values[variable] % (INT64_C(1) << 32);
  size_t count = 0;
  int64_t power = 1;
  while (power < current) power *= 2;
  const int64_t usual[] = {power, power / 2, 1, 2, 4, 8, 16, 32, 64, 256, 1024, 0, -1};
  for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
    count = add_nearby(values, count, current, usual[i]);
  for (unsigned v = 0; v < cx->space->count; v++)
    if (blamed & VARIABLE_BIT(v))
      count = add_nearby(values, count, current, inputs->values[v] % (INT64_C(1) << 32));
  for (unsigned i = 0; i < constants->count; i++) {
    const int64_t c = constants->values[i];
    if (c > 0) count = add_nearby(values, count, current, (current + c - 1) / c * c);
    for (int64_t nudge = -1; nudge <= 1; nudge++)
      count = add_nearby(values, count, current, c + nudge);
  }
  qsort(values, count, sizeof *values, by_distance);
  return count;
}

// A failed check of the library traps, so it is as much of an obstacle as an assertion.
static const run_result *try_without_traps(const search_context *cx, const choice *inputs,
                                           run_controls controls, obstacle *why) {
  const run_result *result = runner_try(cx->runner, inputs, controls);
  *why = runner_obstacle(cx->runner);
  if (!result || result->faults.count == 0) return result;
  const fault *first = &result->faults.items[0];
  if (first->kind != FAULT_FAILED_CHECK || witness_is_definite(cx, first)) return result;
  why->inst = first->inst;
  why->progress += first->inst;
  return NULL;
}

// Changes the inputs so that the obstacle is passed. `*result` is set if no other follows.
static bool pass_obstacle(const search_context *cx, choice *inputs, run_controls controls,
                          uint64_t give_up, obstacle *latest, const run_result **result) {
  const obstacle why = *latest;
  if (why.node != SMEM_NONE) {
    uint64_t work = 0;
    const bool reached = witness_reach_launch(cx->space, inputs, &work);
    runner_charge(cx->runner, work / NODES_PER_STEP);
    if (reached) *result = try_without_traps(cx, inputs, controls, latest);
    return reached;
  }
  constant_pool constants = {0};
  variable_set blamed = witness_blame(cx->space, &why, &constants);
  if (cx->space->shape_is_guessed) blamed &= ~(cx->space->shaping & cx->space->opaque);
  for (unsigned v = 0; v < cx->space->count; v++) {
    if (!(blamed & VARIABLE_BIT(v))) continue;
    nearby_value values[MAX_NEARBY];
    const size_t count = nearby_values(cx, inputs, v, blamed, &constants, values);
    const int64_t before = inputs->values[v];
    for (size_t i = 0; i < count && runner_steps(cx->runner) < give_up; i++) {
      inputs->values[v] = values[i].value;
      *result = try_without_traps(cx, inputs, controls, latest);
      if (*result || latest->progress > why.progress) return true;
    }
    inputs->values[v] = before;
  }
  if (why.inst == SMEM_NONE || !cx->space->reads_data || inputs->pattern == DATA_EQUAL)
    return false;
  inputs->pattern = DATA_EQUAL;
  inputs->data_value = 1;
  *result = try_without_traps(cx, inputs, controls, latest);
  return true;
}

const run_result *witness_try_nearby(const search_context *cx, choice *inputs,
                                     run_controls controls) {
  const uint64_t give_up = runner_steps(cx->runner) + REPAIR_STEPS;
  obstacle why;
  const run_result *result = try_without_traps(cx, inputs, controls, &why);
  for (int repairs = 0; !result && repairs < MAX_REPAIRS; repairs++)
    if (!pass_obstacle(cx, inputs, controls, give_up, &why, &result)) break;
  return result;
}
