// Chooses inputs: a few seeds that expose most faults, the solver's leads, random changes near
// the kernel's own constants, and repairs where a launch or an assertion rejects a choice.
#include "ir/evaluate.h"
#include "witness/hunt.h"

#include <stdlib.h>

enum { MAX_NEARBY = 4 * MAX_CONSTANTS + 32, MAX_REPAIRS = 12, REPAIR_STEPS = 40000 };

uint64_t witness_random(hunt *h, uint64_t bound) { return mix_bits(h->random++) % bound; }

static int64_t largest_extent(const hunt *h) {
  uint64_t largest = 0;
  for (smem_id i = 0; i < h->kernel->object_count; i++) {
    const smem_shape *shape = h->kernel->objects[i].shape;
    const uint64_t element =
        shape && shape->element && shape->element->bytes ? shape->element->bytes : 4;
    if (h->kernel->objects[i].bytes / element > largest)
      largest = h->kernel->objects[i].bytes / element;
  }
  return (int64_t)largest;
}

// Gives the extents that the host is free to choose about that many threads in all.
static void shape_block(hunt *h, choice *inputs, unsigned threads) {
  input_space *space = &h->space;
  witness_set_shape(space, inputs, space->fixed_block);
  if (space->shape_is_guessed) {
    witness_set_shape(space, inputs, h->shape);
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

static unsigned usual_threads(hunt *h, choice *inputs, unsigned threads) {
  run_setup setup;
  obstacle why;
  shape_block(h, inputs, threads);
  witness_realise(&h->space, inputs, &setup, &why);
  const uint64_t count = setup.block[0].bits * setup.block[1].bits * setup.block[2].bits;
  return count && count <= SMEM_MAX_THREADS ? (unsigned)count : threads;
}

static void set_all(const hunt *h, choice *inputs, int64_t value, int64_t step) {
  for (unsigned v = 0; v < h->space.count; v++) {
    const input_variable *variable = &h->space.variables[v];
    inputs->values[v] = variable->floating ? 1 + v % 2 : value + step * v;
    if (variable->bits == 1) inputs->values[v] = value > 32;
    if (variable->pointer) inputs->values[v] = 1 + (step > 0);
  }
}

static data_pattern usable_pattern(const hunt *h, data_pattern pattern) {
  return pattern < DATA_SIGNED || h->goal.races ? pattern : DATA_BYTES;
}

choice witness_seed(hunt *h, unsigned number) {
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
                   .pattern = usable_pattern(h, SEEDS[number].pattern),
                   .data_value = number + 1 < SEED_COUNT ? 1 : 2, // a count that is plural
                   .order = h->space.counts_arrivals ? number % ORDER_COUNT : ORDER_FORWARD,
                   .idle_warps = ~UINT32_C(1)};
  set_all(h, &inputs, 64, 0);
  int64_t size =
      SEEDS[number].per_thread * (int64_t)usual_threads(h, &inputs, SEEDS[number].threads) +
      SEEDS[number].extra;
  if (size == 0) size = (largest_extent(h) > 64 ? largest_extent(h) : 64) + 3;
  if (inputs.pattern == DATA_STRIDED) inputs.data_value = (uint64_t)size;
  set_all(h, &inputs, size,
          size > 2 * MAX_VARIABLES || SEEDS[number].step > 0 || h->space.count < 16
              ? SEEDS[number].step
              : 0);
  shape_block(h, &inputs, SEEDS[number].threads);
  for (int axis = 0; axis < 3 && h->space.launch; axis++)
    inputs.block_index[axis] = SEEDS[number].block_index[axis > 0];
  return inputs;
}

static void follow_hint(hunt *h, choice *inputs, const smem_hint *hint) {
  input_space *space = &h->space;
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
  if (hint->op != SMEM_OP_PARAM || hint->index >= h->kernel->param_count) return;
  const smem_param *param = &h->kernel->params[hint->index];
  if (space->argument_of[hint->index] != SMEM_NONE)
    witness_solve(space, inputs, space->argument_of[hint->index], hint->value);
  else if (space->variable_of[hint->index] != SMEM_NONE && !param->is_floating)
    inputs->values[space->variable_of[hint->index]] = smem_signed_value(hint->value, param->bits);
}

choice witness_follow_lead(hunt *h, const smem_hints *lead) {
  choice inputs = witness_seed(h, 3);
  inputs.pattern = DATA_ASCENDING;
  inputs.lead = lead;
  inputs.idle_warps = 0;
  for (size_t i = 0; i < lead->count; i++) follow_hint(h, &inputs, &lead->items[i]);
  return inputs;
}

static int64_t random_constant(hunt *h) {
  const constant_pool *pool = &h->space.constants;
  const int64_t threads = thread_count_of(&h->setup);
  if (pool->count && witness_random(h, 4)) return pool->values[witness_random(h, pool->count)];
  return threads > 0 && threads <= SMEM_MAX_THREADS ? threads : SMEM_WARP_SIZE;
}

static int64_t random_value(hunt *h, const choice *inputs, unsigned variable) {
  const int64_t current = inputs->values[variable] % (1 << 20);
  const int64_t nudge = (int64_t)witness_random(h, 3) - 1;
  if (h->space.variables[variable].pointer) return (int64_t)witness_random(h, 3);
  if ((h->space.shaping & VARIABLE_BIT(variable)) && witness_random(h, 2))
    return SMEM_WARP_SIZE * (int64_t)(1 + witness_random(h, 8));
  switch (witness_random(h, 12)) {
  case 0: return nudge;
  case 1:
  case 2: return (int64_t)witness_random(h, 9);
  case 3: return random_constant(h);
  case 4: return random_constant(h) + nudge;
  case 5: return random_constant(h) * (int64_t)(2 + witness_random(h, 3)) + nudge;
  case 6: return INT64_C(1) << witness_random(h, 12);
  case 7: return current + (nudge ? nudge : 2);
  case 8: return nudge < 0 ? current / 2 : current * 2;
  case 9: return inputs->values[witness_random(h, h->space.count)] % (1 << 20) + nudge;
  case 10: return (int64_t)witness_random(h, 80);
  default: return (int64_t)witness_random(h, 700);
  }
}

void witness_mutate(hunt *h, choice *inputs) {
  const input_space *space = &h->space;
  const bool reads_data = space->reads_data || h->goal.stored_values;
  const unsigned options = 2 * space->count + 2 * reads_data + space->reads_block_index;
  if (witness_random(h, space->counts_arrivals ? 2 : 12) == 0)
    inputs->order = (warp_order)witness_random(h, ORDER_COUNT);
  if (witness_random(h, 4) == 0) inputs->idle_warps = ~(UINT32_C(1) << witness_random(h, 8));
  for (uint64_t changes = 1 + witness_random(h, 3); options && changes; changes--) {
    const unsigned pick = (unsigned)witness_random(h, options);
    if (pick < 2 * space->count) {
      inputs->values[pick / 2] = random_value(h, inputs, pick / 2);
    } else if (pick < 2 * space->count + 2 * reads_data) {
      inputs->pattern = (data_pattern)witness_random(h, DATA_PATTERN_COUNT + 1);
      inputs->pattern =
          inputs->pattern == DATA_PATTERN_COUNT ? DATA_EQUAL : usable_pattern(h, inputs->pattern);
      inputs->data_value =
          witness_random(h, 2) ? witness_random(h, 4) : (uint64_t)llabs(random_constant(h));
      inputs->lead = NULL;
    } else {
      const uint64_t axis = witness_random(h, 4) % 3, index = witness_random(h, 6);
      inputs->block_index[axis] = index == 5 ? LAST_BLOCK : (uint32_t)index % 4;
      inputs->grid[axis] = 1 + (unsigned)witness_random(h, 4);
    }
  }
  if (space->shape_is_guessed) witness_set_shape(&h->space, inputs, h->shape);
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
static size_t nearby_values(const hunt *h, const choice *inputs, unsigned variable,
                            variable_set blamed, const constant_pool *constants,
                            nearby_value *values) {
  const int64_t current = inputs->values[variable] % (INT64_C(1) << 32);
  size_t count = 0;
  int64_t power = 1;
  while (power < current) power *= 2;
  const int64_t usual[] = {power, power / 2, 1, 2, 4, 8, 16, 32, 64, 256, 1024, 0, -1};
  for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
    count = add_nearby(values, count, current, usual[i]);
  for (unsigned v = 0; v < h->space.count; v++)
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
static const run_result *try_without_traps(hunt *h, const choice *inputs, uint64_t step_limit) {
  const run_result *result = witness_try(h, inputs, step_limit);
  if (!result || result->faults.count == 0) return result;
  const fault *first = &result->faults.items[0];
  if (first->kind != FAULT_FAILED_CHECK || witness_is_definite(h, first)) return result;
  h->why.inst = first->inst;
  h->why.progress += first->inst;
  return NULL;
}

// Changes one variable so that the obstacle is passed. `*result` is set if no other follows.
static bool pass_obstacle(hunt *h, choice *inputs, uint64_t step_limit, uint64_t give_up,
                          const run_result **result) {
  const obstacle why = h->why;
  constant_pool constants = {0};
  variable_set blamed = witness_blame(&h->space, &why, &constants);
  if (h->space.shape_is_guessed) blamed &= ~(h->space.shaping & h->space.opaque);
  for (unsigned v = 0; v < h->space.count; v++) {
    if (!(blamed & VARIABLE_BIT(v))) continue;
    nearby_value values[MAX_NEARBY];
    const size_t count = nearby_values(h, inputs, v, blamed, &constants, values);
    const int64_t before = inputs->values[v];
    for (size_t i = 0; i < count && h->steps < give_up; i++) {
      inputs->values[v] = values[i].value;
      *result = try_without_traps(h, inputs, step_limit);
      if (*result || h->why.progress > why.progress) return true;
    }
    inputs->values[v] = before;
  }
  if (why.inst == SMEM_NONE || !h->space.reads_data || inputs->pattern == DATA_EQUAL) return false;
  inputs->pattern = DATA_EQUAL;
  inputs->data_value = 1;
  *result = try_without_traps(h, inputs, step_limit);
  return true;
}

const run_result *witness_try_nearby(hunt *h, choice *inputs, uint64_t step_limit) {
  const uint64_t give_up = h->steps + REPAIR_STEPS;
  const run_result *result = try_without_traps(h, inputs, step_limit);
  for (int repairs = 0; !result && repairs < MAX_REPAIRS; repairs++)
    if (!pass_obstacle(h, inputs, step_limit, give_up, &result)) break;
  return result;
}
