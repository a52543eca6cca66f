// If each write to an object is a store of one size and of a number up to some bound, a load of
// that size gets such a number, or one that nobody wrote: the hardware aligns both.
// proof/trusted_loads.c excludes the second.
#include "trace/stored_ranges.h"

#include "ir/evaluate.h"

enum { MAX_DEPTH = 6, MAX_BOUND = 1 << 20 };

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

// Read as unsigned.
static uint64_t greatest(const smem_inst *insts, smem_id id, unsigned depth) {
  const smem_inst *inst = &insts[id];
  const uint64_t any = smem_low_bits(UINT64_MAX, inst->bits);
  if (inst->op == SMEM_OP_CONST) return inst->imm;
  if (depth == MAX_DEPTH) return any;
  uint64_t most = 0;
  switch (inst->op) {
  case SMEM_OP_ZEXT:
  case SMEM_OP_TRUNC:
  case SMEM_OP_LSHR:
  case SMEM_OP_UDIV: return smaller(any, greatest(insts, inst->operands[0], depth + 1));
  case SMEM_OP_AND:
    return smaller(greatest(insts, inst->operands[0], depth + 1),
                   greatest(insts, inst->operands[1], depth + 1));
  case SMEM_OP_UREM: return smaller(any, greatest(insts, inst->operands[1], depth + 1) - 1);
  case SMEM_OP_SELECT:
  case SMEM_OP_PHI:
    for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count && most < any; i++) {
      const uint64_t own = i < MAX_DEPTH ? greatest(insts, inst->operands[i], depth + 1) : any;
      if (own > most) most = own;
    }
    return most;
  default: return any;
  }
}

static void add_write(const smem_kernel *kernel, const smem_inst *write, stored_range *range) {
  const bool is_store = write->op == SMEM_OP_STORE && (write->imm & (write->imm - 1)) == 0 &&
                        kernel->insts[write->operands[1]].bits == 8 * write->imm;
  const uint64_t most = is_store ? greatest(kernel->insts, write->operands[1], 0) : UINT64_MAX;
  // Below the sign bit, both readings agree.
  range->is_open |= most > MAX_BOUND || most >> (8 * write->imm - 1) ||
                    (range->bytes && range->bytes != write->imm);
  range->bytes = write->imm;
  if (most > range->most) range->most = most;
}

stored_range *find_stored_ranges(smem_arena *arena, const slice *f) {
  const smem_kernel *kernel = f->kernel;
  stored_range *all = SMEM_NEW(arena, stored_range, kernel->object_count);
  bool writes_anywhere = f->has_unmodelled;
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++) {
    if (!smem_op_writes(inst->op, 0) || !smem_may_touch_shared(f->addresses, inst, 0)) continue;
    const smem_address *to = &f->addresses->of[inst->operands[0]];
    if (to->mixed || to->root >= SMEM_LOST || kernel->insts[to->root].op != SMEM_OP_OBJECT)
      writes_anywhere = true;
    else
      add_write(kernel, inst, &all[kernel->insts[to->root].imm]);
  }
  // A small object is a flag, which other threads set. Dynamic ones are views of each other.
  for (smem_id i = 0; i < kernel->object_count; i++)
    all[i].is_open |= writes_anywhere || kernel->objects[i].dynamic || !all[i].bytes ||
                      kernel->objects[i].bytes < SMEM_WARP_SIZE * all[i].bytes;
  return all;
}
