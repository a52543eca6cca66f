// Follows addresses through arithmetic, choices and memory, to a fixed point. An access is left
// out of the proof only if no shared address can reach its pointer.
#include "ir/addresses.h"

#include "ir/origins.h"

bool smem_in_shared_space(const smem_inst *inst, unsigned operand) {
  return operand == 0 && (inst->op == SMEM_OP_ASYNC_COPY || (inst->flags & SMEM_SHARED_SPACE));
}

bool smem_may_touch_shared(const smem_addresses *all, const smem_inst *inst, unsigned operand) {
  return all->of[inst->operands[operand]].shared || smem_in_shared_space(inst, operand);
}

static bool is_local(const smem_addresses *all, smem_id root) {
  return root < SMEM_LOST && all->kernel->insts[root].op == SMEM_OP_LOCAL;
}

smem_id smem_private_local(const smem_addresses *all, smem_id address) {
  smem_id root = all->of[address].root;
  return is_local(all, root) && !all->of[root].escapes ? root : SMEM_NONE;
}

static void raise_flag(bool *flag, bool value, bool *changed) {
  *changed |= value && !*flag;
  *flag |= value;
}

static void let_escape(smem_addresses *all, smem_id root, bool *changed) {
  if (!is_local(all, root)) return;
  raise_flag(&all->of[root].escapes, true, changed);
  raise_flag(&all->local_escapes, true, changed);
  raise_flag(&all->shared_escapes, all->of[root].holds_shared, changed);
}

static void add_root(smem_addresses *all, smem_address *to, smem_id root, bool *changed) {
  if (root == SMEM_NONE || root == to->root) return;
  if (to->root != SMEM_NONE || root == SMEM_LOST) {
    let_escape(all, to->root, changed);
    let_escape(all, root, changed);
    root = SMEM_LOST;
  }
  *changed |= to->root != root;
  to->root = root;
}

static void derive(smem_addresses *all, smem_address *to, smem_id operand, bool *changed) {
  add_root(all, to, all->of[operand].root, changed);
  raise_flag(&to->shared, all->of[operand].shared, changed);
  raise_flag(&to->mixed, all->of[operand].mixed, changed);
  raise_flag(&to->remote, all->of[operand].remote, changed);
}

static bool memory_holds_shared(const smem_addresses *all, smem_id address) {
  smem_id local = smem_private_local(all, address);
  return local == SMEM_NONE ? all->shared_escapes : all->of[local].holds_shared;
}

static void put_in_memory(smem_addresses *all, smem_id address, bool shared, bool *changed) {
  smem_id local = smem_private_local(all, address);
  raise_flag(local == SMEM_NONE ? &all->shared_escapes : &all->of[local].holds_shared, shared,
             changed);
}

static void follow_memory(smem_addresses *all, smem_id id, bool *changed) {
  const smem_inst *inst = &all->kernel->insts[id];
  smem_id address = inst->operands[0];
  if (inst->op == SMEM_OP_COPY)
    put_in_memory(all, address, memory_holds_shared(all, inst->operands[1]), changed);
  for (uint32_t i = 1; i < inst->operand_count; i++) {
    if (inst->op != SMEM_OP_STORE && inst->op != SMEM_OP_ATOMIC) break;
    let_escape(all, all->of[inst->operands[i]].root, changed);
    put_in_memory(all, address, all->of[inst->operands[i]].shared, changed);
  }
  if (inst->bits) raise_flag(&all->of[id].shared, memory_holds_shared(all, address), changed);
  raise_flag(&all->of[id].mixed, all->of[id].shared, changed);
  if (inst->bits && (inst->flags & SMEM_POINTER)) add_root(all, &all->of[id], SMEM_LOST, changed);
}

// A pointer stays in its space under an offset. The host can pass a kernel only global addresses.
static unsigned spaces_of(const smem_addresses *all, const smem_inst *inst) {
  unsigned merged = 0;
  switch (inst->op) {
  case SMEM_OP_TO_GENERIC:
    return SMEM_IN_SHARED | (all->of[inst->operands[0]].remote ? SMEM_IN_OTHER : 0);
  case SMEM_OP_LOCAL: return SMEM_IN_LOCAL;
  case SMEM_OP_PARAM: return inst->flags & SMEM_POINTER ? SMEM_IN_GLOBAL : SMEM_IN_ANY;
  case SMEM_OP_GLOBAL:
    return SMEM_IN_GLOBAL | (all->kernel->globals[inst->imm].in_global_space ? 0 : SMEM_IN_OTHER);
  case SMEM_OP_OFFSET:
  case SMEM_OP_CLAIM:
  case SMEM_OP_OWNED: return all->of[inst->operands[0]].spaces;
  case SMEM_OP_SELECT:
  case SMEM_OP_PHI:
    for (uint32_t i = inst->op == SMEM_OP_SELECT; i < inst->operand_count; i++)
      merged |= all->of[inst->operands[i]].spaces;
    return merged;
  default: return SMEM_IN_ANY;
  }
}

static void follow(smem_addresses *all, smem_id id, bool *changed) {
  const smem_inst *inst = &all->kernel->insts[id];
  smem_address *to = &all->of[id];
  const uint8_t spaces = (uint8_t)spaces_of(all, inst);
  *changed |= spaces != to->spaces;
  to->spaces = spaces;
  if (smem_op_addresses(inst->op)) {
    follow_memory(all, id, changed);
    return;
  }
  if (inst->op == SMEM_OP_OBJECT || inst->op == SMEM_OP_LOCAL || inst->op == SMEM_OP_GLOBAL ||
      (inst->op == SMEM_OP_PARAM && (inst->flags & SMEM_POINTER)))
    add_root(all, to, id, changed);
  raise_flag(&to->shared, inst->op == SMEM_OP_OBJECT || inst->op == SMEM_OP_TO_GENERIC, changed);
  raise_flag(&to->remote, inst->op == SMEM_OP_IN_BLOCK, changed);
  bool opaque = inst->op == SMEM_OP_UNKNOWN || inst->op == SMEM_OP_UNMODELLED;
  for (uint32_t i = 0; opaque && i < inst->operand_count; i++)
    let_escape(all, all->of[inst->operands[i]].root, changed);
  if (inst->bits <= 1) return;
  if (inst->op == SMEM_OP_TO_POINTER || (opaque && (inst->flags & SMEM_POINTER)))
    add_root(all, to, SMEM_LOST, changed);
  if (smem_op_is(inst->op, SMEM_KIND_ARITHMETIC))
    raise_flag(&to->mixed, all->of[inst->operands[0]].shared && all->of[inst->operands[1]].shared,
               changed);
  // An offset does not change what a pointer points into, unless there was nothing.
  bool from_first_only =
      inst->op == SMEM_OP_CLAIM || inst->op == SMEM_OP_IN_BLOCK ||
      (inst->op == SMEM_OP_OFFSET && all->kernel->insts[inst->operands[0]].op != SMEM_OP_CONST);
  for (uint32_t i = 0; i < (from_first_only ? 1 : inst->operand_count); i++)
    derive(all, to, inst->operands[i], changed);
}

static bool passes_pointer_on(const smem_inst *inst, uint32_t operand) {
  if (inst->op == SMEM_OP_SELECT) return operand > 0;
  if (smem_op_is(inst->op, SMEM_KIND_ADDRESS)) return operand == 0;
  return smem_op_is(inst->op, SMEM_KIND_MERGE | SMEM_KIND_RESIZE) || inst->op == SMEM_OP_ADD;
}

// Starts from "in a chunk", and withdraws that along each path.
static bool follow_ownership(smem_addresses *all, smem_id id) {
  const smem_inst *inst = &all->kernel->insts[id];
  bool owned = true, passed = false;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    if (!passes_pointer_on(inst, i)) continue;
    const smem_address *from = &all->of[inst->operands[i]];
    passed |= from->shared || !all->of[id].shared;
    owned &= from->owned || !from->shared;
  }
  if (!passed) owned = inst->op == SMEM_OP_OWNED || inst->op == SMEM_OP_CLAIM;
  bool changed = all->of[id].owned != owned;
  all->of[id].owned = owned;
  return changed;
}

static void follow_all(smem_addresses *all) {
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < all->kernel->inst_count; id++) follow(all, id, &changed);
  }
}

static bool is_one_of(const smem_shared_buffer *pair, const smem_param *param) {
  return (pair->index[0] == param->index && pair->offset[0] == param->offset) ||
         (pair->index[1] == param->index && pair->offset[1] == param->offset);
}

bool smem_params_may_share_buffer(const smem_kernel *kernel, smem_id a, smem_id b) {
  for (const smem_launch *l = kernel->launches; l < kernel->launches + kernel->launch_count; l++)
    for (uint32_t i = 0; i < l->alias_count; i++)
      if (is_one_of(&l->aliases[i], &kernel->params[a]) &&
          is_one_of(&l->aliases[i], &kernel->params[b]))
        return true;
  return a == b;
}

bool smem_may_share_buffer(const smem_kernel *kernel, smem_id a, smem_id b) {
  if (a == b || a >= SMEM_LOST || b >= SMEM_LOST) return true;
  const smem_inst *x = &kernel->insts[a], *y = &kernel->insts[b];
  if (x->op != SMEM_OP_PARAM) return y->op == SMEM_OP_PARAM && smem_may_share_buffer(kernel, b, a);
  if (y->op == SMEM_OP_GLOBAL)
    return kernel->gets_variables && kernel->globals[y->imm].in_global_space;
  return y->op == SMEM_OP_PARAM &&
         smem_params_may_share_buffer(kernel, (smem_id)x->imm, (smem_id)y->imm);
}

static void note_write(smem_addresses *all, smem_id root) {
  all->writes_anywhere |= root >= SMEM_LOST;
  if (root >= SMEM_LOST || all->of[root].is_target) return;
  all->of[root].is_target = true;
  for (smem_id other = 0; other < all->kernel->inst_count; other++)
    if (all->of[other].root == other && smem_may_share_buffer(all->kernel, root, other))
      all->of[other].written = true;
  all->of[root].written = true;
}

// An unknown without operands, such as an unset pointer, is made from none.
static bool may_lead_to_a_root(const smem_addresses *all, smem_id id) {
  const smem_inst *inst = &all->kernel->insts[id];
  return all->of[id].root != SMEM_NONE && (inst->op != SMEM_OP_UNKNOWN || inst->operand_count);
}

// Code that cannot be seen may write to each variable that it can name, and through each pointer
// that it is given or can find in memory.
static void note_unseen_writes(smem_addresses *all) {
  const smem_kernel *kernel = all->kernel;
  all->writes_elsewhere = true;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (inst->op == SMEM_OP_OBJECT ||
        (inst->op == SMEM_OP_GLOBAL && kernel->globals[inst->imm].in_global_space))
      note_write(all, id);
    bool stores = smem_op_has(inst->op, SMEM_STORES_OPERANDS);
    if (!stores && !smem_may_do_anything(inst)) continue;
    for (uint32_t i = stores; i < inst->operand_count; i++)
      if (may_lead_to_a_root(all, inst->operands[i]))
        note_write(all, all->of[inst->operands[i]].root);
  }
}

static bool unseen_code_reaches(const smem_addresses *all, smem_id address) {
  smem_id root = all->of[address].root;
  if (is_local(all, root)) return all->of[root].escapes;
  return root >= SMEM_LOST || all->of[root].written || all->writes_anywhere;
}

// The first instruction that it can be ordered before. A split barrier orders against the text.
static smem_id first_after_unseen_code(const smem_kernel *kernel) {
  for (const smem_block *b = kernel->blocks; b < kernel->blocks + kernel->block_count; b++)
    for (smem_id id = b->first; id < b->end; id++) {
      if (!smem_may_do_anything(&kernel->insts[id]) &&
          smem_op_orders(kernel->insts[id].op) != SMEM_ORDERS_PHASES)
        continue;
      smem_id first = id;
      for (smem_id loop = b->loop; loop != SMEM_NONE; loop = kernel->loops[loop].parent)
        first = kernel->blocks[kernel->loops[loop].header].first;
      return first;
    }
  return kernel->inst_count;
}

// It may also return a pointer into shared memory, or leave one wherever it can write. Its results
// are the unknowns that follow it.
static void note_unseen_pointers(smem_addresses *all) {
  bool is_result = false;
  for (smem_id id = first_after_unseen_code(all->kernel); id < all->kernel->inst_count; id++) {
    const smem_inst *inst = &all->kernel->insts[id];
    is_result = smem_may_do_anything(inst) || (is_result && inst->op == SMEM_OP_UNKNOWN);
    bool is_left = smem_op_addresses(inst->op) && unseen_code_reaches(all, inst->operands[0]);
    if ((is_result || is_left) && inst->flags & SMEM_POINTER)
      all->of[id].shared = all->of[id].mixed = true;
  }
}

const smem_addresses *smem_follow_addresses(smem_arena *arena, const smem_kernel *kernel) {
  smem_addresses *all = SMEM_NEW(arena, smem_addresses, 1);
  all->kernel = kernel;
  all->of = SMEM_NEW(arena, smem_address, kernel->inst_count);
  bool has_unseen_code = false;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    all->of[id].root = SMEM_NONE;
    all->of[id].owned = true;
    has_unseen_code |= smem_may_do_anything(&kernel->insts[id]);
  }
  follow_all(all);
  if (has_unseen_code) {
    note_unseen_writes(all);
    note_unseen_pointers(all);
    follow_all(all);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) changed |= follow_ownership(all, id);
  }
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!smem_op_addresses(inst->op) || !smem_op_writes(inst->op, 0)) continue;
    note_write(all, all->of[inst->operands[0]].root);
    all->writes_elsewhere |= smem_may_touch_elsewhere(all, inst, 0);
  }
  smem_follow_origins(arena, all);
  return all;
}

bool smem_may_touch_elsewhere(const smem_addresses *all, const smem_inst *inst, unsigned operand) {
  smem_id address = inst->operands[operand], root = all->of[address].root;
  if (smem_private_local(all, address) != SMEM_NONE || (inst->flags & SMEM_SHARED_SPACE))
    return false;
  return root >= SMEM_LOST || all->kernel->insts[root].op != SMEM_OP_OBJECT;
}
