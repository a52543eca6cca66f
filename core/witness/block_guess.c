#include "witness/block_guess.h"

#include "witness/host_values.h"
#include "witness/sampling.h"

#include <string.h>

static void add_shape(const search_context *cx, block_shapes *list, uint64_t x, uint64_t y,
                      uint64_t z) {
  if (x > SMEM_MAX_THREADS || y > SMEM_MAX_THREADS || z > SMEM_MAX_BLOCK_Z ||
      list->count == MAX_SHAPES)
    return;
  unsigned shape[3] = {(unsigned)x, (unsigned)y, (unsigned)z};
  for (int axis = 0; axis < 3; axis++)
    if (cx->space->fixed_block[axis]) shape[axis] = cx->space->fixed_block[axis];
  const uint64_t threads = (uint64_t)shape[0] * shape[1] * shape[2];
  const unsigned most = cx->kernel->max_threads ? cx->kernel->max_threads : SMEM_MAX_THREADS;
  const smem_condition *within = cx->search->within;
  if (threads < 2 || threads > most || (within && !smem_admits_block(within, shape))) return;
  for (unsigned i = 0; i < list->count; i++)
    if (memcmp(list->items[i], shape, sizeof shape) == 0) return;
  memcpy(list->items[list->count++], shape, sizeof shape);
}

static uint64_t extent_of(const smem_shape *array) {
  return array && array->element && array->element->bytes ? array->bytes / array->element->bytes
                                                          : 0;
}

// Arrays are often padded, or have a halo.
static uint64_t power_below(uint64_t extent) {
  return extent ? UINT64_C(1) << (63 - __builtin_clzll(extent)) : 0;
}

static void add_lines(const search_context *cx, block_shapes *list) {
  static const unsigned USUAL[] = {256, 128, 64, 512, 1024, 32};
  add_shape(cx, list, cx->kernel->max_threads, 1, 1);
  for (smem_id i = 0; i < cx->kernel->object_count && i < 4; i++) {
    const uint64_t extent = extent_of(cx->kernel->objects[i].shape);
    if (extent > SMEM_WARP_SIZE)
      add_shape(cx, list, extent % SMEM_WARP_SIZE ? power_below(extent) : extent, 1, 1);
  }
  for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL; i++) add_shape(cx, list, USUAL[i], 1, 1);
  for (smem_id i = 0; i < cx->kernel->object_count && i < 4; i++)
    add_shape(cx, list, extent_of(cx->kernel->objects[i].shape), 1, 1);
}

static void add_planes(const search_context *cx, block_shapes *list) {
  static const unsigned USUAL[][2] = {{16, 16}, {32, 8}, {32, 32}, {32, 16},
                                      {32, 4},  {16, 8}, {8, 8},   {64, 4}};
  for (smem_id i = 0; i < cx->kernel->object_count && i < 4; i++) {
    const smem_shape *rows = cx->kernel->objects[i].shape;
    while (rows && rows->element && rows->element->element && rows->element->element->element)
      rows = rows->element;
    if (!rows) continue;
    const uint64_t height = extent_of(rows), width = extent_of(rows->element);
    add_shape(cx, list, power_below(width), power_below(height), 1);
    add_shape(cx, list, width, height, 1);
    // Each thread often takes several elements of a column, or of a long row.
    if (height >= 16) add_shape(cx, list, power_below(width), power_below(height) / 4, 1);
    for (uint64_t x = 32; x >= 16 && x < width / 2; x /= 2)
      add_shape(cx, list, x, power_below(height), 1);
  }
  add_shape(cx, list, SMEM_WARP_SIZE, cx->kernel->max_threads / SMEM_WARP_SIZE, 1);
  for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL; i++)
    add_shape(cx, list, USUAL[i][0], USUAL[i][1], 1);
}

static bool reads_axis(const search_context *cx, int axis) {
  for (smem_id id = 0; id < cx->kernel->inst_count; id++)
    if (cx->kernel->insts[id].op == SMEM_OP_THREAD_IDX &&
        cx->kernel->insts[id].imm == (uint64_t)axis && runner_program(cx->runner)->needed[id])
      return true;
  return false;
}

// A kernel that reads all three indices most likely only computes a rank from them.
static void list_shapes(const search_context *cx, block_shapes *list) {
  const bool uses[3] = {true, reads_axis(cx, 1), reads_axis(cx, 2)};
  if (!uses[1] || uses[2]) add_lines(cx, list);
  if (uses[1]) add_planes(cx, list);
  if (uses[2]) {
    add_shape(cx, list, 8, 8, 8);
    add_shape(cx, list, 8, 8, 4);
    add_shape(cx, list, 4, 4, 4);
    add_shape(cx, list, 32, 4, 2);
  }
  if (list->count == 0) add_lines(cx, list);
}

// The largest block that the condition admits, growing along the axes in turn.
static void add_largest(const search_context *cx, block_shapes *list, const smem_condition *c) {
  const unsigned most = c->most_threads           ? c->most_threads
                        : cx->kernel->max_threads ? cx->kernel->max_threads
                                                  : SMEM_MAX_THREADS;
  unsigned block[3] = {c->lo[0], c->lo[1], c->lo[2]};
  if (c->whole_warps && block[0] < SMEM_WARP_SIZE) block[0] = SMEM_WARP_SIZE;
  for (bool grew = true; grew;) {
    grew = false;
    for (int axis = 0; axis < 3; axis++) {
      const unsigned extent = 2 * block[axis] < c->hi[axis] ? 2 * block[axis] : c->hi[axis];
      if (extent <= block[axis] || block[(axis + 1) % 3] * block[(axis + 2) % 3] * extent > most ||
          (axis && !reads_axis(cx, axis)))
        continue;
      block[axis] = extent;
      grew = true;
    }
  }
  add_shape(cx, list, block[0], block[1], block[2]);
}

// Where the host chooses the block in a way that is not followed, its choices are the candidates.
static void add_launched(const search_context *cx, block_shapes *list) {
  enum { TRIES = 8 };
  choice inputs = witness_seed(cx, ROUND_SEED);
  const uint64_t *values = cx->space->node_values;
  const smem_id *block = cx->space->launch->block;
  for (unsigned i = 0; i < TRIES; i++) {
    for (unsigned v = 0; v < cx->space->count; v++)
      inputs.values[v] = cx->space->variables[v].bits == 1 ? i % 2 : INT64_C(32) << 4 * (i / 2);
    witness_evaluate_launch(cx->space, &inputs);
    add_shape(cx, list, values[block[0]], values[block[1]], values[block[2]]);
  }
}

static void keep_launchable(const search_context *cx, block_shapes *list) {
  const block_shapes all = *list;
  list->count = 0;
  const choice seed = witness_seed(cx, ROUND_SEED);
  for (unsigned i = 0; i < all.count; i++) {
    choice inputs = seed;
    if (witness_set_shape(cx->space, &inputs, all.items[i]))
      memcpy(list->items[list->count++], all.items[i], sizeof all.items[i]);
  }
  if (list->count == 0 || !cx->space->shaping) add_launched(cx, list);
}

block_shapes witness_plausible_shapes(const search_context *cx) {
  block_shapes list = {0};
  list_shapes(cx, &list);
  if (cx->search->within) add_largest(cx, &list, cx->search->within);
  if (cx->space->launch) keep_launchable(cx, &list);
  return list;
}

typedef struct {
  bool possible, in_bounds, exclusive, faultless;
  uint64_t bytes_written;
} shape_fit;

static shape_fit fit_of(const search_context *cx, const unsigned shape[3]) {
  witness_prefer_shape(cx, shape);
  choice inputs = witness_seed(cx, ROUND_SEED);
  inputs.pattern = DATA_ASCENDING;
  if (!witness_set_shape(cx->space, &inputs, shape)) return (shape_fit){0};
  const run_result *run = witness_try_nearby(cx, &inputs, run_for(cx->run_limit / 8));
  if (!run) return (shape_fit){0};
  // One warp hides the races between warps, so it earns nothing by having none.
  shape_fit fit = {true, true, true,
                   !runner_goal(cx->runner).races ||
                       thread_count_of(runner_setup(cx->runner)) > SMEM_WARP_SIZE,
                   run->bytes_written};
  for (size_t i = 0; i < run->faults.count; i++) {
    const fault *found = &run->faults.items[i];
    fit.in_bounds &= found->kind != FAULT_OUTSIDE_OBJECT && found->kind != FAULT_FAILED_CHECK;
    fit.exclusive &=
        found->kind != FAULT_RACE || found->inst != found->other || !found->across_warps;
    fit.faultless = false;
  }
  return fit;
}

static bool fits_better(const shape_fit *a, const shape_fit *b) {
  if (a->possible != b->possible) return a->possible;
  if (a->in_bounds != b->in_bounds) return a->in_bounds;
  if (a->exclusive != b->exclusive) return a->exclusive;
  if (a->bytes_written * 8 > b->bytes_written * 9) return true;
  return b->bytes_written * 8 <= a->bytes_written * 9 && a->faultless && !b->faultless;
}

void witness_prefer_best_shape(const search_context *cx) {
  uint64_t static_bytes = 0;
  for (smem_id i = 0; i < cx->kernel->object_count; i++)
    static_bytes += cx->kernel->objects[i].bytes;
  shape_fit best = {0};
  unsigned chosen = 0;
  const uint64_t give_up =
      runner_steps(cx->runner) + (cx->search->thorough ? 2 : 1) * cx->run_limit;
  for (unsigned i = 0; i < cx->shapes.count && runner_steps(cx->runner) < give_up; i++) {
    shape_fit fit = fit_of(cx, cx->shapes.items[i]);
    if (fit.bytes_written > static_bytes) fit.bytes_written = static_bytes;
    if (fits_better(&fit, &best)) {
      best = fit;
      chosen = i;
    }
    if (best.faultless &&
        (!runner_goal(cx->runner).races || best.bytes_written * 9 >= static_bytes * 8))
      break;
  }
  witness_prefer_shape(cx, cx->shapes.items[chosen]);
}
