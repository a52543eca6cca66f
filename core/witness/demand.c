// Finds the bits of each value that anything depends on. Bit-fields are set one by one in a word
// that starts undefined, and that word must not make a guess of them all.
#include "kernel/evaluate.h"
#include "witness/flow.h"

// The bits of an operand that decide the `wanted` bits of the result.
static uint64_t demand_on(const smem_inst *insts, const smem_inst *inst, uint32_t operand,
                          uint64_t wanted) {
  const smem_inst *other = inst->operand_count == 2 ? &insts[inst->operands[1 - operand]] : NULL;
  const bool constant = other && other->op == SMEM_OP_CONST;
  const bool shifts = constant && operand == 0 && other->imm < inst->bits;
  switch (inst->op) {
  case SMEM_OP_AND: return constant ? wanted & other->imm : wanted;
  case SMEM_OP_OR: return constant ? wanted & ~other->imm : wanted;
  case SMEM_OP_XOR:
  case SMEM_OP_ZEXT:
  case SMEM_OP_TRUNC:
  case SMEM_OP_PHI: return wanted;
  case SMEM_OP_SHL:
    if (shifts) return wanted >> other->imm;
    break;
  case SMEM_OP_LSHR:
    if (shifts) return wanted << other->imm;
    break;
  case SMEM_OP_SELECT:
    if (operand) return wanted;
    break;
  default: break;
  }
  const bool has_effect = inst->op > SMEM_OP_PHI || inst->op == SMEM_OP_UNKNOWN;
  return wanted || has_effect ? UINT64_MAX : 0;
}

const uint64_t *witness_demanded_bits(smem_arena *arena, const smem_kernel *kernel) {
  uint64_t *demanded = SMEM_NEW(arena, uint64_t, kernel->inst_count);
  for (smem_id b = 0; b < kernel->block_count; b++)
    if (kernel->blocks[b].exit == SMEM_EXIT_BRANCH) demanded[kernel->blocks[b].condition] = 1;
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = kernel->inst_count; id-- > 0;) {
      const smem_inst *inst = &kernel->insts[id];
      if (inst->when != SMEM_NONE) demanded[inst->when] = 1;
      for (uint32_t i = 0; i < inst->operand_count; i++) {
        const smem_id used = inst->operands[i];
        const uint64_t bits = smem_low_bits(demand_on(kernel->insts, inst, i, demanded[id]),
                                            kernel->insts[used].bits);
        changed |= used >= id && (bits & ~demanded[used]);
        demanded[used] |= bits;
      }
    }
  }
  return demanded;
}
