#include "run/certain_overruns.h"

#include "run/regions.h"

enum { MAX_VISITS = 64, LARGEST_FACTOR = 1 << 20 };

typedef struct {
  const smem_kernel *kernel;
  uint64_t bytes;
  bool of_claim;
  unsigned visits; // also ends a walk round a loop
} overrun_walk;

static bool small_constant(const overrun_walk *walk, smem_id id, int64_t *value) {
  const smem_inst *inst = &walk->kernel->insts[id];
  if (inst->op != SMEM_OP_CONST) return false;
  *value = smem_signed_value(inst->imm, inst->bits);
  return *value >= -LARGEST_FACTOR && *value <= LARGEST_FACTOR;
}

static bool leaves_claim(const overrun_walk *walk, const smem_inst *inst, int64_t distance) {
  region claim = {.kind = REGION_CLAIM, .bytes = inst->imm};
  return claim.bytes && small_constant(walk, inst->operands[1], &claim.count) &&
         small_constant(walk, inst->operands[2], &claim.stride) && claim.stride > 0 &&
         !run_is_on_claim(&claim, distance, walk->bytes);
}

static bool overruns(overrun_walk *walk, smem_id address, int64_t distance) {
  const smem_inst *inst = &walk->kernel->insts[address];
  int64_t further = 0;
  if (walk->visits++ >= MAX_VISITS) return false;
  switch (inst->op) {
  case SMEM_OP_OFFSET:
    return small_constant(walk, inst->operands[1], &further) &&
           overruns(walk, inst->operands[0], distance + further);
  case SMEM_OP_CLAIM:
    return walk->of_claim ? leaves_claim(walk, inst, distance)
                          : overruns(walk, inst->operands[0], distance);
  case SMEM_OP_OWNED:
  case SMEM_OP_TO_GENERIC:
  case SMEM_OP_TO_SHARED: return overruns(walk, inst->operands[0], distance);
  case SMEM_OP_SELECT:
  case SMEM_OP_PHI:
    for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
      if (!overruns(walk, inst->operands[i], distance)) return false;
    return true;
  case SMEM_OP_OBJECT: {
    const smem_object *object = &walk->kernel->objects[inst->imm];
    return !walk->of_claim && !object->dynamic &&
           (distance < 0 || (uint64_t)distance + walk->bytes > object->bytes);
  }
  default: return false;
  }
}

bool run_always_overruns(const smem_kernel *kernel, smem_id access, uint64_t bytes, bool of_claim) {
  const smem_inst *inst = &kernel->insts[access];
  const bool is_one_word =
      inst->op == SMEM_OP_LOAD || inst->op == SMEM_OP_STORE || inst->op == SMEM_OP_ATOMIC;
  overrun_walk walk = {.kernel = kernel, .bytes = bytes, .of_claim = of_claim};
  return is_one_word && inst->when == SMEM_NONE && overruns(&walk, inst->operands[0], 0);
}
