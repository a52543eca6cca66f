// Where no launch says which block shape a kernel is for, guesses the one its author meant: of the
// usual shapes and those that its arrays suggest, the one that fills them and does least harm.
#include "witness/hunt.h"

#include <string.h>

static void add_shape(hunt *h, uint64_t x, uint64_t y, uint64_t z) {
  if (x > SMEM_MAX_THREADS || y > SMEM_MAX_THREADS || h->shape_count == MAX_SHAPES) return;
  unsigned shape[3] = {(unsigned)x, (unsigned)y, (unsigned)z};
  for (int axis = 0; axis < 3; axis++)
    if (h->space.fixed_block[axis]) shape[axis] = h->space.fixed_block[axis];
  const uint64_t threads = (uint64_t)shape[0] * shape[1] * shape[2];
  const unsigned most = h->kernel->max_threads ? h->kernel->max_threads : SMEM_MAX_THREADS;
  if (threads < 2 || threads > most) return;
  for (unsigned i = 0; i < h->shape_count; i++)
    if (memcmp(h->shapes[i], shape, sizeof shape) == 0) return;
  memcpy(h->shapes[h->shape_count++], shape, sizeof shape);
}

static uint64_t extent_of(const smem_shape *array) {
  return array && array->element && array->element->bytes ? array->bytes / array->element->bytes
                                                          : 0;
}

// Arrays are often padded, or have a halo.
static uint64_t power_below(uint64_t extent) {
  return extent ? UINT64_C(1) << (63 - __builtin_clzll(extent)) : 0;
}

static void add_lines(hunt *h) {
  static const unsigned USUAL[] = {256, 128, 64, 512, 1024, 32};
  add_shape(h, h->kernel->max_threads, 1, 1);
  for (smem_id i = 0; i < h->kernel->object_count && i < 4; i++) {
    const uint64_t extent = extent_of(h->kernel->objects[i].shape);
    if (extent > SMEM_WARP_SIZE)
      add_shape(h, extent % SMEM_WARP_SIZE ? power_below(extent) : extent, 1, 1);
  }
  for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL; i++) add_shape(h, USUAL[i], 1, 1);
  for (smem_id i = 0; i < h->kernel->object_count && i < 4; i++)
    add_shape(h, extent_of(h->kernel->objects[i].shape), 1, 1);
}

static void add_planes(hunt *h) {
  static const unsigned USUAL[][2] = {{16, 16}, {32, 8}, {32, 32}, {32, 16},
                                      {32, 4},  {16, 8}, {8, 8},   {64, 4}};
  for (smem_id i = 0; i < h->kernel->object_count && i < 4; i++) {
    const smem_shape *rows = h->kernel->objects[i].shape;
    while (rows && rows->element && rows->element->element && rows->element->element->element)
      rows = rows->element;
    if (!rows) continue;
    const uint64_t height = extent_of(rows), width = extent_of(rows->element);
    add_shape(h, power_below(width), power_below(height), 1);
    add_shape(h, width, height, 1);
    // Each thread often takes several elements of a long row.
    for (uint64_t x = 32; x >= 16 && x < width / 2; x /= 2) add_shape(h, x, power_below(height), 1);
  }
  for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL; i++)
    add_shape(h, USUAL[i][0], USUAL[i][1], 1);
}

// A kernel that reads all three indices most likely only computes a rank from them.
static void list_shapes(hunt *h) {
  bool uses[3] = {false};
  for (smem_id id = 0; id < h->kernel->inst_count; id++)
    if (h->kernel->insts[id].op == SMEM_OP_THREAD_IDX && h->code->needed[id])
      uses[h->kernel->insts[id].imm] = true;
  if (!uses[1] || uses[2]) add_lines(h);
  if (uses[1]) add_planes(h);
  if (uses[2]) {
    add_shape(h, 8, 8, 8);
    add_shape(h, 8, 8, 4);
    add_shape(h, 4, 4, 4);
    add_shape(h, 32, 4, 2);
  }
  if (h->shape_count == 0) add_lines(h);
}

typedef struct {
  bool possible, in_bounds, exclusive, faultless;
  uint64_t bytes_written;
} shape_fit;

static shape_fit fit_of(hunt *h) {
  choice inputs = witness_seed(h, 3);
  inputs.pattern = DATA_ASCENDING;
  if (!witness_set_shape(&h->space, &inputs, h->shape)) return (shape_fit){0};
  const run_result *run = witness_try_nearby(h, &inputs, h->run_limit / 8);
  if (!run) return (shape_fit){0};
  // One warp hides the races between warps, so it earns nothing by having none.
  shape_fit fit = {true, true, true, !h->goal.races || thread_count_of(&h->setup) > SMEM_WARP_SIZE,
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

void witness_choose_shape(hunt *h) {
  if (!h->space.shape_is_guessed) return;
  list_shapes(h);
  uint64_t static_bytes = 0;
  for (smem_id i = 0; i < h->kernel->object_count; i++) static_bytes += h->kernel->objects[i].bytes;
  shape_fit best = {0};
  unsigned chosen = 0;
  const uint64_t give_up = h->steps + (h->search->thorough ? 2 : 1) * h->run_limit;
  for (unsigned i = 0; i < h->shape_count && h->steps < give_up; i++) {
    memcpy(h->shape, h->shapes[i], sizeof h->shape);
    shape_fit fit = fit_of(h);
    if (fit.bytes_written > static_bytes) fit.bytes_written = static_bytes;
    if (fits_better(&fit, &best)) {
      best = fit;
      chosen = i;
    }
    if (best.faultless && (!h->goal.races || best.bytes_written * 9 >= static_bytes * 8)) break;
  }
  memcpy(h->shape, h->shapes[chosen], sizeof h->shape);
}
