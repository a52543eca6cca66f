// A commit closes a group around every earlier copy of the thread, and a wait that leaves no group
// completes them all. So an instruction is drained if each path to it has a commit and then such a
// wait after its last copy. That holds however irregular the loops are.
#include "trace/drains.h"

// In rising order: where paths meet, the greatest state holds.
typedef enum { DRAINED, COMMITTED, UNCOMMITTED } copy_state;

static copy_state state_after(const smem_inst *inst, copy_state before) {
  if (inst->op == SMEM_OP_ASYNC_COPY) return UNCOMMITTED;
  if (inst->when != SMEM_NONE) return before;
  if (inst->op == SMEM_OP_ASYNC_COMMIT && before == UNCOMMITTED) return COMMITTED;
  return inst->op == SMEM_OP_ASYNC_WAIT && inst->imm == 0 && before == COMMITTED ? DRAINED : before;
}

void find_drained(smem_arena *arena, slice *f) {
  const smem_kernel *kernel = f->kernel;
  copy_state *at_start = SMEM_NEW(arena, copy_state, kernel->block_count);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->block_count; id++) {
      const smem_block *block = &kernel->blocks[id];
      copy_state state = at_start[id];
      for (smem_id inst = block->first; inst < block->end; inst++) {
        f->insts[inst].is_drained = state == DRAINED;
        state = state_after(&kernel->insts[inst], state);
      }
      for (unsigned i = 0; i < successor_count(block); i++) {
        if (at_start[block->successors[i]] >= state) continue;
        at_start[block->successors[i]] = state;
        changed |= block->successors[i] <= id;
      }
    }
  }
}
