// A kernel that only follows a pointer does the same wherever its buffer lies, given the low bits.
// One that compares it with -1, or keeps a tag in its high bits, does not.
#include "trace/pointer_arguments.h"

enum { ALIGNMENT_BITS = 32 };

static bool is_constant_up_to(const smem_inst *inst, uint64_t most) {
  return inst->op == SMEM_OP_CONST && inst->imm <= most;
}

static bool passes_on(const smem_inst *user, uint32_t operand) {
  return smem_op_is(user->op, SMEM_KIND_MERGE) || user->op == SMEM_OP_OWNED ||
         (operand == 0 && (user->op == SMEM_OP_OFFSET || user->op == SMEM_OP_TO_POINTER ||
                           user->op == SMEM_OP_CLAIM));
}

static bool only_follows(const slice *sliced, const smem_inst *user, uint32_t operand) {
  const smem_address *of = sliced->addresses->of;
  if (operand < smem_op_addresses(user->op) || user->op == SMEM_OP_IS_SHARED) return true;
  if (user->op == SMEM_OP_TRUNC) return user->bits <= ALIGNMENT_BITS;
  if (!smem_op_is(user->op, SMEM_KINDS_BINARY)) return false;
  smem_id own = user->operands[operand], other = user->operands[1 - operand];
  const smem_inst *second = &sliced->kernel->insts[other];
  bool is_relative = smem_op_is(user->op, SMEM_KIND_COMPARISON) || user->op == SMEM_OP_SUB;
  if (is_relative && of[own].root < SMEM_LOST && of[own].root == of[other].root &&
      second->flags & SMEM_POINTER)
    return true;
  if (user->op == SMEM_OP_EQ || user->op == SMEM_OP_NE) return is_constant_up_to(second, 0);
  return (user->op == SMEM_OP_AND || user->op == SMEM_OP_UREM) &&
         is_constant_up_to(second, UINT64_C(1) << ALIGNMENT_BITS);
}

bool *find_inspected_pointers(smem_arena *arena, const slice *sliced) {
  const smem_kernel *kernel = sliced->kernel;
  bool *inspected = SMEM_NEW(arena, bool, kernel->inst_count);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = kernel->inst_count; id-- > 0;) {
      const smem_inst *user = &kernel->insts[id];
      if (!sliced->insts[id].matters && !smem_op_has_effect(user->op)) continue;
      for (uint32_t i = 0; i < user->operand_count; i++) {
        smem_id used = user->operands[i];
        if (inspected[used] || !sliced->insts[used].matters) continue;
        inspected[used] = passes_on(user, i) ? inspected[id] : !only_follows(sliced, user, i);
        changed |= inspected[used];
      }
    }
  }
  bool *params = SMEM_NEW(arena, bool, kernel->param_count);
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (kernel->insts[id].op == SMEM_OP_PARAM) params[kernel->insts[id].imm] |= inspected[id];
  return params;
}
