#include "witness/grid_flags.h"

enum { DEPTH = 6 };

static bool is_shared_along(const smem_inst *insts, smem_id id, unsigned axis, unsigned depth) {
  const smem_inst *inst = &insts[id];
  if (smem_op_is(inst->op, SMEM_KIND_LEAF))
    return !smem_op_has(inst->op, SMEM_NAMES_THREAD) &&
           (inst->op != SMEM_OP_BLOCK_IDX || inst->imm != axis);
  if (!depth || !smem_op_is(inst->op, SMEM_KINDS_INTEGER | SMEM_KIND_ADDRESS)) return false;
  for (uint32_t i = 0; i < inst->operand_count; i++)
    if (!is_shared_along(insts, inst->operands[i], axis, depth - 1)) return false;
  return true;
}

// `a` has passed the test above, so it is shallow and pure.
static bool same_expression(const smem_inst *insts, smem_id a, smem_id b) {
  const smem_inst *x = &insts[a], *y = &insts[b];
  if (a == b) return true;
  if (x->op != y->op || x->imm != y->imm || x->bits != y->bits ||
      x->operand_count != y->operand_count)
    return false;
  for (uint32_t i = 0; i < x->operand_count; i++)
    if (!same_expression(insts, x->operands[i], y->operands[i])) return false;
  return true;
}

static bool is_written(const program *code, smem_id address) {
  const smem_kernel *kernel = code->facts->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (code->moves_data[id] &&
        same_expression(kernel->insts, address, kernel->insts[id].operands[0]))
      return true;
  return false;
}

const bool *witness_find_grid_flags(smem_arena *arena, const program *code, unsigned axis) {
  const smem_kernel *kernel = code->facts->kernel;
  bool *flags = NULL;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (inst->op != SMEM_OP_LOAD || !code->needed[id] || (inst->flags & SMEM_POINTER) ||
        (run_reads(code->facts, id) & ~GLOBAL_MEMORY) ||
        !is_shared_along(kernel->insts, inst->operands[0], axis, DEPTH) ||
        !is_written(code, inst->operands[0]))
      continue;
    if (!flags) flags = SMEM_NEW(arena, bool, kernel->inst_count);
    flags[id] = true;
  }
  return flags;
}
