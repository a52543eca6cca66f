// In a collective of a wide tile the last warp to arrive runs the user's operator alone. The first
// warp may stand for it if each would do the same there: it takes the same branches, makes the same
// accesses, and keeps nothing for later. Those accesses lie between two barriers of the whole tile,
// so they are ordered alike whichever warp makes them.
#include "import/wide_tiles.h"

enum { RANK_DEPTH = 8 };

typedef struct {
  const smem_builder *b;
  const bool *needed;
  uint64_t widest;                // tile
  const smem_lone_part **part_of; // for each block; or null
  bool *varies;                   // it may differ between the same lanes of two warps of a tile
} warp_comparison;

static smem_id end_of(const smem_builder *b, smem_id block) {
  return block + 1 < b->blocks.count ? b->blocks.items[block + 1].first : (smem_id)b->insts.count;
}

static bool is_same_value(const smem_inst *insts, smem_id x, smem_id y, unsigned depth) {
  const smem_inst *p = &insts[x], *q = &insts[y];
  if (x == y) return true;
  if (!depth || !smem_op_is(p->op, SMEM_KINDS_INTEGER) || p->op != q->op || p->bits != q->bits)
    return false;
  for (uint32_t i = 0; i < p->operand_count; i++)
    if (!is_same_value(insts, p->operands[i], q->operands[i], depth - 1)) return false;
  return true;
}

// The bits of the thread's rank that the value is made of alone; all, if it is anything else.
static uint64_t bits_of_rank(const smem_builder *b, const smem_inst *inst) {
  uint64_t by = 0;
  if (inst->operand_count != 2 || !smem_built_constant(b, inst->operands[1], &by) ||
      !is_same_value(b->insts.items, inst->operands[0], b->lone_parts->rank, RANK_DEPTH))
    return UINT64_MAX;
  const bool is_power = by && !(by & (by - 1));
  if (inst->op == SMEM_OP_AND) return by;
  if (inst->op == SMEM_OP_UREM && is_power) return by - 1;
  return inst->op == SMEM_OP_UDIV && is_power ? ~(by - 1) : UINT64_MAX;
}

static bool value_varies(const warp_comparison *c, smem_id id, bool is_alone) {
  const smem_inst *inst = &c->b->insts.items[id];
  if (inst->op == SMEM_OP_THREAD_IDX || inst->op == SMEM_OP_LOCAL) return true;
  if (!(bits_of_rank(c->b, inst) & (c->widest - SMEM_WARP_SIZE))) return false;
  const bool is_computed =
      inst->op != SMEM_OP_PHI && inst->op != SMEM_OP_UNKNOWN && !smem_op_has_effect(inst->op);
  if (!is_computed && !is_alone) return true;
  // The model lets this be anything, so it covers what any warp gets.
  if (inst->op == SMEM_OP_LOAD && smem_is_tile_scratch(c->b, inst->operands[0])) return false;
  for (uint32_t i = 0; i < inst->operand_count; i++)
    if (c->varies[inst->operands[i]]) return true;
  return inst->when != SMEM_NONE && c->varies[inst->when];
}

static void find_varying(warp_comparison *c) {
  const smem_builder *b = c->b;
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id k = 0; k < b->blocks.count; k++)
      for (smem_id id = b->blocks.items[k].first; id < end_of(b, k); id++)
        if (c->needed[id] && !c->varies[id] && value_varies(c, id, c->part_of[k]))
          changed = c->varies[id] = true;
  }
}

// The asynchronous collectives let the other warps go before the part ends.
static bool acts_alike(const warp_comparison *c, smem_id id, bool is_released) {
  const smem_inst *inst = &c->b->insts.items[id];
  switch (inst->op) {
  case SMEM_OP_LOAD:
  case SMEM_OP_STORE:
  case SMEM_OP_ATOMIC:
    return smem_is_tile_scratch(c->b, inst->operands[0]) || (!c->varies[id] && !is_released);
  case SMEM_OP_NAMED_BARRIER: return inst->imm == SMEM_WAIT_FOR_TILE && !is_released;
  case SMEM_OP_WARP_BARRIER: return !c->varies[id];
  default:
    return !smem_op_has_effect(inst->op) ||
           (smem_op_is(inst->op, SMEM_KIND_EXCHANGE) &&
            (!inst->operand_count || !c->varies[inst->operands[0]]));
  }
}

static bool carries_value(const warp_comparison *c, smem_id block) {
  for (smem_id id = c->b->blocks.items[block].first; id < end_of(c->b, block); id++) {
    const smem_inst *inst = &c->b->insts.items[id];
    for (uint32_t i = 1; c->needed[id] && inst->op == SMEM_OP_PHI && i < inst->operand_count; i++)
      if (inst->operands[i] != inst->operands[0]) return true;
  }
  return false;
}

static bool leaves_alike(const warp_comparison *c, smem_id k) {
  const smem_block *block = &c->b->blocks.items[k];
  for (int i = 0; i < 2 && block->successors[i] != SMEM_NONE; i++)
    if (c->part_of[block->successors[i]] != c->part_of[k] && carries_value(c, block->successors[i]))
      return false;
  return block->exit != SMEM_EXIT_RETURN &&
         (block->exit != SMEM_EXIT_BRANCH || !c->varies[block->condition]);
}

// A part that lies in another, or whose branch is not found, has no blocks.
static bool is_alike(const warp_comparison *c, const smem_lone_part *part) {
  bool is_released = false;
  for (smem_id k = 0; k < c->b->blocks.count; k++) {
    if (c->part_of[k] != part) continue;
    for (smem_id id = c->b->blocks.items[k].first; id < end_of(c->b, k); id++) {
      if (c->needed[id] && !acts_alike(c, id, is_released)) return false;
      is_released |= c->b->insts.items[id].op == SMEM_OP_NAMED_BARRIER;
    }
    if (!leaves_alike(c, k)) return false;
  }
  return is_released;
}

static void find_parts(warp_comparison *c) {
  const smem_block *blocks = c->b->blocks.items;
  for (smem_id k = 1; k < c->b->blocks.count; k++) {
    const smem_block *before = &blocks[blocks[k].dominator];
    c->part_of[k] = c->part_of[blocks[k].dominator];
    if (c->part_of[k] || before->successors[0] != k || blocks[k].predecessor_count != 1) continue;
    for (const smem_lone_part *part = c->b->lone_parts; part; part = part->previous)
      if (before->condition == part->is_last) c->part_of[k] = part;
  }
}

void smem_check_lone_parts(smem_builder *b, const bool *needed) {
  if (!b->lone_parts) return;
  warp_comparison c = {.b = b,
                       .needed = needed,
                       .part_of = SMEM_NEW(b->arena, const smem_lone_part *, b->blocks.count),
                       .varies = SMEM_NEW(b->arena, bool, b->insts.count)};
  b->exhausted |= !c.part_of || !c.varies;
  if (b->exhausted) return;
  for (const smem_lone_part *part = b->lone_parts; part; part = part->previous)
    if (part->threads > c.widest) c.widest = part->threads;
  find_parts(&c);
  find_varying(&c);
  for (const smem_lone_part *part = b->lone_parts; part; part = part->previous) {
    if (is_alike(&c, part)) continue;
    smem_inst *meeting = &b->insts.items[part->meeting];
    *meeting = (smem_inst){.op = SMEM_OP_UNMODELLED,
                           .when = SMEM_NONE,
                           .name = "a collective in which it matters which warp arrives last",
                           .place = meeting->place};
  }
}
