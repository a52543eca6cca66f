// Follows addresses through arithmetic, choices and memory, to a fixed point. An access is left
// out of the proof only if no shared address can reach its pointer.
#include "trace/flow.h"

bool may_touch_shared(const flow *f, const smem_inst *inst, unsigned operand) {
  return f->insts[inst->operands[operand]].shared || inst->op == SMEM_OP_ASYNC_COPY ||
         (operand == 0 && (inst->flags & SMEM_SHARED_SPACE));
}

static bool is_local(const flow *f, smem_id root) {
  return root < FLOW_MANY && f->kernel->insts[root].op == SMEM_OP_LOCAL;
}

smem_id private_local(const flow *f, smem_id address) {
  smem_id root = f->insts[address].root;
  return is_local(f, root) && !f->insts[root].escapes ? root : SMEM_NONE;
}

static void raise_flag(bool *flag, bool value, bool *changed) {
  *changed |= value && !*flag;
  *flag |= value;
}

static void let_escape(flow *f, smem_id root, bool *changed) {
  if (!is_local(f, root)) return;
  raise_flag(&f->insts[root].escapes, true, changed);
  raise_flag(&f->local_escapes, true, changed);
  raise_flag(&f->shared_escapes, f->insts[root].holds_shared, changed);
}

static void add_root(flow *f, inst_flow *to, smem_id root, bool *changed) {
  if (root == SMEM_NONE || root == to->root) return;
  if (to->root != SMEM_NONE || root == FLOW_MANY) {
    let_escape(f, to->root, changed);
    let_escape(f, root, changed);
    root = FLOW_MANY;
  }
  *changed |= to->root != root;
  to->root = root;
}

static void derive(flow *f, inst_flow *to, smem_id operand, bool *changed) {
  add_root(f, to, f->insts[operand].root, changed);
  raise_flag(&to->shared, f->insts[operand].shared, changed);
}

static bool memory_holds_shared(const flow *f, smem_id address) {
  smem_id local = private_local(f, address);
  return local == SMEM_NONE ? f->shared_escapes : f->insts[local].holds_shared;
}

static void put_in_memory(flow *f, smem_id address, bool shared, bool *changed) {
  smem_id local = private_local(f, address);
  raise_flag(local == SMEM_NONE ? &f->shared_escapes : &f->insts[local].holds_shared, shared,
             changed);
}

static void follow_memory(flow *f, smem_id id, bool *changed) {
  const smem_inst *inst = &f->kernel->insts[id];
  smem_id address = inst->operands[0];
  if (inst->op == SMEM_OP_COPY)
    put_in_memory(f, address, memory_holds_shared(f, inst->operands[1]), changed);
  for (uint32_t i = 1; i < inst->operand_count; i++) {
    if (inst->op != SMEM_OP_STORE && inst->op != SMEM_OP_ATOMIC) break;
    let_escape(f, f->insts[inst->operands[i]].root, changed);
    put_in_memory(f, address, f->insts[inst->operands[i]].shared, changed);
  }
  if (inst->bits) raise_flag(&f->insts[id].shared, memory_holds_shared(f, address), changed);
  if (inst->bits && (inst->flags & SMEM_POINTER)) add_root(f, &f->insts[id], FLOW_MANY, changed);
}

static void follow(flow *f, smem_id id, bool *changed) {
  const smem_inst *inst = &f->kernel->insts[id];
  inst_flow *to = &f->insts[id];
  if (smem_op_addresses(inst->op)) {
    follow_memory(f, id, changed);
    return;
  }
  if (inst->op == SMEM_OP_OBJECT || inst->op == SMEM_OP_LOCAL || inst->op == SMEM_OP_GLOBAL ||
      (inst->op == SMEM_OP_PARAM && (inst->flags & SMEM_POINTER)))
    add_root(f, to, id, changed);
  raise_flag(&to->shared, inst->op == SMEM_OP_OBJECT || inst->op == SMEM_OP_TO_GENERIC, changed);
  bool opaque = inst->op == SMEM_OP_UNKNOWN || inst->op == SMEM_OP_UNMODELLED;
  for (uint32_t i = 0; opaque && i < inst->operand_count; i++)
    let_escape(f, f->insts[inst->operands[i]].root, changed);
  if (inst->bits <= 1) return;
  if (inst->op == SMEM_OP_TO_POINTER || (opaque && (inst->flags & SMEM_POINTER)))
    add_root(f, to, FLOW_MANY, changed);
  // An offset does not change what a pointer points into, unless there was nothing.
  bool from_first_only =
      inst->op == SMEM_OP_CLAIM ||
      (inst->op == SMEM_OP_OFFSET && f->kernel->insts[inst->operands[0]].op != SMEM_OP_CONST);
  for (uint32_t i = 0; i < (from_first_only ? 1 : inst->operand_count); i++)
    derive(f, to, inst->operands[i], changed);
}

static bool passes_pointer_on(const smem_inst *inst, uint32_t operand) {
  switch (inst->op) {
  case SMEM_OP_PHI: return true;
  case SMEM_OP_SELECT: return operand > 0;
  case SMEM_OP_OFFSET:
  case SMEM_OP_TO_GENERIC:
  case SMEM_OP_TO_SHARED: return operand == 0;
  default: return false;
  }
}

// Starts from "in a chunk" and "any claim" (FLOW_MANY), and withdraws that along each path.
static bool follow_chunk(flow *f, smem_id id) {
  const smem_inst *inst = &f->kernel->insts[id];
  bool owned = true, passed = false;
  smem_id claim = FLOW_MANY;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    if (!passes_pointer_on(inst, i)) continue;
    const inst_flow *from = &f->insts[inst->operands[i]];
    passed = true;
    owned &= from->owned || !from->shared;
    if (from->claim != FLOW_MANY)
      claim = claim == FLOW_MANY || claim == from->claim ? from->claim : SMEM_NONE;
  }
  if (!passed) {
    owned = inst->op == SMEM_OP_OWNED || inst->op == SMEM_OP_CLAIM;
    claim = inst->op == SMEM_OP_CLAIM ? id : SMEM_NONE;
  }
  inst_flow *to = &f->insts[id];
  bool changed = to->owned != owned || to->claim != claim;
  to->owned = owned;
  to->claim = claim;
  return changed;
}

void flow_follow_addresses(flow *f) {
  const smem_kernel *kernel = f->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    f->insts[id].root = SMEM_NONE;
    f->insts[id].claim = FLOW_MANY;
    f->insts[id].owned = true;
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) follow(f, id, &changed);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (smem_id id = 0; id < kernel->inst_count; id++) changed |= follow_chunk(f, id);
  }
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!smem_op_addresses(inst->op) || !smem_op_writes(inst->op, 0)) continue;
    const inst_flow *address = &f->insts[inst->operands[0]];
    if (address->root < FLOW_MANY)
      f->insts[address->root].written = true;
    else
      f->writes_anywhere = true;
    f->writes_elsewhere |= may_touch_elsewhere(f, inst, 0);
  }
}

bool may_touch_elsewhere(const flow *f, const smem_inst *inst, unsigned operand) {
  smem_id address = inst->operands[operand], root = f->insts[address].root;
  if (private_local(f, address) != SMEM_NONE || (inst->flags & SMEM_SHARED_SPACE)) return false;
  return root >= FLOW_MANY || f->kernel->insts[root].op != SMEM_OP_OBJECT;
}
