#include "check/compared.h"

// Past 64 objects several share a bit, which only keeps more of them apart.
typedef uint64_t object_set;

static object_set only(uint64_t object) { return (object_set)1 << object % 64; }

static bool relates_addresses(const smem_inst *inst, const object_set *sets) {
  return (smem_op_is(inst->op, SMEM_KIND_COMPARISON) || inst->op == SMEM_OP_SUB ||
          inst->op == SMEM_OP_XOR) &&
         sets[inst->operands[0]] && sets[inst->operands[1]];
}

// For each value, the objects on whose place it depends. A comparison or a difference depends on
// none, once its objects are kept apart. All of memory counts as one variable.
static const object_set *find_objects(smem_arena *arena, const smem_addresses *addresses) {
  const smem_kernel *kernel = addresses->kernel;
  object_set *sets = SMEM_NEW(arena, object_set, kernel->inst_count), stored = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) {
      const smem_inst *inst = &kernel->insts[id];
      bool is_access = smem_op_addresses(inst->op);
      object_set set = inst->op == SMEM_OP_OBJECT ? only(inst->imm) : 0;
      for (uint32_t i = smem_op_addresses(inst->op); i < inst->operand_count; i++)
        set |= sets[inst->operands[i]];
      if (is_access) {
        changed |= (set & ~stored) != 0;
        set = stored |= set;
      }
      if (!addresses->of[id].shared || (inst->op != SMEM_OP_XOR && relates_addresses(inst, sets)))
        continue;
      changed |= (set & ~sets[id]) != 0;
      sets[id] |= set;
    }
  }
  return sets;
}

void keep_compared_apart(smem_arena *arena, const smem_addresses *addresses, bool *may_share) {
  const smem_kernel *kernel = addresses->kernel;
  const object_set *sets = find_objects(arena, addresses);
  object_set compared_with[64] = {0};
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!relates_addresses(inst, sets)) continue;
    smem_id left = inst->operands[0], right = inst->operands[1];
    // Pointers of one origin lead into the same object, whichever that is.
    smem_id origin = addresses->of[left].origin[SMEM_ORIGIN_OBJECT];
    if (origin < SMEM_LOST && origin == addresses->of[right].origin[SMEM_ORIGIN_OBJECT]) continue;
    for (unsigned bit = 0; bit < 64; bit++)
      if (sets[left] & only(bit)) compared_with[bit] |= sets[right];
  }
  size_t count = kernel->object_count;
  for (size_t a = 0; a < count; a++)
    for (size_t b = 0; b < count; b++)
      if (compared_with[a % 64] & only(b))
        may_share[a * count + b] = may_share[b * count + a] = false;
}
