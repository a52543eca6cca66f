// Slices the kernel: an instruction matters if a shared address, a synchronisation, a mark or the
// control flow around them depends on it. A loop in which nothing matters is stepped over.
#include "trace/slice.h"

#include "trace/drains.h"
#include "trace/pointer_arguments.h"
#include "trace/stored_ranges.h"

enum { MAX_INDEX_DEPTH = 6 };

typedef struct {
  slice *f;
  smem_id *waiting;
  size_t waiting_count;
  bool *table_read; // for each root: a load from it matters
  bool stored_values, has_kept_pointers;
  const bool *thread_values; // null unless posts are wanted, and not yet needed
} slicer;

static void need(slicer *s, smem_id id) {
  if (id == SMEM_NONE || s->f->insts[id].matters) return;
  s->f->insts[id].matters = true;
  s->waiting[s->waiting_count++] = id;
}

static smem_id loop_of(const slice *f, smem_id id) {
  return f->kernel->blocks[f->insts[id].block].loop;
}

static void need_branches(slicer *s, smem_id loop, smem_id first, smem_id end) {
  for (const smem_block *b = s->f->kernel->blocks + first; b < s->f->kernel->blocks + end; b++)
    if (b->loop == loop && b->exit == SMEM_EXIT_BRANCH) need(s, b->condition);
}

static void enliven(slicer *s, smem_id id) {
  for (; id != SMEM_NONE && !s->f->loops[id].live; id = s->f->kernel->loops[id].parent) {
    s->f->loops[id].live = true;
    need_branches(s, id, s->f->kernel->loops[id].header, s->f->kernel->loops[id].end);
  }
}

static bool is_collective(const smem_inst *inst) {
  return inst->op == SMEM_OP_SHUFFLE || inst->op == SMEM_OP_VOTE;
}

static bool is_detaching(const smem_inst *inst) {
  return smem_op_orders(inst->op) == SMEM_ORDERS_QUEUE || inst->op == SMEM_OP_IN_BLOCK;
}

static bool is_split_barrier(const smem_inst *inst) {
  return smem_op_orders(inst->op) == SMEM_ORDERS_PHASES || is_detaching(inst);
}

static bool orders_accesses(const smem_inst *inst) {
  return smem_op_orders(inst->op) != SMEM_ORDERS_NOTHING;
}

static bool has_wanted_mask(const slice *f, const smem_inst *inst) {
  return (f->options & SLICE_MASKS) && smem_op_has(inst->op, SMEM_HAS_MASK);
}

static bool is_integer_word(const smem_inst *value) {
  return value->bits == 32 && !(value->flags & (SMEM_FLOATING | SMEM_POINTER));
}

bool may_pass_sum(const slice *f, const smem_inst *inst) {
  if (!(f->options & SLICE_SUMS) || inst->op != SMEM_OP_SHUFFLE || inst->imm != SMEM_SHUFFLE_UP)
    return false;
  const smem_inst *control = &f->kernel->insts[inst->operands[3]];
  return is_integer_word(inst) && control->op == SMEM_OP_CONST && control->imm == 0;
}

// The store of `counter++`, perhaps of a narrow counter.
static bool may_store_increment(const smem_inst *insts, const smem_inst *inst) {
  if (inst->op != SMEM_OP_STORE) return false;
  const smem_inst *sum = &insts[inst->operands[1]];
  if (sum->op == SMEM_OP_TRUNC) sum = &insts[sum->operands[0]];
  return sum->op == SMEM_OP_ADD && insts[sum->operands[1]].op == SMEM_OP_CONST &&
         insts[sum->operands[1]].imm == 1;
}

static void need_effect(slicer *s, smem_id id) {
  const smem_inst *inst = &s->f->kernel->insts[id];
  if (has_wanted_mask(s->f, inst)) {
    need(s, inst->operands[0]);
    enliven(s, loop_of(s->f, id));
  }
  if (is_collective(inst) && s->f->options & SLICE_STEPWISE) enliven(s, loop_of(s->f, id));
  if (inst->op == SMEM_OP_FENCE && !(s->f->options & SLICE_STEPWISE)) return;
  bool is_effect = orders_accesses(inst) ||
                   !smem_op_is(inst->op, SMEM_KINDS_VALUE | SMEM_KIND_ACCESS | SMEM_KIND_EXCHANGE);
  unsigned addresses = smem_op_addresses(inst->op);
  for (unsigned i = 0; i < addresses; i++)
    if (smem_may_touch_shared(s->f->addresses, inst, i)) {
      is_effect = true;
      need(s, inst->operands[i]);
    }
  if (inst->op == SMEM_OP_OWNED || !is_effect) return;
  enliven(s, loop_of(s->f, id));
  need(s, inst->when);
  if (inst->op == SMEM_OP_CLAIM) need(s, id);
  if (inst->op == SMEM_OP_UNMODELLED || inst->op == SMEM_OP_BARRIER ||
      inst->op == SMEM_OP_ASYNC_COPY)
    return;
  if (s->f->options & SLICE_SUMS && inst->op == SMEM_OP_STORE &&
      (is_integer_word(&s->f->kernel->insts[inst->operands[1]]) ||
       may_store_increment(s->f->kernel->insts, inst)))
    need(s, inst->operands[1]);
  if ((inst->op == SMEM_OP_ATOMIC || (inst->op == SMEM_OP_STORE && !s->stored_values)) &&
      s->f->kernel->insts[inst->operands[1]].op != SMEM_OP_CONST)
    return;
  for (uint32_t i = addresses; i < inst->operand_count; i++) need(s, inst->operands[i]);
}

static void need_table(slicer *s, smem_id local) {
  const smem_kernel *kernel = s->f->kernel;
  if (local == SMEM_NONE || s->table_read[local]) return;
  s->table_read[local] = s->f->reads_tables = true;
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (smem_op_addresses(inst->op) && smem_op_writes(inst->op, 0) &&
        smem_private_local(s->f->addresses, inst->operands[0]) == local)
      need(s, id);
  }
}

static void need_collectives(slicer *s) {
  const smem_kernel *kernel = s->f->kernel;
  if (s->f->trusts_collectives) return;
  s->f->trusts_collectives = true;
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (is_collective(&kernel->insts[id])) {
      need(s, kernel->insts[id].operands[0]);
      enliven(s, loop_of(s->f, id));
    }
}

// A phi behind a loop needs to know by which edge, and with which values, the loop was left.
static void need_exit(slicer *s, smem_id block, uint32_t edge) {
  const smem_kernel *kernel = s->f->kernel;
  smem_id loop = kernel->blocks[kernel->blocks[block].predecessors[edge]].loop;
  for (; loop != SMEM_NONE && !loop_contains(&kernel->loops[loop], block);
       loop = kernel->loops[loop].parent) {
    s->f->loops[loop].has_results = true;
    enliven(s, loop);
  }
}

// Whether a load gives all threads one value depends on where the kernel writes through its
// pointer.
static void need_rival_writes(slicer *s, smem_id address) {
  const smem_addresses *all = s->f->addresses;
  smem_id root = all->of[address].root;
  if (root >= SMEM_LOST || !all->of[root].written || s->table_read[root] ||
      s->f->kernel->insts[root].op == SMEM_OP_OBJECT ||
      s->f->kernel->insts[root].op == SMEM_OP_LOCAL)
    return;
  s->table_read[root] = true;
  for (smem_id id = 0; id < s->f->kernel->inst_count; id++) {
    const smem_inst *inst = &s->f->kernel->insts[id];
    if (!smem_op_writes(inst->op, 0) || all->of[inst->operands[0]].root >= SMEM_LOST ||
        !smem_may_share_buffer(s->f->kernel, all->of[inst->operands[0]].root, root) ||
        s->f->doomed[s->f->insts[id].block])
      continue;
    need(s, inst->operands[0]);
    enliven(s, loop_of(s->f, id));
  }
}

static bool *find_thread_values(smem_arena *arena, const smem_kernel *kernel) {
  bool *varies = SMEM_NEW(arena, bool, kernel->inst_count);
  for (smem_id id = 0; id < kernel->inst_count; id++) {
    const smem_inst *inst = &kernel->insts[id];
    varies[id] = smem_op_has(inst->op, SMEM_NAMES_THREAD);
    for (uint32_t i = 0; i < inst->operand_count; i++) varies[id] |= varies[inst->operands[i]];
  }
  return varies;
}

// Roles steer each other by numbers that one thread posts in shared memory.
static void need_posts(slicer *s, smem_id address) {
  const slice *f = s->f;
  if (!s->thread_values || !f->addresses->of[address].shared) return;
  for (smem_id id = 0; id < f->kernel->inst_count; id++) {
    const smem_inst *inst = &f->kernel->insts[id];
    if (inst->op == SMEM_OP_STORE && smem_may_touch_shared(f->addresses, inst, 0) &&
        !s->thread_values[inst->operands[0]] && !f->doomed[f->insts[id].block] &&
        !(f->kernel->insts[inst->operands[1]].flags & SMEM_FLOATING))
      need(s, inst->operands[1]);
  }
  s->thread_values = NULL;
}

static void need_kept_pointers(slicer *s) {
  const slice *f = s->f;
  for (smem_id id = 0; id < f->kernel->inst_count && !s->has_kept_pointers; id++) {
    const smem_inst *inst = &f->kernel->insts[id];
    if (inst->op == SMEM_OP_STORE && smem_may_touch_shared(f->addresses, inst, 0) &&
        f->kernel->insts[inst->operands[1]].flags & SMEM_POINTER && !f->doomed[f->insts[id].block])
      need(s, inst->operands[1]);
  }
  s->has_kept_pointers = true;
}

static void need_inputs(slicer *s, smem_id id) {
  slice *f = s->f;
  const smem_inst *inst = &f->kernel->insts[id];
  enliven(s, loop_of(f, id));
  const bool is_followed =
      is_collective(inst) && (may_agree_across_lanes(inst) || may_pass_sum(f, inst));
  if (is_followed) need_collectives(s);
  if (inst->op == SMEM_OP_LOAD) need_table(s, smem_private_local(f->addresses, inst->operands[0]));
  if (inst->op == SMEM_OP_LOAD) need_rival_writes(s, inst->operands[0]);
  if (inst->op == SMEM_OP_LOAD) need_posts(s, inst->operands[0]);
  if (inst->op == SMEM_OP_LOAD && may_load_shared_address(f, id)) need_kept_pointers(s);
  if (inst->op == SMEM_OP_BARRIER || (is_collective(inst) && !is_followed)) return;
  need(s, inst->when);
  for (uint32_t i = 0; i < inst->operand_count; i++) {
    need(s, inst->operands[i]);
    if (inst->op == SMEM_OP_PHI) need_exit(s, f->insts[id].block, i);
  }
}

bool may_agree_across_lanes(const smem_inst *inst) {
  return inst->op == SMEM_OP_VOTE || inst->imm == SMEM_SHUFFLE_INDEX;
}

static void find_doomed_blocks(slice *f) {
  for (smem_id id = f->kernel->block_count; id-- > 0;) {
    const smem_block *b = &f->kernel->blocks[id];
    bool may_return = b->exit == SMEM_EXIT_RETURN;
    for (smem_id inst = b->first; inst < b->end; inst++)
      may_return |= may_end_thread(&f->kernel->insts[inst]);
    if (may_return) continue;
    f->doomed[id] = true;
    f->aborts[id] = b->exit != SMEM_EXIT_UNREACHABLE;
    for (unsigned i = 0; i < successor_count(b); i++) {
      f->doomed[id] &= b->successors[i] > id && f->doomed[b->successors[i]];
      f->aborts[id] &= b->successors[i] > id && f->aborts[b->successors[i]];
    }
  }
  // A kernel that always traps has nothing to skip.
  f->doomed[0] = false;
}

static void find_exits(slice *f, smem_id id) {
  const smem_block *b = &f->kernel->blocks[id];
  for (unsigned i = 0; i < successor_count(b); i++) {
    smem_id target = b->successors[i];
    for (smem_id loop = b->loop;
         loop != SMEM_NONE && !f->doomed[target] && !loop_contains(&f->kernel->loops[loop], target);
         loop = f->kernel->loops[loop].parent) {
      smem_id *exit = &f->loops[loop].exit;
      *exit = *exit == SMEM_NONE || *exit == target ? target : SMEM_LOST;
    }
  }
}

static bool varies_in_loop(const slice *f, smem_id id, smem_id loop) {
  return loop_contains(&f->kernel->loops[loop], f->insts[id].block);
}

// A set-up is followed for each thread and iteration where it stands.
static bool signals_in(const slice *f, smem_id id, smem_id loop) {
  const smem_inst *inst = &f->kernel->insts[id];
  if (inst->op == SMEM_OP_MBARRIER_TEST) return loop_of(f, id) != loop;
  return inst->op != SMEM_OP_MBARRIER_INIT &&
         !smem_op_is(inst->op, SMEM_KIND_ACCESS | SMEM_KIND_MARK) &&
         inst->op != SMEM_OP_WARP_BARRIER && orders_accesses(inst);
}

static bool accesses_shared(const slice *f, const smem_inst *inst) {
  return smem_op_addresses(inst->op) && smem_may_touch_shared(f->addresses, inst, 0);
}

static bool has_varying_index(const slice *f, smem_id address, smem_id loop) {
  const smem_inst *insts = f->kernel->insts;
  for (; insts[address].op == SMEM_OP_OFFSET; address = insts[address].operands[0]) {
    const smem_id index = insts[address].operands[1];
    if (insts[index].op != SMEM_OP_CONST && varies_in_loop(f, index, loop)) return true;
  }
  return false;
}

// As in `s[places[i]]`, where each iteration takes another entry of a local table.
static bool comes_from_table(const slice *f, smem_id id, smem_id loop, unsigned depth) {
  const smem_inst *inst = &f->kernel->insts[id];
  if (!varies_in_loop(f, id, loop) || inst->op == SMEM_OP_PHI || !depth) return false;
  if (inst->op == SMEM_OP_LOAD)
    return smem_private_local(f->addresses, inst->operands[0]) != SMEM_NONE &&
           has_varying_index(f, inst->operands[0], loop);
  for (uint32_t i = 0; i < inst->operand_count; i++)
    if (comes_from_table(f, inst->operands[i], loop, depth - 1)) return true;
  return false;
}

// A radix sort's passes are alike, whichever digit of a key each takes, and each has a long scan.
static bool takes_digit_of_key(const slice *f, const smem_inst *inst) {
  const smem_inst *key = &f->kernel->insts[inst->operands[0]];
  return f->options & SLICE_SUMS && (inst->op == SMEM_OP_LSHR || inst->op == SMEM_OP_ASHR) &&
         key->op == SMEM_OP_LOAD;
}

static void describe_in_loop(slice *f, smem_id id, smem_id loop) {
  const smem_inst *inst = &f->kernel->insts[id];
  sliced_loop *l = &f->loops[loop];
  bool matters = f->insts[id].matters,
       writes = smem_op_addresses(inst->op) && smem_op_writes(inst->op, 0);
  l->synchronises |= orders_accesses(inst) || (is_collective(inst) && f->trusts_collectives);
  l->synchronises |= has_wanted_mask(f, inst);
  l->has_results |= inst->op == SMEM_OP_ASYNC_COMMIT || inst->op == SMEM_OP_ASYNC_WAIT;
  l->signals |= signals_in(f, id, loop) && !f->doomed[f->insts[id].block];
  // A fence can only cover the work that follows it if its loop is stepped.
  l->has_fence |= inst->op == SMEM_OP_FENCE;
  l->signals |= l->has_fence && smem_has_own_proxy(smem_queue_of(inst));
  l->acts |=
      (smem_op_addresses(inst->op) || orders_accesses(inst)) && inst->op != SMEM_OP_MBARRIER_TEST;
  l->writes_shared |= smem_may_do_anything(inst);
  l->writes_elsewhere |= smem_may_do_anything(inst);
  l->writes_shared |= writes && smem_may_touch_shared(f->addresses, inst, 0);
  l->writes_elsewhere |= writes && smem_may_touch_elsewhere(f->addresses, inst, 0);
  if (matters && smem_op_has(inst->op, SMEM_DIVIDES | SMEM_SHIFTS) && !takes_digit_of_key(f, inst))
    l->wants_constants |= varies_in_loop(f, inst->operands[1], loop);
  l->toggles |= matters && inst->op == SMEM_OP_XOR && inst->bits > 1 &&
                f->kernel->insts[inst->operands[0]].op == SMEM_OP_PHI &&
                varies_in_loop(f, inst->operands[0], loop);
  if (f->reads_tables && writes && loop_of(f, id) == loop && accesses_shared(f, inst))
    l->wants_constants |= comes_from_table(f, inst->operands[0], loop, MAX_INDEX_DEPTH);
  if (matters && writes && smem_private_local(f->addresses, inst->operands[0]) != SMEM_NONE)
    l->wants_constants = l->fills_table = l->has_results = true;
}

static void describe(slice *f, smem_id id) {
  const smem_inst *inst = &f->kernel->insts[id];
  if (inst->op == SMEM_OP_THREAD_IDX && f->insts[id].matters) f->uses_axis[inst->imm] = true;
  f->has_split_barriers |= is_split_barrier(inst) || is_counted_barrier(f, id);
  f->has_unmodelled |= smem_may_do_anything(inst);
  f->has_detached |= is_detaching(inst);
  f->has_async |= inst->op == SMEM_OP_ASYNC_COPY && !(f->options & SLICE_STEPWISE);
  f->has_warp_operations |= inst->op == SMEM_OP_WARP_BARRIER || is_collective(inst);
  for (smem_id loop = loop_of(f, id); loop != SMEM_NONE; loop = f->kernel->loops[loop].parent)
    describe_in_loop(f, id, loop);
}

static bool may_raise_counter(const slice *f) {
  for (smem_id id = 0; id < f->kernel->inst_count; id++) {
    const smem_inst *inst = &f->kernel->insts[id];
    if (accesses_shared(f, inst) && (may_store_increment(f->kernel->insts, inst) ||
                                     (inst->op == SMEM_OP_ATOMIC && inst->imm == SMEM_ATOMIC_ADD)))
      return true;
  }
  return false;
}

// A scan of counters is followed access by access, so the short loops over a thread's items and
// counters have to be unrolled.
static void want_single_accesses(slice *f) {
  for (smem_id id = 0; id < f->kernel->inst_count; id++) {
    const smem_id loop = loop_of(f, id);
    if (loop != SMEM_NONE && !f->loops[loop].synchronises &&
        accesses_shared(f, &f->kernel->insts[id]))
      f->loops[loop].wants_constants = true;
  }
}

slice *slice_kernel(smem_arena *arena, const smem_kernel *kernel, unsigned options) {
  slice *f = SMEM_NEW(arena, slice, 1);
  f->kernel = kernel;
  f->options = options;
  f->insts = SMEM_NEW(arena, sliced_inst, kernel->inst_count);
  f->loops = SMEM_NEW(arena, sliced_loop, kernel->loop_count);
  f->doomed = SMEM_NEW(arena, bool, kernel->block_count);
  f->aborts = SMEM_NEW(arena, bool, kernel->block_count);
  for (smem_id b = 0; b < kernel->block_count; b++)
    for (smem_id id = kernel->blocks[b].first; id < kernel->blocks[b].end; id++)
      f->insts[id].block = b;
  f->addresses = smem_follow_addresses(arena, kernel);
  find_doomed_blocks(f);
  for (smem_id loop = 0; loop < kernel->loop_count; loop++) f->loops[loop].exit = SMEM_NONE;
  for (smem_id b = 0; b < kernel->block_count; b++) find_exits(f, b);

  slicer s = {.f = f,
              .waiting = SMEM_NEW(arena, smem_id, kernel->inst_count),
              .table_read = SMEM_NEW(arena, bool, kernel->inst_count),
              .stored_values = options & SLICE_STORED_VALUES,
              .thread_values = options & SLICE_STEPWISE ? find_thread_values(arena, kernel) : NULL};
  need_branches(&s, SMEM_NONE, 0, kernel->block_count);
  for (smem_id loop = 0; loop < kernel->loop_count; loop++)
    if (f->loops[loop].exit >= SMEM_LOST) {
      f->loops[loop].has_results = true;
      enliven(&s, loop);
    }
  for (smem_id id = 0; id < kernel->inst_count; id++)
    if (!f->doomed[f->insts[id].block]) need_effect(&s, id);
  while (s.waiting_count) need_inputs(&s, s.waiting[--s.waiting_count]);
  for (smem_id id = 0; id < kernel->inst_count; id++) describe(f, id);
  if (options & SLICE_SUMS && may_raise_counter(f)) want_single_accesses(f);
  if (f->has_async) find_drained(arena, f);
  f->stored = find_stored_ranges(arena, f);
  f->is_inspected = find_inspected_pointers(arena, f);
  return f;
}
