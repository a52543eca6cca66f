// The sizes to try come first from the kernel itself: the extents of its arrays and the steps of
// its loops. The usual powers of two follow.
#include "check/shapes.h"

#include <string.h>

enum { MAX_SIZES = 4, LEAST_SIDE = 4 };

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
  if (inst->op == SMEM_OP_MUL && a->op == SMEM_OP_THREAD_IDX && a->imm == 0)
    add_size(&m->heights, without_padding(b->imm), LEAST_SIDE);
}

// With one warp, warp barriers would pass for the block barriers that are missing, and there would
// be no second warp to hand a result to.
static bool is_for_several_warps(const task *task) {
  const smem_inst *insts = task->kernel->insts;
  for (const smem_inst *inst = insts; inst < insts + task->kernel->inst_count; inst++) {
    const bool shifts = inst->op == SMEM_OP_LSHR || inst->op == SMEM_OP_ASHR;
    if ((shifts || inst->op == SMEM_OP_UDIV || inst->op == SMEM_OP_SDIV) &&
        insts[inst->operands[0]].op == SMEM_OP_THREAD_IDX &&
        insts[inst->operands[1]].op == SMEM_OP_CONST &&
        insts[inst->operands[1]].imm == (shifts ? 5 : SMEM_WARP_SIZE))
      return true;
  }
  return task->slice->has_warp_operations;
}

static mentions sizes_mentioned(const task *task) {
  mentions m = {.least_total = SMEM_WARP_SIZE + is_for_several_warps(task)};
  for (smem_id i = 0; i < task->kernel->object_count; i++)
    if (task->checked[i]) read_shape(&m, task->kernel->objects[i].shape);
  for (smem_id id = 0; id < task->kernel->inst_count; id++) read_constant(&m, task, id);
  if (task->slice->has_warp_operations) add_size(&m.widths, SMEM_WARP_SIZE, 2);
  if (task->kernel->max_threads) add_size(&m.totals, task->kernel->max_threads, 1);
  return m;
}

bool shape_is_fixed(const smem_condition *s) { return memcmp(s->lo, s->hi, sizeof s->lo) == 0; }

smem_condition with_block(smem_condition c, const unsigned block[3]) {
  for (int axis = 0; axis < 3; axis++) c.lo[axis] = c.hi[axis] = block[axis];
  return c;
}

static smem_condition limited(smem_condition s, int axis, unsigned size, bool exactly) {
  if (size < s.hi[axis]) s.hi[axis] = size;
  if (exactly && size > s.lo[axis]) s.lo[axis] = size;
  return s;
}

smem_condition flattened(const task *task, const smem_condition *base) {
  smem_condition s = *base;
  for (int axis = 1; axis < 3; axis++)
    if (!task->slice->uses_axis[axis] && s.lo[axis] == 1) s.hi[axis] = 1;
  return s;
}

typedef struct {
  const task *task;
  const smem_condition *base;
  mentions mentioned;
  conditions all;
} proposer;

static void propose(proposer *p, smem_condition c) {
  const unsigned bound = p->task->kernel->max_threads;
  bool wanted = !smem_condition_covers(&c, p->base) &&
                c.lo[0] * c.lo[1] * c.lo[2] <= (bound ? bound : SMEM_MAX_THREADS);
  for (int axis = 0; axis < 3; axis++) wanted &= c.lo[axis] <= c.hi[axis];
  for (size_t i = 0; i < p->all.count; i++) wanted &= !smem_same_condition(&p->all.items[i], &c);
  if (wanted) SMEM_PUSH(p->task->arena, p->all, c);
}

// One that leaves too few threads would only hide a race.
static void propose_if_large(proposer *p, smem_condition c) {
  if (c.hi[0] * c.hi[1] * c.hi[2] >= p->mentioned.least_total) propose(p, c);
}

static void propose_kinds_of_width(proposer *p, smem_condition c) {
  if (c.lo[0] == c.hi[0]) return;
  smem_condition whole = c, power = c, both = c;
  whole.whole_warps = power.power_of_two = both.whole_warps = both.power_of_two = true;
  propose(p, whole);
  propose(p, power);
  propose(p, both);
}

static void propose_lines(proposer *p, smem_condition line) {
  const sizes *totals = &p->mentioned.totals;
  propose(p, line);
  propose_kinds_of_width(p, line);
  for (int exactly = 0; exactly < 2; exactly++)
    for (unsigned i = 0; i < totals->count; i++)
      propose(p, limited(line, 0, totals->items[i], exactly));
  for (unsigned i = 0; i < totals->count; i++)
    propose_kinds_of_width(p, limited(line, 0, totals->items[i], false));
}

static void propose_planes(proposer *p, smem_condition plane) {
  const mentions *m = &p->mentioned;
  for (int exactly = 0; exactly < 2; exactly++)
    for (unsigned i = 0; i < m->widths.count; i++) {
      const smem_condition rows = limited(plane, 0, m->widths.items[i], exactly);
      propose_if_large(p, rows);
      for (unsigned j = 0; j < m->heights.count; j++)
        propose_if_large(p, limited(rows, 1, m->heights.items[j], exactly));
    }
  for (unsigned j = 0; j < m->heights.count; j++)
    if (m->heights.items[j] >= LEAST_SIDE)
      propose(p, limited(plane, 1, m->heights.items[j], false));
  propose_kinds_of_width(p, plane);
  smem_condition square = plane;
  square.square = true;
  propose(p, square);
  for (unsigned i = 0; i < m->totals.count; i++) {
    plane.most_threads = m->totals.items[i];
    propose(p, plane);
  }
}

// A width alone, a height alone, a square, and a cube.
static void propose_usual_sides(proposer *p, smem_condition flat) {
  const smem_condition plane = limited(flat, 2, 1, false);
  for (int exactly = 0; exactly < 2; exactly++)
    for (unsigned side = SMEM_WARP_SIZE; side >= LEAST_SIDE; side /= 2) {
      const smem_condition square = limited(limited(flat, 0, side, exactly), 1, side, exactly);
      if (side > LEAST_SIDE) propose_if_large(p, limited(plane, 0, side, exactly));
      if (side > LEAST_SIDE) propose_if_large(p, limited(plane, 1, side, exactly));
      propose_if_large(p, limited(square, 2, 1, false));
      if (flat.hi[2] > 1) propose_if_large(p, limited(square, 2, side, exactly));
    }
}

// An array of three dimensions suggests a box.
static void propose_boxes(proposer *p, smem_condition flat) {
  for (smem_id i = 0; i < p->task->kernel->object_count; i++) {
    unsigned extents[3] = {0};
    for (const smem_shape *shape = p->task->kernel->objects[i].shape;
         shape && shape->element && shape->element->bytes; shape = shape->element) {
      memmove(extents + 1, extents, 2 * sizeof *extents);
      extents[0] = 1U << (63 - __builtin_clzll(shape->bytes / shape->element->bytes | 1)) % 16;
    }
    for (int exactly = 0; exactly < 2 && extents[2]; exactly++) {
      smem_condition box = flat;
      for (int axis = 0; axis < 3; axis++) box = limited(box, axis, extents[axis], exactly);
      propose_if_large(p, box);
    }
  }
}

conditions shape_candidates(const task *task, const smem_condition *base) {
  proposer p = {task, base, sizes_mentioned(task), {0}};
  const smem_condition flat = flattened(task, base), plane = limited(flat, 2, 1, false);
  const smem_condition line = limited(plane, 1, 1, false);
  propose(&p, flat);
  // A kernel that reads all three axes most often only computes a rank from them.
  if (flat.hi[2] > 1) propose_boxes(&p, flat);
  if (flat.hi[1] == 1 || task->slice->uses_axis[2]) propose_lines(&p, line);
  if (flat.hi[1] > 1) propose_planes(&p, plane);
  if (flat.hi[1] > 1) propose_usual_sides(&p, flat);
  // Extern arrays mention no size, and a solver may manage one width but not all at once.
  for (int exactly = 0; exactly < 2 && flat.hi[1] == 1; exactly++)
    for (unsigned width = SMEM_MAX_THREADS; width > SMEM_WARP_SIZE; width /= 2)
      propose(&p, limited(line, 0, width, exactly));
  return p.all;
}

smem_condition any_launch(const smem_kernel *kernel) {
  smem_condition s = {.lo = {1, 1, 1},
                      .hi = {SMEM_MAX_THREADS, SMEM_MAX_THREADS, SMEM_MAX_BLOCK_Z}};
  if (!kernel->declared_block[0]) return s;
  for (int axis = 0; axis < 3; axis++) s.lo[axis] = s.hi[axis] = kernel->declared_block[axis];
  return s;
}
