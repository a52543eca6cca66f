// A `bool` whose byte is neither 0 nor 1 does no harm to a branch. But LLVM turns a choice between
// two numbers into arithmetic on the whole byte, as in `t + (flag << 6)`.
#include "check/defining.h"

static bool is_loose_truth(const smem_inst *inst, const bool *loose) {
  bool is_loose = inst->flags & SMEM_MAY_BE_POISON;
  for (uint32_t i = 0; i < inst->operand_count; i++) is_loose |= loose[inst->operands[i]];
  return is_loose && inst->bits == 1;
}

bool needs_defining(smem_arena *arena, const slice *sliced) {
  const smem_kernel *kernel = sliced->kernel;
  bool *loose = SMEM_NEW(arena, bool, kernel->inst_count);
  smem_id loose_blocks = 0; // one past the latest block that branches on such a value
  for (smem_id at = 0; at < kernel->block_count; at++) {
    const smem_block *block = &kernel->blocks[at];
    bool joins_loosely = block->predecessor_count > 1 && block->dominator < loose_blocks;
    for (smem_id id = block->first; id < block->end; id++) {
      const smem_inst *inst = &kernel->insts[id];
      bool is_chosen = inst->op == SMEM_OP_PHI
                           ? joins_loosely
                           : inst->op == SMEM_OP_SELECT && loose[inst->operands[0]];
      loose[id] = is_loose_truth(inst, loose) || (is_chosen && inst->bits == 1);
      bool is_widened = smem_op_is(inst->op, SMEM_KIND_RESIZE) && loose[inst->operands[0]];
      if (inst->bits > 1 && sliced->insts[id].matters &&
          (is_chosen || is_widened || inst->flags & SMEM_MAY_BE_POISON))
        return true;
    }
    if (block->exit == SMEM_EXIT_BRANCH && loose[block->condition]) loose_blocks = at + 1;
  }
  return kernel->lacks_return;
}
