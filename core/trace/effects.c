// Executes one instruction: computes its value if that matters, and records what it does.
#include "trace/machine.h"
#include "trace/question.h"

enum { MAX_EVENTS = 60000, MAX_PURE_DEPTH = 100, MAX_PURE_OPERANDS = 8 };

event *record(machine *m, event_kind kind, smem_id id) {
  trace *tr = m->tr;
  if (tr->events.count == MAX_EVENTS) terms_give_up(m->t);
  event e = {.kind = kind,
             .inst = id,
             .frame = m->frame,
             .facts = m->facts,
             .guard = m->guard,
             .region = REGION_ELSEWHERE,
             .landed = m->values[tr->kernel->inst_count + GROUPS_LANDED].x};
  SMEM_PUSH(m->t->arena, tr->events, e);
  return &tr->events.items[tr->events.count - 1];
}

frame *enter_frame(machine *m, wide last_iteration) {
  if (depth_of(m->frame) == MAX_FRAME_DEPTH) terms_give_up(m->t);
  frame *f = SMEM_NEW(m->t->arena, frame, 1);
  *f = (frame){.parent = m->frame,
               .depth = depth_of(m->frame) + 1,
               .counter = term_variable(m->t, 0, last_iteration, USES_COUNTER),
               .other = term_variable(m->t, 0, last_iteration, USES_COUNTER),
               .invariant = m->t->truth,
               .growth = m->t->truth,
               .first = m->tr->events.count};
  return m->frame = f;
}

void leave_frame(machine *m) {
  m->frame->end = m->tr->events.count;
  m->frame = m->frame->parent;
}

// A launch in which the condition fails is aborted, and no claim is made about it.
void learn(machine *m, term *holds) {
  // Narrowing is for the whole kernel, so it must not reach back over an access.
  if (m->guard == m->t->truth && !m->frame && !m->has_accessed) holds = narrow_launch(m->tr, holds);
  remember(m, holds);
}

bool holds_here(machine *m, term *given, term *formula) {
  inquiry in = {0};
  const event here = {.guard = term_and(m->t, m->guard, given), .facts = m->facts};
  return always_holds(&in, m->tr, &here, formula);
}

void remember(machine *m, term *holds) {
  if (holds == m->t->truth) return;
  fact *f = SMEM_NEW(m->t->arena, fact, 1);
  *f = (fact){m->guard, holds, m->facts};
  m->facts = f;
}

void require(machine *m, smem_id id, term *holds) {
  event *e = record(m, EVENT_CHECK, id);
  e->value = holds;
  // Asked later, it could be proved from ranges that it has itself helped to narrow.
  inquiry in = {0};
  if (m->tr->exact_facts && !m->has_accessed && !m->probing)
    e->is_open = !always_holds(&in, m->tr, e, holds);
  learn(m, holds);
}

static value pure_unknown(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  bool is_pure = inst->op != SMEM_OP_UNKNOWN || (inst->flags & SMEM_PURE);
  bool is_small = inst->operand_count <= MAX_PURE_OPERANDS, is_same = true;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    is_same &= is_uniform(m->values[inst->operands[i]].x);
    is_small &= m->values[inst->operands[i]].x->depth < MAX_PURE_DEPTH;
  }
  bool is_function = inst->op == SMEM_OP_UNKNOWN || inst->op == SMEM_OP_FLOAT;
  if (!is_pure || !is_small || !is_function)
    return unknown_value(m, id, is_pure && is_same ? SCOPE_BLOCK : SCOPE_THREAD,
                         inst->op == SMEM_OP_UNKNOWN ? inst->name : "a very long computation");
  term *args[MAX_PURE_OPERANDS];
  for (uint32_t i = 0; i < inst->operand_count; i++)
    args[i] = as_signed(m, m->values[inst->operands[i]], bits_of(m, inst->operands[i]));
  return pure_value(m, id, args, inst->operand_count);
}

static term *object_address(machine *m, smem_id object) {
  const smem_kernel *kernel = m->tr->kernel;
  smem_id region = region_of(kernel, object);
  wide alignment = wide_min(wide_max(kernel->objects[region].alignment, 1), MAX_DYNAMIC_BYTES);
  if (!m->bases[region]) {
    m->bases[region] = term_variable(m->t, 0, wide_power(24) / alignment, USES_OBJECT);
    m->bases[region]->symbol->origin = SMEM_OP_OBJECT;
    m->bases[region]->symbol->index = region;
  }
  return term_times(m->t, m->bases[region], alignment);
}

static term *opaque_address(machine *m, scope within) {
  return apply_in_scope(m, symbol_new(m->t, 1, SHARED_WINDOW / 4, 0), within, NULL);
}

static term *leaf(machine *m, const smem_inst *inst) {
  const trace *tr = m->tr;
  switch (inst->op) {
  case SMEM_OP_PARAM: return tr->params[inst->imm];
  case SMEM_OP_THREAD_IDX: return tr->thread[inst->imm];
  case SMEM_OP_BLOCK_DIM: return tr->block[inst->imm];
  case SMEM_OP_BLOCK_IDX: return tr->block_index[inst->imm];
  case SMEM_OP_GRID_DIM: return tr->grid[inst->imm];
  case SMEM_OP_LANE: return term_mod_by(m->t, tr->rank, SMEM_WARP_SIZE);
  case SMEM_OP_DYNAMIC_BYTES: return tr->dynamic_bytes;
  case SMEM_OP_OBJECT: return object_address(m, (smem_id)inst->imm);
  default: return opaque_address(m, inst->op == SMEM_OP_LOCAL ? SCOPE_THREAD : SCOPE_BLOCK);
  }
}

static value evaluate(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  if (smem_op_is(inst->op, SMEM_KIND_LEAF) && inst->op != SMEM_OP_CONST)
    return value_of(m, leaf(m, inst), inst->bits);
  value a = inst->operand_count ? m->values[inst->operands[0]] : (value){0};
  switch (inst->op) {
  case SMEM_OP_TO_POINTER:
  case SMEM_OP_OWNED: return a;
  case SMEM_OP_TO_GENERIC: return (value){term_plus(m->t, a.x, SHARED_WINDOW), a.exact};
  case SMEM_OP_TO_SHARED: return (value){term_plus(m->t, a.x, -SHARED_WINDOW), a.exact};
  case SMEM_OP_IS_SHARED: return (value){is_shared(m, id, a.x), 0};
  case SMEM_OP_UNKNOWN:
  case SMEM_OP_FLOAT: return pure_unknown(m, id);
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE: return collective_value(m, id);
  // All threads that take a barrier get one result, and the proof rejects a divergent one.
  case SMEM_OP_BARRIER: return unknown_value(m, id, SCOPE_BLOCK, NULL);
  case SMEM_OP_ACTIVE_MASK: return unknown_value(m, id, SCOPE_THREAD, "the active mask");
  default: break;
  }
  if (smem_op_has_effect(inst->op)) return unknown_value(m, id, SCOPE_THREAD, inst->name);
  value v = compute(m, m->tr->kernel->insts, m->values, id);
  return v.x ? v : pure_unknown(m, id);
}

static term *first_operand(machine *m, const smem_inst *inst) {
  value v = m->values[inst->operands[0]];
  return as_unsigned(m, v, bits_of(m, inst->operands[0]));
}

// Counting only the newest wait can miss a completion, but never invents one.
static void count_groups(machine *m, const smem_inst *inst) {
  value *slots = &m->values[m->tr->kernel->inst_count];
  term *committed = slots[GROUPS_COMMITTED].x;
  bool commits = inst->op == SMEM_OP_ASYNC_COMMIT;
  value *slot = &slots[commits ? GROUPS_COMMITTED : GROUPS_LANDED];
  term *next = term_plus(m->t, committed, commits ? 1 : -(wide)inst->imm);
  slot->x =
      inst->when == SMEM_NONE ? next : term_choice(m->t, m->values[inst->when].x, next, slot->x);
}

static void take_effect(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  term *operand = NULL;
  switch (inst->op) {
  case SMEM_OP_ASYNC_COMMIT:
  case SMEM_OP_ASYNC_WAIT:
    if (m->tr->flow->has_async) count_groups(m, inst);
    break;
  case SMEM_OP_BARRIER: record(m, EVENT_BARRIER, id); break;
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE:
  case SMEM_OP_WARP_BARRIER:
    if (inst->op != SMEM_OP_WARP_BARRIER && !m->tr->flow->trusts_collectives) break;
    operand = first_operand(m, inst);
    record(m, inst->op == SMEM_OP_WARP_BARRIER ? EVENT_WARP_BARRIER : EVENT_COLLECTIVE, id)->value =
        operand;
    break;
  case SMEM_OP_ASSUME:
  case SMEM_OP_CHECK: require(m, id, m->values[inst->operands[0]].x); break;
  case SMEM_OP_UNIFORM:
    operand = first_operand(m, inst);
    record(m, EVENT_UNIFORM, id)->value = operand;
    break;
  case SMEM_OP_RELEASE: execute_release(m, id); break;
  case SMEM_OP_NAMED_BARRIER: execute_named_barrier(m, id); break;
  case SMEM_OP_UNMODELLED: record(m, EVENT_UNMODELLED, id)->what = inst->name; break;
  default: break;
  }
}

static void note_ballot(machine *m, smem_id id) {
  event *e = &m->tr->events.items[m->tr->events.count - 1];
  e->size = m->values[m->tr->kernel->insts[id].operands[1]].x;
  e->result = m->values[id].x;
}

void execute(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  bool matters = m->tr->flow->insts[id].matters && inst->bits;
  if (inst->op == SMEM_OP_PHI || (!smem_op_has_effect(inst->op) && !matters)) return;
  m->executed++;
  terms_spend(m->t, 2);
  term *guard = m->guard;
  if (inst->when != SMEM_NONE && m->tr->flow->insts[inst->when].matters)
    m->guard = term_and(m->t, guard, m->values[inst->when].x);
  if (smem_op_addresses(inst->op)) {
    execute_access(m, id);
  } else if (inst->op == SMEM_OP_CLAIM) {
    execute_claim(m, id);
  } else {
    take_effect(m, id);
    if (matters) m->values[id] = evaluate(m, id);
    if (matters && inst->op == SMEM_OP_VOTE && inst->imm == SMEM_VOTE_BALLOT) note_ballot(m, id);
  }
  m->guard = guard;
}
