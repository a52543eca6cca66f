#include "check/points.h"

#include "base/finding.h"

#include <string.h>

static bool is_point(const smem_inst *inst) { return inst->flags & SMEM_PROPOSED; }

static smem_inst *copy_without_points(smem_arena *arena, const smem_kernel *marked) {
  smem_inst *insts = SMEM_NEW(arena, smem_inst, marked->inst_count);
  for (smem_id id = 0; id < marked->inst_count; id++) {
    insts[id] = marked->insts[id];
    if (!is_point(&insts[id])) continue;
    // A value that nothing uses.
    insts[id].op = SMEM_OP_ZEXT;
    insts[id].bits = 64;
    insts[id].flags = 0;
  }
  return insts;
}

const smem_kernel *with_barriers(smem_arena *arena, const smem_kernel *marked, const points *all,
                                 const uint8_t *chosen) {
  smem_inst *insts = copy_without_points(arena, marked);
  for (size_t i = 0; i < all->count; i++)
    for (size_t j = 0; chosen[i] && j < all->items[i].copies.count; j++) {
      smem_inst *inst = &insts[all->items[i].copies.items[j]];
      inst->op = chosen[i] == WARP_BARRIER ? SMEM_OP_WARP_BARRIER : SMEM_OP_BARRIER;
      inst->operand_count = chosen[i] == WARP_BARRIER;
      inst->bits = 0;
      inst->flags = SMEM_PROPOSED;
    }
  smem_kernel *kernel = SMEM_NEW(arena, smem_kernel, 1);
  *kernel = *marked;
  kernel->insts = insts;
  return kernel;
}

const smem_kernel *without_points(smem_arena *arena, const smem_kernel *kernel) {
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (is_point(&kernel->insts[id])) return with_barriers(arena, kernel, &(points){0}, NULL);
  return kernel;
}

static bool bears_on_races(const smem_addresses *addresses, smem_id id) {
  const smem_inst *inst = &addresses->kernel->insts[id];
  bool bears = smem_op_orders(inst->op) != SMEM_ORDERS_NOTHING || inst->op == SMEM_OP_UNMODELLED;
  for (unsigned i = 0; i < smem_op_addresses(inst->op); i++)
    bears |= smem_may_touch_shared(addresses, inst, i);
  return bears;
}

typedef struct {
  point at;
  uint64_t stretches; // a digest of those that its copies are in
} located;

typedef SMEM_LIST(located) located_points;

static void add_copy(smem_arena *arena, located_points *all, const smem_kernel *kernel,
                     const smem_block *block, smem_id id, uint64_t stretch) {
  const smem_place *place = kernel->insts[id].place;
  size_t known = all->count;
  while (known && !smem_same_place(all->items[known - 1].at.place, place)) known--;
  if (!known) SMEM_PUSH(arena, *all, (located){.at.place = place});
  located *own = &all->items[(known ? known : all->count) - 1];
  SMEM_PUSH(arena, own->at.copies, id);
  own->stretches = own->stretches * 0x9e3779b97f4a7c15 + stretch + 1;
  unsigned loops = 0, calls = 0;
  for (smem_id loop = block->loop; loop != SMEM_NONE; loop = kernel->loops[loop].parent) loops++;
  for (; place->caller; place = place->caller) calls++;
  if (loops > own->at.loop_depth) own->at.loop_depth = loops;
  if (calls > own->at.call_depth) own->at.call_depth = calls;
}

points find_points(smem_arena *arena, const smem_kernel *marked, const smem_addresses *addresses) {
  located_points all = {0};
  uint64_t stretch = 0;
  for (const smem_block *b = marked->blocks; b < marked->blocks + marked->block_count; b++) {
    stretch++;
    for (smem_id id = b->first; id < b->end; id++)
      if (is_point(&marked->insts[id]))
        add_copy(arena, &all, marked, b, id, stretch);
      else
        stretch += bears_on_races(addresses, id);
  }
  points cheapest = {0};
  for (size_t i = 0; i < all.count; i++) {
    bool has_better = false;
    for (size_t j = 0; j < all.count && !has_better; j++) {
      const unsigned own = all.items[i].at.call_depth, other = all.items[j].at.call_depth;
      has_better = all.items[j].stretches == all.items[i].stretches &&
                   (other < own || (other == own && j < i));
    }
    if (!has_better) SMEM_PUSH(arena, cheapest, all.items[i].at);
  }
  return cheapest;
}
