// Slicing starts from the shared accesses, the synchronisation and the assertions, and keeps what
// they depend on through values, branches and memory. A loop that only computes data disappears.
#include "run/program.h"

#include <string.h>

enum { LEAST_VECTOR_BYTES = 8 };

typedef struct {
  program *code;
  const smem_kernel *kernel;
  size_t pending_count; // instructions, and blocks numbered after them
  memory_set read;      // memory whose contents are used
} slicer;

bool run_is_constant(const smem_kernel *kernel, smem_id id) {
  const smem_op op = kernel->insts[id].op;
  return smem_op_is(op, SMEM_KIND_LEAF) && !smem_op_has(op, SMEM_NAMES_THREAD) &&
         (op != SMEM_OP_BLOCK_IDX || smem_cluster_size(kernel) == 1);
}

program *run_new_program(smem_arena *arena, const kernel_facts *facts) {
  const smem_kernel *kernel = facts->kernel;
  const size_t insts = kernel->inst_count, blocks = kernel->block_count;
  program *code = SMEM_NEW(arena, program, 1);
  *code = (program){.facts = facts,
                    .steps = SMEM_NEW(arena, step, 3 * insts + 3 * blocks + MAX_TRIAL_BARRIERS),
                    .blocks = SMEM_NEW(arena, program_block, blocks),
                    .slots = SMEM_NEW(arena, slot, insts),
                    .runs = SMEM_NEW(arena, bool, insts),
                    .needed = SMEM_NEW(arena, bool, insts),
                    .moves_data = SMEM_NEW(arena, bool, insts),
                    .counted = SMEM_NEW(arena, bool, kernel->loop_count),
                    .bypass = SMEM_NEW(arena, smem_id, kernel->loop_count),
                    .watched = SMEM_NEW(arena, smem_id, insts),
                    .pending = SMEM_NEW(arena, smem_id, insts + blocks),
                    .segment_of = SMEM_NEW(arena, uint32_t, insts)};
  return code;
}

static void keep_block(slicer *s, smem_id block) {
  if (s->code->blocks[block].matters) return;
  s->code->blocks[block].matters = true;
  s->code->pending[s->pending_count++] = s->kernel->inst_count + block;
}

static void keep_inst(slicer *s, smem_id id) {
  if (s->code->runs[id]) return;
  s->code->runs[id] = true;
  s->code->pending[s->pending_count++] = id;
}

static void keep_value(slicer *s, smem_id id) {
  s->code->needed[id] = true;
  s->read |= run_reads(s->code->facts, id);
  keep_inst(s, id);
}

static void keep_branch(slicer *s, smem_id block) {
  keep_block(s, block);
  if (s->kernel->blocks[block].exit != SMEM_EXIT_BRANCH) return;
  s->code->blocks[block].branch_matters = true;
  keep_value(s, s->kernel->blocks[block].condition);
}

// Whether the operand only supplies what is written to memory.
static bool is_data(const kernel_facts *facts, smem_id id, uint32_t operand) {
  switch (facts->kernel->insts[id].op) {
  case SMEM_OP_STORE:
  case SMEM_OP_FILL:
  case SMEM_OP_ASYNC_COPY: return operand == 1;
  case SMEM_OP_ATOMIC: return operand >= 1;
  case SMEM_OP_COPY: return operand == 1 && !(run_reads(facts, id) & SHARED_MEMORY);
  default: return false;
  }
}

static void keep_causes(slicer *s, smem_id id) {
  const kernel_facts *facts = s->code->facts;
  const smem_inst *inst = &s->kernel->insts[id];
  if (run_is_constant(s->kernel, id)) return;
  keep_block(s, facts->block_of[id]);
  if (inst->when != SMEM_NONE) keep_value(s, inst->when);
  const bool ignores_operands =
      inst->op == SMEM_OP_UNMODELLED ||
      (inst->op == SMEM_OP_UNKNOWN && !(inst->flags & SMEM_PURE) && !run_is_match(inst));
  for (uint32_t i = 0; i < inst->operand_count && (!ignores_operands || s->code->goal.uses); i++)
    if (!is_data(facts, id, i)) keep_value(s, inst->operands[i]);
  const smem_block *block = &s->kernel->blocks[facts->block_of[id]];
  for (uint32_t i = 0; inst->op == SMEM_OP_PHI && i < block->predecessor_count; i++)
    keep_branch(s, block->predecessors[i]);
}

static void drain(slicer *s) {
  while (s->pending_count) {
    const smem_id id = s->code->pending[--s->pending_count];
    if (id < s->kernel->inst_count) {
      keep_causes(s, id);
      continue;
    }
    const id_list *controllers = &s->code->facts->blocks[id - s->kernel->inst_count].controllers;
    for (size_t i = 0; i < controllers->count; i++) keep_branch(s, controllers->items[i]);
  }
}

static void keep_stored_data(slicer *s) {
  const kernel_facts *facts = s->code->facts;
  for (memory_set served = 0; drain(s), served != s->read;) {
    served = s->read;
    for (smem_id id = 0; id < s->kernel->inst_count; id++) {
      if (s->code->moves_data[id] || !(run_writes(facts, id) & served) ||
          facts->blocks[facts->block_of[id]].doomed)
        continue;
      s->code->moves_data[id] = true;
      s->read |= run_reads(facts, id);
      keep_inst(s, id);
      const smem_inst *inst = &s->kernel->insts[id];
      for (uint32_t i = 0; i < inst->operand_count; i++) keep_value(s, inst->operands[i]);
    }
  }
}

static bool always_runs(const program *code, smem_id id) {
  const smem_inst *inst = &code->facts->kernel->insts[id];
  // Atomics may order the others, and a phase counts the bytes of a load.
  if (code->goal.focus && !code->goal.focus[id] && smem_op_is(inst->op, SMEM_KIND_ACCESS) &&
      inst->op != SMEM_OP_ATOMIC && !(inst->flags & SMEM_ATOMIC_ACCESS) &&
      smem_queue_of(inst) != SMEM_QUEUE_LOADS && smem_queue_of(inst) != SMEM_QUEUE_MESSAGES)
    return false;
  switch (inst->op) {
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE:
  case SMEM_OP_LANES_MEET:
  case SMEM_OP_ACTIVE_MASK:
  case SMEM_OP_OWNED: return false;
  case SMEM_OP_UNKNOWN: return code->goal.uses && !(inst->flags & SMEM_PURE);
  default:
    return !smem_op_is(inst->op, SMEM_KINDS_VALUE | SMEM_KIND_ACCESS) ||
           smem_op_orders(inst->op) != SMEM_ORDERS_NOTHING ||
           ((run_reads(code->facts, id) | run_writes(code->facts, id)) & SHARED_MEMORY);
  }
}

bool run_may_be_skipped(const program *code, smem_id barrier) {
  return code->goal.races && (code->facts->blocks[code->facts->block_of[barrier]].varies ||
                              (code->goal.doubted && code->goal.doubted[barrier]));
}

static void count_iterations(slicer *s, smem_id block) {
  for (smem_id loop = s->kernel->blocks[block].loop; loop != SMEM_NONE;
       loop = s->kernel->loops[loop].parent)
    s->code->counted[loop] = true;
}

static void keep_observed(slicer *s, smem_id id) {
  keep_block(s, s->code->facts->block_of[id]);
  if (s->kernel->insts[id].bits)
    keep_value(s, id);
  else
    keep_inst(s, id);
}

// A call with a mask needs no more than that, unless its result is used.
static bool is_attended(const program *code, smem_id id) {
  return code->goal.masks && smem_op_has(code->facts->kernel->insts[id].op, SMEM_HAS_MASK) &&
         !code->facts->blocks[code->facts->block_of[id]].doomed;
}

static void keep_checked_uses(slicer *s, smem_id id) {
  const smem_inst *inst = &s->kernel->insts[id];
  const uint8_t *doubtful = s->code->goal.doubtful_addresses;
  if (doubtful && doubtful[id] && (inst->alignment[0] | inst->alignment[1]) >= LEAST_VECTOR_BYTES &&
      !((run_reads(s->code->facts, id) | run_writes(s->code->facts, id)) & LOCAL_MEMORY))
    keep_inst(s, id);
  if (!is_attended(s->code, id)) return;
  keep_block(s, s->code->facts->block_of[id]);
  keep_value(s, inst->operands[0]);
}

static void keep_roots(slicer *s) {
  program *code = s->code;
  const kernel_facts *facts = code->facts;
  bool after_skippable_barrier = false;
  for (smem_id b = 0; b < s->kernel->block_count; b++) {
    const smem_block *block = &s->kernel->blocks[b];
    if (facts->blocks[b].doomed) continue;
    for (smem_id id = block->first; id < block->end; id++) {
      const smem_op op = s->kernel->insts[id].op;
      if (always_runs(code, id)) keep_inst(s, id);
      keep_checked_uses(s, id);
      if (code->goal.observed && code->goal.observed[id]) keep_observed(s, id);
      const bool skippable = op == SMEM_OP_BARRIER && run_may_be_skipped(code, id);
      if (skippable || op == SMEM_OP_UNIFORM) count_iterations(s, b);
      after_skippable_barrier |= skippable;
      const memory_set touched = run_reads(facts, id) | run_writes(facts, id);
      if (after_skippable_barrier && touched && !(touched & LOCAL_MEMORY)) {
        code->watched[code->watch_count++] = id;
        keep_block(s, b);
      }
    }
    if (block->exit == SMEM_EXIT_BRANCH &&
        (code->goal.uses || facts->blocks[block->successors[0]].doomed ||
         facts->blocks[block->successors[1]].doomed))
      keep_branch(s, b);
  }
  for (unsigned i = 0; i < code->goal.barrier_count; i++)
    keep_block(s, code->goal.barriers[i].block);
}

static bool only_looks(const smem_inst *inst) {
  if (inst->op == SMEM_OP_LOAD) return !(inst->flags & (SMEM_VOLATILE | SMEM_ATOMIC_ACCESS));
  return !smem_op_has_effect(inst->op) || inst->op == SMEM_OP_READ_ROWS ||
         inst->op == SMEM_OP_OWNED;
}

// The rest of a run is the same without such a loop, so leaving it out can only hide a fault.
static smem_id bypass_of(const program *code, smem_id loop) {
  const smem_kernel *kernel = code->facts->kernel;
  smem_id exit = SMEM_NONE;
  for (smem_id b = kernel->loops[loop].header; b < kernel->loops[loop].end; b++) {
    const smem_block *block = &kernel->blocks[b];
    for (smem_id id = block->first; id < block->end; id++)
      if (code->runs[id] && !only_looks(&kernel->insts[id])) return SMEM_NONE;
    for (unsigned i = 0; i < code->goal.barrier_count; i++)
      if (code->goal.barriers[i].block == b) return SMEM_NONE;
    for (unsigned i = 0; i < run_successor_count(block); i++) {
      const smem_id next = block->successors[i];
      if (run_loop_holds(kernel, loop, next)) continue;
      if (exit != SMEM_NONE && exit != next) return SMEM_NONE;
      exit = next;
    }
  }
  if (exit == SMEM_NONE) return SMEM_NONE;
  const smem_block *after = &kernel->blocks[exit];
  for (smem_id id = after->first; id < after->end && kernel->insts[id].op == SMEM_OP_PHI; id++)
    if (code->needed[id]) return SMEM_NONE;
  return exit;
}

// The warps of a warpgroup meet to commit.
static bool may_wait(smem_op op) {
  return smem_op_has(op, SMEM_WAITS) || op == SMEM_OP_QUEUE_COMMIT;
}

static uint32_t add_trial_barriers(program *code, uint32_t count, smem_id block, smem_id before) {
  for (unsigned i = 0; i < code->goal.barrier_count; i++) {
    const trial_barrier *barrier = &code->goal.barriers[i];
    if (barrier->block != block || barrier->before != before) continue;
    code->steps[count++] = (step){
        .kind = barrier->warp_only ? STEP_TRIAL_WARP_BARRIER : STEP_TRIAL_BARRIER, .id = SMEM_NONE};
  }
  return count;
}

// A segment is a run of steps that no other warp interrupts.
static uint32_t list_steps(program *code) {
  const smem_kernel *kernel = code->facts->kernel;
  uint32_t count = 0, segment = 0, watch = 0;
  for (smem_id b = 0; b < kernel->block_count; b++) {
    const smem_block *block = &kernel->blocks[b];
    code->blocks[b].start = count;
    segment++;
    const bool *observed = code->goal.observed;
    if (observed) code->steps[count++] = (step){.kind = STEP_TELL_BLOCK, .id = b};
    for (smem_id id = block->first; id < block->end; id++) {
      const uint32_t before = count;
      count = add_trial_barriers(code, count, b, id);
      segment += count != before;
      if (watch < code->watch_count && code->watched[watch] == id)
        code->steps[count++] = (step){.kind = STEP_WATCH, .id = id, .watch = watch++};
      const smem_op op = kernel->insts[id].op;
      code->segment_of[id] = segment;
      if (!code->runs[id]) continue;
      if (op != SMEM_OP_PHI && !run_is_constant(kernel, id))
        code->steps[count++] = (step){.kind = STEP_INST, .id = id};
      if (observed && observed[id]) code->steps[count++] = (step){.kind = STEP_TELL_INST, .id = id};
      segment += may_wait(op);
    }
    const uint32_t before = count;
    count = add_trial_barriers(code, count, b, block->end);
    segment += count != before;
    const bool branches = code->blocks[b].branch_matters;
    const bool skips = block->exit == SMEM_EXIT_BRANCH && !branches;
    const bool returns =
        skips ? code->facts->blocks[b].join == SMEM_NONE : block->exit == SMEM_EXIT_RETURN;
    if (observed && returns) code->steps[count++] = (step){.kind = STEP_TELL_RETURN, .id = b};
    code->steps[count++] = (step){.kind = skips ? STEP_SKIP : STEP_EXIT, .id = b};
    if (!branches) continue;
    if (code->facts->blocks[b].join != SMEM_NONE)
      code->blocks[code->facts->blocks[b].join].is_join = true;
    if (code->segment_of[block->condition] != segment) code->slots[block->condition] = SLOT_PRIVATE;
  }
  return count;
}

static void find_private_values(program *code) {
  const smem_kernel *kernel = code->facts->kernel;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!code->runs[id]) continue;
    if (inst->op == SMEM_OP_PHI || may_wait(inst->op)) code->slots[id] = SLOT_PRIVATE;
    for (uint32_t i = 0; i <= inst->operand_count; i++) {
      const smem_id used = i < inst->operand_count ? inst->operands[i] : inst->when;
      if (used != SMEM_NONE &&
          (inst->op == SMEM_OP_PHI || code->segment_of[used] != code->segment_of[id]))
        code->slots[used] = SLOT_PRIVATE;
    }
  }
}

static void assign_slots(program *code) {
  const smem_kernel *kernel = code->facts->kernel;
  size_t constants = CONSTANT_BYTES;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    if (!code->needed[id]) code->slots[id] = SLOT_UNUSED;
    if (!code->needed[id] || !run_is_constant(kernel, id)) continue;
    code->slots[id] = (slot)constants;
    constants += CONSTANT_BYTES;
  }
  // Phis are copied between segments, when no short-lived value is alive.
  code->phi_scratch = (slot)constants;
  code->common_bytes = constants;
  code->private_bytes = 0;
  size_t next = constants, next_phi = constants;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_op op = kernel->insts[id].op;
    if (id && code->segment_of[id] != code->segment_of[id - 1]) next = next_phi = constants;
    if (!code->needed[id] || run_is_constant(kernel, id)) continue;
    if (code->slots[id] == SLOT_PRIVATE) {
      code->slots[id] |= (slot)code->private_bytes;
      code->private_bytes += sizeof(warp_register);
    } else {
      code->slots[id] = (slot)next;
      next += sizeof(warp_register);
    }
    if (op == SMEM_OP_PHI) next_phi += sizeof(warp_register);
    if (next > code->common_bytes) code->common_bytes = next;
    if (next_phi > code->common_bytes) code->common_bytes = next_phi;
  }
}

static void fill_step(const program *code, step *into) {
  const smem_kernel *kernel = code->facts->kernel;
  if (into->kind == STEP_EXIT && kernel->blocks[into->id].exit == SMEM_EXIT_BRANCH)
    into->in[0] = code->slots[kernel->blocks[into->id].condition];
  if (into->kind == STEP_TELL_INST) into->in[0] = code->slots[into->id];
  if (into->kind != STEP_INST) return;
  const smem_inst *inst = &kernel->insts[into->id];
  into->to = code->slots[into->id];
  if (inst->when != SMEM_NONE) into->when = code->slots[inst->when];
  for (uint32_t i = 0; i < inst->operand_count && i < 4; i++)
    into->in[i] = code->slots[inst->operands[i]];
}

void run_plan(program *code, const program_goal *goal) {
  const smem_kernel *kernel = code->facts->kernel;
  code->goal = *goal;
  code->watch_count = 0;
  memset(code->blocks, 0, kernel->block_count * sizeof *code->blocks);
  memset(code->slots, 0, kernel->inst_count * sizeof *code->slots);
  memset(code->runs, 0, kernel->inst_count);
  memset(code->needed, 0, kernel->inst_count);
  memset(code->moves_data, 0, kernel->inst_count);
  memset(code->counted, 0, kernel->loop_count);

  slicer s = {.code = code, .kernel = kernel};
  s.read = goal->stored_values;
  if (goal->uses) s.read = ~(memory_set)0;
  keep_roots(&s);
  keep_stored_data(&s);
  for (smem_id id = 0; id < kernel->inst_count; id++) code->runs[id] |= is_attended(code, id);
  for (smem_id loop = 0; loop < kernel->loop_count; loop++)
    code->bypass[loop] = bypass_of(code, loop);
  const uint32_t count = list_steps(code);
  find_private_values(code);
  assign_slots(code);
  for (uint32_t i = 0; i < count; i++) fill_step(code, &code->steps[i]);
}
