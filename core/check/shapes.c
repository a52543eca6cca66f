// The sizes to try come from the kernel itself: the extents of its arrays and the steps of its
// loops. A size that it does not mention would only hide a race by leaving threads out.
#include "check/shapes.h"

#include <string.h>

enum { MAX_SIZES = 4, MAX_CANDIDATES = 20 };

typedef struct {
  unsigned count, items[MAX_SIZES];
} sizes;

// Keeps the largest, in falling order.
static void add_size(sizes *s, uint64_t size, unsigned least) {
  unsigned at = 0;
  while (at < s->count && s->items[at] > size) at++;
  if (size < least || size > SMEM_MAX_THREADS || at == MAX_SIZES ||
      (at < s->count && s->items[at] == size))
    return;
  if (s->count < MAX_SIZES) s->count++;
  memmove(s->items + at + 1, s->items + at, (s->count - 1 - at) * sizeof(unsigned));
  s->items[at] = (unsigned)size;
}

// Padding and halos make an extent a little more than the block's.
static uint64_t without_padding(uint64_t extent) {
  uint64_t unit = extent >= 32 ? 32 : extent >= 8 ? 8 : 1;
  return extent / unit * unit;
}

typedef struct {
  sizes totals, widths, heights;
  unsigned least_total;
} mentions;

static void read_shape(mentions *m, const smem_shape *shape) {
  for (uint32_t i = 0; shape && i < shape->field_count; i++) read_shape(m, shape->fields[i].shape);
  uint64_t extents[2] = {0}, total = 1;
  for (; shape && shape->element && shape->element->bytes; shape = shape->element) {
    extents[1] = extents[0];
    extents[0] = shape->bytes / shape->element->bytes;
    total *= extents[0];
  }
  add_size(&m->totals, without_padding(total), m->least_total);
  add_size(&m->totals, without_padding(extents[0]), m->least_total);
  add_size(&m->totals, without_padding(total / 2), 2 * SMEM_WARP_SIZE);
  if (!extents[1]) return;
  add_size(&m->widths, without_padding(extents[0]), 2);
  add_size(&m->heights, without_padding(extents[1]), 2);
}

static void read_constant(mentions *m, const task *task, smem_id id) {
  const smem_inst *insts = task->kernel->insts, *inst = &insts[id];
  if (!task->slice->insts[id].matters || inst->operand_count != 2) return;
  const smem_inst *a = &insts[inst->operands[0]], *b = &insts[inst->operands[1]];
  if (b->op != SMEM_OP_CONST) return;
  if (inst->op == SMEM_OP_ADD && a->op == SMEM_OP_PHI) {
    if (b->imm % SMEM_WARP_SIZE == 0) add_size(&m->totals, b->imm, m->least_total);
    add_size(&m->heights, b->imm, 2);
  }
  if (inst->op == SMEM_OP_MUL && a->op == SMEM_OP_THREAD_IDX && a->imm == 1)
    add_size(&m->widths, without_padding(b->imm), 2);
}

static mentions sizes_mentioned(const task *task) {
  // One warp would let warp barriers pass for the block barriers that are missing.
  mentions m = {.least_total = SMEM_WARP_SIZE + task->slice->has_warp_operations};
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i]) read_shape(&m, task->kernel->objects[i].shape);
  for (smem_id id = 0; id < task->kernel->inst_count; id++) read_constant(&m, task, id);
  if (task->slice->has_warp_operations) add_size(&m.widths, SMEM_WARP_SIZE, 2);
  if (task->kernel->max_threads) add_size(&m.totals, task->kernel->max_threads, 1);
  return m;
}

bool shape_is_fixed(const scenario *s) { return memcmp(s->lo, s->hi, sizeof s->lo) == 0; }

bool same_shapes(const scenario *a, const scenario *b) {
  return memcmp(a->lo, b->lo, sizeof a->lo) == 0 && memcmp(a->hi, b->hi, sizeof a->hi) == 0 &&
         a->whole_warps == b->whole_warps && a->power_of_two == b->power_of_two;
}

static scenario limited(scenario s, int axis, unsigned size, bool exactly) {
  if (size < s.hi[axis]) s.hi[axis] = size;
  if (exactly && size > s.lo[axis]) s.lo[axis] = size;
  return s;
}

scenario flattened(const task *task, const scenario *base) {
  scenario s = *base;
  for (int axis = 1; axis < 3; axis++)
    if (!task->slice->uses_axis[axis] && s.lo[axis] == 1) s.hi[axis] = 1;
  return s;
}

static void propose(const task *task, scenarios *all, const scenario *base, scenario s) {
  bool wanted = all->count < MAX_CANDIDATES && !same_shapes(&s, base) &&
                s.lo[0] * s.lo[1] * s.lo[2] <= SMEM_MAX_THREADS;
  for (int axis = 0; axis < 3; axis++) wanted &= s.lo[axis] <= s.hi[axis];
  for (size_t i = 0; i < all->count; i++) wanted &= !same_shapes(&all->items[i], &s);
  if (wanted) SMEM_PUSH(task->arena, *all, s);
}

static void propose_lines(const task *task, scenarios *all, const scenario *base, scenario line,
                          const sizes *totals) {
  propose(task, all, base, line);
  if (line.lo[0] == line.hi[0]) return;
  scenario whole = line, power = line;
  whole.whole_warps = power.power_of_two = true;
  propose(task, all, base, whole);
  propose(task, all, base, power);
  for (int exactly = 0; exactly < 2; exactly++)
    for (unsigned i = 0; i < totals->count; i++)
      propose(task, all, base, limited(line, 0, totals->items[i], exactly));
}

static void propose_planes(const task *task, scenarios *all, const scenario *base, scenario plane,
                           const mentions *m) {
  for (int exactly = 0; exactly < 2; exactly++)
    for (unsigned i = 0; i < m->widths.count; i++) {
      scenario rows = limited(plane, 0, m->widths.items[i], exactly);
      propose(task, all, base, rows);
      for (unsigned j = 0; j < m->heights.count; j++)
        if (rows.hi[0] * m->heights.items[j] >= SMEM_WARP_SIZE)
          propose(task, all, base, limited(rows, 1, m->heights.items[j], exactly));
    }
}

scenarios shape_candidates(const task *task, const scenario *base) {
  scenarios all = {0};
  mentions m = sizes_mentioned(task);
  scenario flat = flattened(task, base);
  propose(task, &all, base, flat);
  // A kernel that reads all three axes most often only computes a rank from them.
  if (flat.hi[1] == 1 || task->slice->uses_axis[2])
    propose_lines(task, &all, base, limited(limited(flat, 1, 1, false), 2, 1, false), &m.totals);
  if (flat.hi[1] > 1) propose_planes(task, &all, base, limited(flat, 2, 1, false), &m);
  return all;
}

static const char *joined(smem_arena *arena, const char *text, const char *more) {
  return text ? smem_format(arena, "%s and %s", text, more) : more;
}

static const char *describe_axis(smem_arena *arena, const scenario *s, const scenario *base,
                                 int axis) {
  unsigned lo = s->lo[axis], hi = s->hi[axis];
  char name = (char)('x' + axis);
  if (lo == hi) return smem_format(arena, "blockDim.%c == %u", name, lo);
  if (lo == base->lo[axis]) return smem_format(arena, "blockDim.%c <= %u", name, hi);
  return smem_format(arena, "blockDim.%c is from %u to %u", name, lo, hi);
}

const char *describe_shapes(smem_arena *arena, const scenario *narrow, const scenario *base) {
  if (same_shapes(narrow, base)) return NULL;
  if (shape_is_fixed(narrow))
    return smem_format(arena, "the block is (%u,%u,%u)", narrow->lo[0], narrow->lo[1],
                       narrow->lo[2]);
  const char *text = NULL;
  bool is_line = narrow->hi[1] == 1 && narrow->hi[2] == 1;
  if (is_line && base->hi[1] * base->hi[2] > 1) text = "the block is one-dimensional";
  for (int axis = 0; axis < (is_line ? 1 : 3); axis++)
    if (narrow->lo[axis] != base->lo[axis] || narrow->hi[axis] != base->hi[axis])
      text = joined(arena, text, describe_axis(arena, narrow, base, axis));
  if (narrow->whole_warps) text = joined(arena, text, "blockDim.x is a multiple of 32");
  if (narrow->power_of_two) text = joined(arena, text, "blockDim.x is a power of two");
  return text;
}

scenario any_launch(const smem_kernel *kernel) {
  scenario s = {.lo = {1, 1, 1}, .hi = {SMEM_MAX_THREADS, SMEM_MAX_THREADS, SMEM_MAX_BLOCK_Z}};
  if (!kernel->declared_block[0]) return s;
  for (int axis = 0; axis < 3; axis++) s.lo[axis] = s.hi[axis] = kernel->declared_block[axis];
  return s;
}
