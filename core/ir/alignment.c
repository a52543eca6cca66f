// Counts the low bits of each value that are always zero. It starts from the most and goes down, so
// a pointer that a loop advances keeps what its start and its step have in common.
#include "ir/alignment.h"

#include <string.h>

enum { MOST_ZEROS = 16, START_ZEROS = 4 };

static unsigned least(unsigned a, unsigned b) { return a < b ? a : b; }

static unsigned zeros_of(const smem_kernel *kernel, const uint8_t *zeros, const smem_inst *inst) {
  const unsigned a = inst->operand_count ? zeros[inst->operands[0]] : 0;
  const unsigned b = inst->operand_count > 1 ? zeros[inst->operands[1]] : 0;
  const smem_inst *second = inst->operand_count > 1 ? &kernel->insts[inst->operands[1]] : inst;
  const bool is_fixed = second->op == SMEM_OP_CONST && second->imm < MOST_ZEROS;
  unsigned common = MOST_ZEROS;
  switch (inst->op) {
  case SMEM_OP_CONST: return inst->imm ? (unsigned)__builtin_ctzll(inst->imm) : MOST_ZEROS;
  case SMEM_OP_PARAM: return kernel->params[inst->imm].is_pointer ? START_ZEROS : 0;
  case SMEM_OP_OBJECT:
  case SMEM_OP_LOCAL:
  case SMEM_OP_GLOBAL: return START_ZEROS;
  case SMEM_OP_MUL: return a + b;
  case SMEM_OP_AND: return a > b ? a : b;
  case SMEM_OP_SHL: return a + (is_fixed ? (unsigned)second->imm : 0);
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR: return is_fixed ? a - least(a, (unsigned)second->imm) : 0;
  case SMEM_OP_SELECT: return least(b, zeros[inst->operands[2]]);
  case SMEM_OP_CLAIM: return a;
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_OR:
  case SMEM_OP_XOR:
  case SMEM_OP_UREM:
  case SMEM_OP_SREM:
  case SMEM_OP_ZEXT:
  case SMEM_OP_SEXT:
  case SMEM_OP_TRUNC:
  case SMEM_OP_OFFSET:
  case SMEM_OP_TO_POINTER:
  case SMEM_OP_TO_GENERIC:
  case SMEM_OP_TO_SHARED:
  case SMEM_OP_OWNED:
  case SMEM_OP_PHI:
    for (uint32_t i = 0; i < inst->operand_count; i++)
      common = least(common, zeros[inst->operands[i]]);
    return common;
  default: return 0;
  }
}

const uint8_t *smem_doubtful_addresses(smem_arena *arena, const smem_kernel *kernel) {
  uint8_t *zeros = SMEM_NEW(arena, uint8_t, kernel->inst_count);
  memset(zeros, MOST_ZEROS, kernel->inst_count);
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) {
      const unsigned count = zeros_of(kernel, zeros, &kernel->insts[id]);
      changed |= count < zeros[id];
      zeros[id] = (uint8_t)least(count, zeros[id]);
    }
  }
  uint8_t *doubtful = SMEM_NEW(arena, uint8_t, kernel->inst_count);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    for (unsigned i = 0; i < smem_op_addresses(inst->op); i++)
      if (inst->alignment[i] > 1U << zeros[inst->operands[i]]) doubtful[id] |= 1U << i;
  }
  return doubtful;
}
