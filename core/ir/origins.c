// A value has the origin of the operand that carries the address. Where paths with different
// origins meet, the phi or select is the origin, so that a check can choose as the kernel does.
//
// A loop's phi starts with the origin of its first value, and becomes its own for good once the
// back edge disagrees. All else follows from those phis and from what memory holds, in one pass in
// order.
#include "ir/origins.h"

// An address that is masked with less than this has become an offset.
enum { LEAST_ADDRESS_MASK = 4096 };

typedef struct {
  smem_addresses *all;
  smem_origin_kind kind;
  smem_id *block_of;
  bool *disagrees;   // for each phi of a loop
  bool *holds_claim; // for each private local
  bool claim_escapes;
} follower;

static smem_id origin_of(const follower *f, smem_id id) { return f->all->of[id].origin[f->kind]; }

static bool is_address(const follower *f, smem_id id) {
  return f->all->of[id].origin[SMEM_ORIGIN_OBJECT] < SMEM_LOST;
}

// The one origin that the operands have, apart from those with none.
static smem_id common_origin(const follower *f, const smem_inst *inst, bool of_addresses_only) {
  smem_id common = SMEM_NONE;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    smem_id origin = origin_of(f, inst->operands[i]);
    if (origin == SMEM_NONE || (of_addresses_only && !is_address(f, inst->operands[i]))) continue;
    common = common == SMEM_NONE || common == origin ? origin : SMEM_LOST;
  }
  return common;
}

static bool is_small_mask(const follower *f, smem_id id) {
  const smem_inst *mask = &f->all->kernel->insts[id];
  return mask->op == SMEM_OP_CONST && mask->imm < LEAST_ADDRESS_MASK;
}

// An address survives arithmetic only with values that are made from no other address.
static smem_id object_after_arithmetic(const follower *f, const smem_inst *inst) {
  smem_id first = origin_of(f, inst->operands[0]), second = origin_of(f, inst->operands[1]);
  if (inst->op == SMEM_OP_AND && is_small_mask(f, inst->operands[1])) return SMEM_LOST;
  if (inst->op == SMEM_OP_SUB) return second == SMEM_NONE ? first : SMEM_LOST;
  bool keeps = inst->op == SMEM_OP_ADD || inst->op == SMEM_OP_AND || inst->op == SMEM_OP_OR ||
               inst->op == SMEM_OP_XOR;
  if (!keeps || (first != SMEM_NONE && second != SMEM_NONE)) return SMEM_LOST;
  return first == SMEM_NONE ? second : first;
}

// A claim survives all arithmetic but a difference of addresses, which is an index. In
// `base + (mine >> 3)` the claim is that of `base`, and in `mine >> 4 << 4` that of `mine`.
static smem_id claim_after_arithmetic(const follower *f, const smem_inst *inst) {
  if (inst->op == SMEM_OP_SUB && is_address(f, inst->operands[1])) return SMEM_NONE;
  return common_origin(f, inst,
                       is_address(f, inst->operands[0]) || is_address(f, inst->operands[1]));
}

static bool is_loop_header(const smem_kernel *kernel, smem_id block) {
  smem_id loop = kernel->blocks[block].loop;
  return loop != SMEM_NONE && kernel->loops[loop].header == block;
}

static bool has_left_its_loop(const follower *f, smem_id origin, smem_id block) {
  const smem_kernel *kernel = f->all->kernel;
  smem_id loop = origin < SMEM_LOST ? kernel->blocks[f->block_of[origin]].loop : SMEM_NONE;
  return loop != SMEM_NONE &&
         (block < kernel->loops[loop].header || block >= kernel->loops[loop].end);
}

static smem_id origin_of_merge(const follower *f, smem_id id) {
  const smem_kernel *kernel = f->all->kernel;
  const smem_inst *inst = &kernel->insts[id];
  smem_id block = f->block_of[id];
  if (inst->op == SMEM_OP_PHI && is_loop_header(kernel, block)) {
    bool back_edge_is_first = kernel->blocks[block].predecessors[0] >= block;
    smem_id first = origin_of(f, inst->operands[back_edge_is_first]);
    return f->disagrees[id] || has_left_its_loop(f, first, block) ? id : first;
  }
  smem_id origin = origin_of(f, inst->operands[inst->operand_count - 1]);
  for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
    if (origin_of(f, inst->operands[i]) != origin) return id;
  return has_left_its_loop(f, origin, block) ? id : origin;
}

static bool *claim_flag(follower *f, smem_id address) {
  smem_id local = smem_private_local(f->all, address);
  return local == SMEM_NONE ? &f->claim_escapes : &f->holds_claim[local];
}

static smem_id origin_of_load(follower *f, smem_id id) {
  const smem_inst *inst = &f->all->kernel->insts[id];
  if (f->kind == SMEM_ORIGIN_OBJECT) return SMEM_LOST;
  bool *holds = claim_flag(f, inst->operands[0]);
  if (!*holds) return SMEM_NONE;
  return inst->op == SMEM_OP_LOAD && holds != &f->claim_escapes ? id : SMEM_LOST;
}

static smem_id derived_origin(follower *f, smem_id id) {
  const smem_kernel *kernel = f->all->kernel;
  const smem_inst *inst = &kernel->insts[id];
  bool of_objects = f->kind == SMEM_ORIGIN_OBJECT;
  if (!f->all->of[id].shared) return SMEM_NONE;
  if (inst->op == (of_objects ? SMEM_OP_OBJECT : SMEM_OP_CLAIM)) return id;
  if (smem_op_is(inst->op, SMEM_KIND_MERGE)) return origin_of_merge(f, id);
  if (smem_op_addresses(inst->op)) return origin_of_load(f, id);
  if (smem_op_is(inst->op, SMEM_KIND_ARITHMETIC))
    return of_objects ? object_after_arithmetic(f, inst) : claim_after_arithmetic(f, inst);
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE | SMEM_KIND_ADDRESS) || inst->op == SMEM_OP_CLAIM ||
      inst->op == SMEM_OP_OWNED) {
    bool from_null =
        inst->op == SMEM_OP_OFFSET && kernel->insts[inst->operands[0]].op == SMEM_OP_CONST;
    smem_id origin = origin_of(f, inst->operands[from_null]);
    return of_objects && origin == SMEM_NONE ? SMEM_LOST : origin;
  }
  return of_objects || common_origin(f, inst, false) != SMEM_NONE ? SMEM_LOST : SMEM_NONE;
}

static bool raise_flag(bool *flag, bool value) {
  bool changes = value && !*flag;
  *flag |= value;
  return changes;
}

// Returns whether the instruction contradicts what the last pass assumed.
static bool correct(follower *f, smem_id id) {
  const smem_inst *inst = &f->all->kernel->insts[id];
  if (inst->op == SMEM_OP_PHI && is_loop_header(f->all->kernel, f->block_of[id]))
    return raise_flag(&f->disagrees[id],
                      origin_of(f, inst->operands[0]) != origin_of(f, inst->operands[1]));
  if (f->kind != SMEM_ORIGIN_CLAIM || !smem_op_addresses(inst->op)) return false;
  bool stores_claim = inst->op == SMEM_OP_COPY && *claim_flag(f, inst->operands[1]);
  for (uint32_t i = 1; smem_op_has(inst->op, SMEM_STORES_OPERANDS) && i < inst->operand_count; i++)
    stores_claim |= origin_of(f, inst->operands[i]) != SMEM_NONE;
  return raise_flag(claim_flag(f, inst->operands[0]), stores_claim);
}

static void follow(smem_arena *arena, follower f) {
  const smem_kernel *kernel = f.all->kernel;
  f.disagrees = SMEM_NEW(arena, bool, kernel->inst_count);
  f.holds_claim = SMEM_NEW(arena, bool, kernel->inst_count);
  for (bool again = true; again;) {
    for (smem_id id = 0; id < kernel->inst_count; id++)
      f.all->of[id].origin[f.kind] = derived_origin(&f, id);
    again = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) again |= correct(&f, id);
  }
}

void smem_follow_origins(smem_arena *arena, smem_addresses *all) {
  const smem_kernel *kernel = all->kernel;
  smem_id *block_of = SMEM_NEW(arena, smem_id, kernel->inst_count);
  for (smem_id block = 0; block < kernel->block_count; block++)
    for (smem_id id = kernel->blocks[block].first; id < kernel->blocks[block].end; id++)
      block_of[id] = block;
  follow(arena, (follower){.all = all, .kind = SMEM_ORIGIN_OBJECT, .block_of = block_of});
  follow(arena, (follower){.all = all, .kind = SMEM_ORIGIN_CLAIM, .block_of = block_of});
}
