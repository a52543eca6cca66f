// How each value is used, which tells what to make up for it.
#include "ir/evaluate.h"
#include "run/facts.h"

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
  const bool has_effect = smem_op_has_effect(inst->op) || inst->op == SMEM_OP_UNKNOWN;
  return wanted || has_effect ? UINT64_MAX : 0;
}

// Bit-fields are set one by one in a word that starts undefined, and that word must not make a
// guess of them all.
static const uint64_t *demanded_bits(smem_arena *arena, const smem_kernel *kernel) {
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

static void find_comparisons(kernel_facts *facts) {
  const smem_inst *insts = facts->kernel->insts;
  for (smem_id id = 0; id < facts->kernel->inst_count; id++) {
    const smem_inst *inst = &insts[id];
    facts->compared_to[id] = SMEM_NONE;
    const bool swaps = inst->op == SMEM_OP_ATOMIC && inst->imm == SMEM_ATOMIC_COMPARE_EXCHANGE;
    if (!swaps && inst->op != SMEM_OP_EQ && inst->op != SMEM_OP_NE) continue;
    smem_id tested = swaps ? id : inst->operands[0];
    while (insts[tested].op == SMEM_OP_ZEXT || insts[tested].op == SMEM_OP_SEXT)
      tested = insts[tested].operands[0];
    const smem_id constant = inst->operands[swaps ? 2 : 1];
    if (insts[constant].op == SMEM_OP_CONST) facts->compared_to[tested] = constant;
  }
}

// `stored` is how what the instruction writes to memory is used later.
static uint8_t use_of(const smem_inst *inst, uint32_t operand, uint8_t own, uint8_t stored) {
  if (inst->op == SMEM_OP_PHI || inst->op == SMEM_OP_SELECT) return own;
  if (inst->op == SMEM_OP_STORE) return operand == 1 ? stored : 0;
  if (inst->op == SMEM_OP_SHUFFLE && operand == 1) return own;
  if (inst->op != SMEM_OP_FLOAT) return inst->op == SMEM_OP_UNKNOWN ? 0 : USED_AS_INTEGER;
  return inst->imm == SMEM_FLOAT_FROM_SIGNED || inst->imm == SMEM_FLOAT_FROM_UNSIGNED
             ? USED_AS_INTEGER
             : USED_AS_FLOAT;
}

// The registers of inline assembly have no types. What makes a float there is mostly made of
// floats.
static bool is_float_function(const kernel_facts *facts, smem_id id, uint32_t operand) {
  const smem_inst *inst = &facts->kernel->insts[id];
  return inst->op == SMEM_OP_UNKNOWN && facts->used_as[id] == USED_AS_FLOAT &&
         facts->kernel->insts[inst->operands[operand]].op == SMEM_OP_UNKNOWN;
}

// Vectors and structures of floats are moved as integers or bytes. Small integers in their place
// would all be nearly zero.
static void find_types(kernel_facts *facts) {
  memory_set floats = 0, integers = 0;
  for (bool changed = true; changed;) {
    const memory_set floats_before = floats, integers_before = integers;
    changed = false;
    for (smem_id id = facts->kernel->inst_count; id-- > 0;) {
      const smem_inst *inst = &facts->kernel->insts[id];
      const memory_set written = run_writes(facts, id);
      const uint8_t stored =
          (written & floats ? USED_AS_FLOAT : 0) | (written & integers ? USED_AS_INTEGER : 0);
      if (inst->op == SMEM_OP_COPY || inst->op == SMEM_OP_ASYNC_COPY) facts->used_as[id] |= stored;
      const memory_set read = run_reads(facts, id) & ~GLOBAL_MEMORY;
      if (facts->used_as[id] & USED_AS_FLOAT) floats |= read;
      if (facts->used_as[id] & USED_AS_INTEGER) integers |= read;
      for (uint32_t i = 0; i < inst->operand_count; i++) {
        const uint8_t use = is_float_function(facts, id, i)
                                ? USED_AS_FLOAT
                                : use_of(inst, i, facts->used_as[id], stored);
        changed |= inst->operands[i] >= id && (use & ~facts->used_as[inst->operands[i]]);
        facts->used_as[inst->operands[i]] |= use;
      }
    }
    changed |= floats != floats_before || integers != integers_before;
  }
}

static bool prefers_doubles(const smem_kernel *kernel) {
  int64_t lead = 0;
  for (const smem_inst *inst = kernel->insts; inst < kernel->insts + kernel->inst_count; inst++)
    if (inst->op == SMEM_OP_FLOAT && use_of(inst, 0, 0, 0) == USED_AS_FLOAT)
      lead += kernel->insts[inst->operands[0]].bits == 64 ? 1 : -1;
  return lead > 0;
}

void run_find_uses(smem_arena *arena, kernel_facts *facts) {
  facts->compared_to = SMEM_NEW(arena, smem_id, facts->kernel->inst_count);
  facts->used_as = SMEM_NEW(arena, uint8_t, facts->kernel->inst_count);
  facts->demanded = demanded_bits(arena, facts->kernel);
  find_comparisons(facts);
  find_types(facts);
  facts->prefers_doubles = prefers_doubles(facts->kernel);
}
