// Executes one instruction: computes its value if that matters, and records what it does.
#include "trace/instructions.h"

#include "trace/arrivals.h"
#include "trace/claims.h"
#include "trace/integers.h"
#include "trace/targets.h"
#include "trace/unknowns.h"

enum { MAX_PURE_DEPTH = 100, MAX_PURE_OPERANDS = 8 };

struct executor {
  thread_state *here;
  region_bases *bases;
  memory_model *memory;
  function_table functions;
};

executor *executor_new(thread_state *here) {
  executor *ex = SMEM_NEW(here->t->arena, executor, 1);
  ex->here = here;
  ex->bases = region_bases_new(here->tr);
  ex->memory = memory_model_new(here);
  return ex;
}

memory_model *executor_memory(const executor *ex) { return ex->memory; }

static value pure_unknown(executor *ex, smem_id id) {
  thread_state *here = ex->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  bool is_pure = inst->op != SMEM_OP_UNKNOWN || (inst->flags & SMEM_PURE);
  bool is_small = inst->operand_count <= MAX_PURE_OPERANDS, is_same = true;
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    is_same &= is_uniform(here->values[inst->operands[i]].x);
    is_small &= here->values[inst->operands[i]].x->depth < MAX_PURE_DEPTH;
  }
  bool is_function = smem_op_is(inst->op, SMEM_KIND_FREE | SMEM_KIND_FLOATING);
  if (!is_pure || !is_small || !is_function)
    return unknown_value(here, id, is_pure && is_same ? SCOPE_BLOCK : SCOPE_THREAD,
                         inst->op == SMEM_OP_UNKNOWN ? inst->name : "a very long computation");
  term *args[MAX_PURE_OPERANDS];
  for (uint32_t i = 0; i < inst->operand_count; i++)
    args[i] = as_signed(here, here->values[inst->operands[i]], bits_of(here, inst->operands[i]));
  return pure_value(here, &ex->functions, id, args, inst->operand_count);
}

static term *opaque_address(thread_state *here, scope within) {
  return apply_in_scope(here, symbol_new(here->t, 1, SHARED_WINDOW / 4, 0), within, NULL);
}

static term *leaf(executor *ex, const smem_inst *inst) {
  thread_state *here = ex->here;
  const trace *tr = here->tr;
  switch (inst->op) {
  case SMEM_OP_PARAM: return tr->params[inst->imm];
  case SMEM_OP_THREAD_IDX: return tr->thread[inst->imm];
  case SMEM_OP_BLOCK_DIM: return tr->block[inst->imm];
  case SMEM_OP_BLOCK_IDX: return tr->block_index[inst->imm];
  case SMEM_OP_GRID_DIM: return tr->grid[inst->imm];
  case SMEM_OP_LANE: return term_mod_by(here->t, tr->rank, SMEM_WARP_SIZE);
  case SMEM_OP_DYNAMIC_BYTES: return tr->dynamic_bytes;
  case SMEM_OP_OBJECT: return object_address(here, ex->bases, (smem_id)inst->imm);
  case SMEM_OP_LOCAL: return opaque_address(here, SCOPE_THREAD);
  case SMEM_OP_GLOBAL: return opaque_address(here, SCOPE_BLOCK);
  default: smem_fail(here->t->arena, "a leaf that the trace does not know");
  }
}

static value unknown_of_address(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  bool is_same = true;
  for (uint32_t i = 0; i < inst->operand_count; i++)
    is_same &= is_uniform(here->values[inst->operands[i]].x);
  return unknown_value(here, id, is_same ? SCOPE_BLOCK : SCOPE_THREAD, "an address");
}

static bool is_wide_address(const term *x, wide least) {
  return x->uses & USES_OBJECT && x->hi >= least;
}

// The place of the shared window is made up, so it must not decide how a shared address compares
// with another kind, or what its high bits are.
static bool rests_on_window(const thread_state *here, const smem_inst *inst, const term *result) {
  if (inst->operand_count != 2 || bits_of(here, inst->operands[0]) != 64) return false;
  const term *a = here->values[inst->operands[0]].x, *b = here->values[inst->operands[1]].x;
  const smem_address *of = here->tr->slice->addresses->of;
  if (smem_op_has(inst->op, SMEM_INEQUALITY))
    return of[inst->operands[0]].shared != of[inst->operands[1]].shared &&
           (is_wide_address(a, SHARED_WINDOW / 2) || is_wide_address(b, SHARED_WINDOW / 2));
  if (result->uses & USES_OBJECT) return false;
  if (inst->op == SMEM_OP_AND) {
    const term *mask = a->uses & USES_OBJECT ? b : a;
    return is_wide_address(mask == b ? a : b, wide_power(32)) &&
           (mask->lo < 0 || mask->hi > UINT32_MAX);
  }
  return (inst->op == SMEM_OP_LSHR || inst->op == SMEM_OP_ASHR || inst->op == SMEM_OP_UDIV ||
          inst->op == SMEM_OP_SDIV) &&
         is_wide_address(a, wide_power(32));
}

static value evaluate(executor *ex, smem_id id) {
  thread_state *here = ex->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  if (smem_op_is(inst->op, SMEM_KIND_LEAF) && inst->op != SMEM_OP_CONST)
    return value_of(here, leaf(ex, inst), inst->bits);
  value a = inst->operand_count ? here->values[inst->operands[0]] : (value){0};
  switch (inst->op) {
  case SMEM_OP_TO_POINTER:
  case SMEM_OP_OWNED: return a;
  case SMEM_OP_TO_GENERIC:
    // Only its symbols keep a term known as a shared address through all arithmetic.
    if (!(a.x->uses & (USES_OBJECT | USES_WILD))) return unknown_of_address(here, id);
    return (value){term_plus(here->t, a.x, SHARED_WINDOW), a.exact};
  case SMEM_OP_TO_SHARED: return (value){term_plus(here->t, a.x, -SHARED_WINDOW), a.exact};
  case SMEM_OP_IS_SHARED: return (value){is_shared(here, id, a.x), 0};
  case SMEM_OP_IN_BLOCK:
    return (value){
        address_in_block(here, ex->bases, a.x, inst->imm ? NULL : unsigned_operand(here, inst, 1)),
        0};
  case SMEM_OP_BOX:
  case SMEM_OP_UNKNOWN:
  case SMEM_OP_FLOAT: return pure_unknown(ex, id);
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE: return collective_value(here, id);
  // All threads that take a barrier get one result, unless it was found to be unpaired.
  case SMEM_OP_BARRIER: return unknown_value(here, id, here->tr->lessons->insts[id], NULL);
  case SMEM_OP_ACTIVE_MASK: return unknown_value(here, id, SCOPE_THREAD, "the active mask");
  default: break;
  }
  if (smem_op_has_effect(inst->op)) return unknown_value(here, id, SCOPE_THREAD, inst->name);
  value v = compute(here, here->tr->kernel->insts, here->values, id);
  if (!v.x) return pure_unknown(ex, id);
  return rests_on_window(here, inst, v.x) ? unknown_of_address(here, id) : v;
}

// Counting only the newest wait can miss a completion, but never invents one.
static void count_groups(thread_state *here, const smem_inst *inst) {
  value *slots = &here->values[here->tr->kernel->inst_count];
  term *committed = slots[GROUPS_COMMITTED].x;
  bool commits = inst->op == SMEM_OP_ASYNC_COMMIT;
  value *slot = &slots[commits ? GROUPS_COMMITTED : GROUPS_LANDED];
  term *next = term_plus(here->t, committed, commits ? 1 : -(wide)inst->imm);
  slot->x = inst->when == SMEM_NONE
                ? next
                : term_choice(here->t, here->values[inst->when].x, next, slot->x);
}

// Of a call with a mask.
static bool is_followed(const slice *f, const smem_inst *inst) {
  return inst->op == SMEM_OP_WARP_BARRIER || (f->options & SLICE_MASKS) ||
         (f->trusts_collectives && inst->op != SMEM_OP_LANES_MEET);
}

static void take_effect(executor *ex, smem_id id) {
  thread_state *here = ex->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  term *operand = NULL;
  switch (inst->op) {
  case SMEM_OP_ASYNC_COMMIT:
  case SMEM_OP_ASYNC_WAIT:
  case SMEM_OP_QUEUE_COMMIT:
  case SMEM_OP_QUEUE_WAIT:
  case SMEM_OP_FENCE:
    if (here->tr->is_stepwise)
      record(here, EVENT_PROGRESS, id);
    else if (here->tr->slice->has_async && smem_op_orders(inst->op) == SMEM_ORDERS_COPIES)
      count_groups(here, inst);
    break;
  case SMEM_OP_CLUSTER_BARRIER: record(here, inst->imm ? EVENT_AWAIT : EVENT_ARRIVAL, id); break;
  case SMEM_OP_BARRIER:
    if (is_counted_barrier(here->tr->slice, id))
      record(here, EVENT_ARRIVAL, id);
    else
      record(here, EVENT_BARRIER, id);
    break;
  case SMEM_OP_LANES_MEET:
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE:
  case SMEM_OP_WARP_BARRIER:
    if (!is_followed(here->tr->slice, inst)) {
      if (here->tr->is_stepwise) record(here, EVENT_PROGRESS, id);
      break;
    }
    operand = unsigned_operand(here, inst, 0);
    record(here, inst->op == SMEM_OP_WARP_BARRIER ? EVENT_WARP_BARRIER : EVENT_COLLECTIVE, id)
        ->mask = operand;
    break;
  case SMEM_OP_ASSUME:
  case SMEM_OP_CHECK: require(here, id, here->values[inst->operands[0]].x); break;
  case SMEM_OP_UNIFORM:
    operand = unsigned_operand(here, inst, 0);
    record(here, EVENT_UNIFORM, id)->agreed = operand;
    break;
  case SMEM_OP_RELEASE: execute_release(here, id); break;
  case SMEM_OP_NAMED_BARRIER: execute_named_barrier(here, id); break;
  case SMEM_OP_ACTIVE_MASK:
  case SMEM_OP_OWNED: break;
  default:
    if (!smem_op_has_effect(inst->op)) break;
    // Also an operation that nobody has taught the trace. The rest is proved if it is accepted.
    record(here, EVENT_UNMODELLED, id)->what =
        inst->name ? inst->name : smem_op_table[inst->op].text;
    forget_contents(ex->memory);
    here->may_lack_threads |= may_end_thread(inst);
  }
}

static void note_ballot(thread_state *here, smem_id id) {
  event *e = latest_event(here);
  SMEM_ASSERT(here->t->arena, e->kind == EVENT_COLLECTIVE && e->inst == id);
  e->votes_yes = here->values[here->tr->kernel->insts[id].operands[1]].x;
  e->result = here->values[id].x;
}

static void note_shuffle_up(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  event *e = latest_event(here);
  SMEM_ASSERT(here->t->arena, e->kind == EVENT_COLLECTIVE && e->inst == id);
  e->stored = signed_operand(here, inst, 1);
  e->amount = unsigned_operand(here, inst, 2);
  e->result = here->values[id].x;
}

static void note_active_mask(thread_state *here, smem_id id) {
  if (!here->tr->is_stepwise) record(here, EVENT_ACTIVE_MASK, id)->result = here->values[id].x;
}

static void note_active_shuffle(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  if (inst->imm != SMEM_SHUFFLE_INDEX) return;
  term *mask = here->values[inst->operands[0]].x;
  if (!mask->symbol || mask->symbol->origin != SMEM_OP_ACTIVE_MASK) return;
  term *source = source_lane(here, inst), *passed = signed_operand(here, inst, 1);
  if (!source) return;
  event *e = latest_event(here);
  SMEM_ASSERT(here->t->arena, e->kind == EVENT_COLLECTIVE && e->inst == id);
  e->active = mask;
  e->source = source;
  e->passed = passed;
  e->result = here->values[id].x;
}

void execute(executor *ex, smem_id id) {
  thread_state *here = ex->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  bool matters = here->tr->slice->insts[id].matters && inst->bits;
  if (!smem_op_has_effect(inst->op) && !matters) return;
  here->executed++;
  terms_spend(here->t, 2);
  term *guard = here->guard;
  if (inst->when != SMEM_NONE && here->tr->slice->insts[inst->when].matters)
    here->guard = term_and(here->t, guard, here->values[inst->when].x);
  if (smem_op_addresses(inst->op)) {
    execute_access(ex->memory, id);
  } else if (inst->op == SMEM_OP_CLAIM) {
    execute_claim(here, id);
  } else {
    take_effect(ex, id);
    if (matters) here->values[id] = evaluate(ex, id);
    if (matters && inst->op == SMEM_OP_VOTE && inst->imm == SMEM_VOTE_BALLOT) note_ballot(here, id);
    if (matters && may_pass_sum(here->tr->slice, inst)) note_shuffle_up(here, id);
    if (matters && inst->op == SMEM_OP_ACTIVE_MASK) note_active_mask(here, id);
    if (matters && inst->op == SMEM_OP_SHUFFLE) note_active_shuffle(here, id);
  }
  here->guard = guard;
}
