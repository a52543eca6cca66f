// A load is an unknown function of its address and of the memory's version.
#include "trace/accesses.h"

#include "ir/extent.h"
#include "trace/arrivals.h"
#include "trace/claims.h"
#include "trace/integers.h"
#include "trace/kept_pointers.h"
#include "trace/targets.h"
#include "trace/unknowns.h"

typedef struct {
  symbol *by_size[9];
} memory_version;

struct memory_model {
  thread_state *here;
  memory_version *versions;  // for each region, then one for memory elsewhere
  memory_version unchanging; // of what the kernel never writes
  local_tables *tables;
};

memory_model *memory_model_new(thread_state *here) {
  smem_arena *arena = here->t->arena;
  memory_model *memory = SMEM_NEW(arena, memory_model, 1);
  *memory = (memory_model){.here = here,
                           .versions =
                               SMEM_NEW(arena, memory_version, here->tr->kernel->object_count + 1),
                           .tables = local_tables_new(here->tr)};
  return memory;
}

local_tables *set_tables_aside(memory_model *memory) {
  local_tables *original = memory->tables;
  memory->tables = local_tables_copy(memory->here->tr, original);
  return original;
}

void put_tables_back(memory_model *memory, local_tables *tables) { memory->tables = tables; }

void forget_contents(memory_model *memory) {
  for (smem_id i = 0; i <= memory->here->tr->kernel->object_count; i++)
    memory->versions[i] = (memory_version){0};
}

static memory_version *version_of(memory_model *memory, smem_id region) {
  return &memory->versions[region == REGION_ELSEWHERE ? memory->here->tr->kernel->object_count
                                                      : region];
}

void forget_writes(memory_model *memory, smem_id loop) {
  thread_state *here = memory->here;
  const smem_kernel *kernel = here->tr->kernel;
  const slice *f = here->tr->slice;
  for (smem_id region = 0; f->loops[loop].writes_shared && region < kernel->object_count; region++)
    *version_of(memory, region) = (memory_version){0};
  if (f->loops[loop].writes_elsewhere) *version_of(memory, REGION_ELSEWHERE) = (memory_version){0};
  smem_id end = kernel->blocks[kernel->loops[loop].end - 1].end;
  for (smem_id id = kernel->blocks[kernel->loops[loop].header].first; id < end; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!f->insts[id].matters || !smem_op_addresses(inst->op) || !smem_op_writes(inst->op, 0))
      continue;
    smem_id local = smem_private_local(f->addresses, inst->operands[0]);
    if (local != SMEM_NONE) forget_local(memory->tables, local);
  }
}

static term *quantity(thread_state *here, smem_quantity given, bool is_signed) {
  if (given.inst == SMEM_NONE) return term_constant(here->t, given.constant);
  return (is_signed ? as_signed : as_unsigned)(here, here->values[given.inst],
                                               bits_of(here, given.inst));
}

static void describe_shared_access(thread_state *here, event *e) {
  const smem_inst *inst = &here->tr->kernel->insts[e->inst];
  smem_extent extent = smem_extent_of(here->tr->kernel, inst);
  e->size = quantity(here, extent.bytes, false);
  e->guard = term_and(here->t, e->guard, term_at_least(here->t, e->size, 1));

  e->is_setup = inst->op == SMEM_OP_MBARRIER_INIT;
  bool has_value = inst->op == SMEM_OP_STORE || inst->op == SMEM_OP_ATOMIC || e->is_setup;
  if (has_value && here->tr->slice->insts[inst->operands[1]].matters)
    e->stored = signed_operand(here, inst, 1);
  if (inst->op == SMEM_OP_ASYNC_COPY && !here->tr->is_stepwise)
    e->group = here->values[here->tr->kernel->inst_count + GROUPS_COMMITTED].x;
  e->queue = smem_queue_of(inst);
  if (smem_blocks_operand(inst) != SMEM_NONE)
    e->blocks = unsigned_operand(here, inst, smem_blocks_operand(inst));
  if (inst->op == SMEM_OP_OPERAND_READ) {
    e->descriptor = here->values[inst->operands[1]].x;
    e->shape = unsigned_operand(here, inst, 2);
  }
  e->by_any_lane = smem_op_has(inst->op, SMEM_BY_ANY_LANE);
  term *ahead =
      repeat_event(here, quantity(here, extent.rows, true), quantity(here, extent.pitch, true));
  e->on_claim = stays_on_claim(here, e->inst, e->operand, ahead, e->size);
}

// No pointer can write to the spaces of constants and of parameters.
static bool may_be_written(const slice *f, smem_id address) {
  const smem_id root = f->addresses->of[address].root;
  if (root >= SMEM_LOST) return f->addresses->writes_elsewhere;
  const smem_inst *start = &f->kernel->insts[root];
  const bool is_constant =
      start->op == SMEM_OP_GLOBAL && !f->kernel->globals[start->imm].in_global_space;
  return f->addresses->of[root].written || (f->addresses->writes_anywhere && !is_constant);
}

static const stored_range *range_of(const trace *tr, const smem_inst *load, const target *at) {
  const stored_range *range = at->offset ? &tr->slice->stored[at->region] : NULL;
  return range && !range->is_open && range->bytes == load->imm && load->bits == 8 * load->imm &&
                 !tr->lessons->read_unwritten[at->region]
             ? range
             : NULL;
}

// Without a race, every write that is before a load in the trace's order happens before it, and
// every other after it. So loads of one address with no write between them give one value, in any
// thread. On a checked object the proof excludes that race by itself: the first one could not yet
// have changed a value, and a load in a race that stays open is `racy` in the next trace. Other
// loads are marked `trusted`, and are checked afterwards; so are all in a kernel with split
// barriers, which can order accesses against the trace, or with effects that are not modelled, and
// all in a trace that only plans the checks of a kernel whose races were accepted.
static value loaded_value(memory_model *memory, smem_id id, const targets *all) {
  thread_state *here = memory->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  const slice *f = here->tr->slice;
  const target *at = &all->items[0];
  smem_id pointer = inst->operands[0], root = f->addresses->of[pointer].root;
  term *address = here->values[pointer].x;
  const char *guess =
      all->count && at->offset ? "a value loaded from shared memory" : "a loaded value";
  if (all->count && !at->offset && here->tr->lessons->racy[id])
    guess = "a value in global memory that this or another block may write meanwhile";
  if (inst->op == SMEM_OP_ATOMIC) guess = "the result of an atomic operation";
  if (inst->op != SMEM_OP_LOAD || all->count != 1 || at->lost || inst->when != SMEM_NONE ||
      inst->flags & SMEM_ATOMIC_ACCESS || here->tr->lessons->racy[id])
    return unknown_value(here, id, SCOPE_THREAD, guess);
  if (at->offset && (here->tr->is_stepwise || f->has_detached))
    return unknown_value(here, id, SCOPE_THREAD, guess);
  bool trusts_all = f->has_split_barriers || f->has_unmodelled || here->tr->may_race;
  bool contested =
      at->offset ? !here->tr->checked[at->region] || trusts_all : may_be_written(f, pointer);
  if (!at->offset) {
    value constant = load_constant(here, id, root, address);
    if (constant.x) return constant;
    bool may_be_local = root >= SMEM_LOST ? f->addresses->local_escapes
                                          : here->tr->kernel->insts[root].op == SMEM_OP_LOCAL;
    if (may_be_local || inst->flags & SMEM_VOLATILE || (contested && !is_uniform(address)))
      return unknown_value(here, id, SCOPE_THREAD, guess);
  }
  latest_event(here)->trusted = contested;
  latest_event(here)->is_stable = true;

  term *kept = at->offset && !contested && !here->tr->exact_facts && may_load_shared_address(f, id)
                   ? kept_pointer(here)
                   : NULL;
  latest_event(here)->is_forwarded = kept != NULL;
  if (kept) return (value){kept, IS_SIGNED};

  SMEM_ASSERT(here->t->arena, inst->imm <= 8);
  const bool changes = at->offset || contested;
  symbol **known =
      &(changes ? version_of(memory, at->region) : &memory->unchanging)->by_size[inst->imm];
  bool is_plain = !f->addresses->of[id].shared && inst->bits == 8 * inst->imm;
  symbol *contents = *known && is_plain ? *known : symbol_for(here, id, guess);
  if (is_plain) *known = contents;
  const stored_range *range = range_of(here->tr, inst, at);
  if (range) {
    contents->lo = 0;
    contents->hi = range->most;
    latest_event(here)->is_ranged = true;
  }
  term *args[MAX_FRAME_DEPTH + 2] = {at->offset ? at->offset : address};
  uint32_t count = 1;
  if (changes && !term_is_constant(here->tr->cluster_rank)) args[count++] = here->tr->cluster_rank;
  for (const frame *loop = here->frame; loop && changes; loop = loop->parent)
    if (at->offset ? loop->writes_shared : loop->writes_elsewhere) args[count++] = loop->counter;
  return value_of(here, term_apply(here->t, contents, args, count), inst->bits);
}

void execute_access(memory_model *memory, smem_id id) {
  thread_state *here = memory->here;
  const smem_inst *inst = &here->tr->kernel->insts[id];
  bool matters = here->tr->slice->insts[id].matters;
  targets all;
  for (unsigned operand = smem_op_addresses(inst->op); operand-- > 0;) {
    smem_id local = smem_private_local(here->tr->slice->addresses, inst->operands[operand]);
    bool writes = smem_op_writes(inst->op, operand);
    if (local != SMEM_NONE && !smem_may_touch_shared(here->tr->slice->addresses, inst, operand)) {
      if (matters && inst->bits) here->values[id] = load_local(here, memory->tables, id, local);
      if (matters && writes) write_local(here, memory->tables, id, local);
      continue;
    }
    find_targets(here, id, operand, &all);
    for (unsigned i = 0; i < all.count; i++) {
      event *e = record_at(here, EVENT_ACCESS, id, operand, &all, i);
      e->writes = writes;
      e->atomic = smem_op_has(inst->op, SMEM_IS_ATOMIC) || (inst->flags & SMEM_ATOMIC_ACCESS);
      if (writes) *version_of(memory, e->region) = (memory_version){0};
      if (writes && all.items[i].lost) {
        forget_contents(memory);
        here->tr->has_lost_write |= !here->probing;
      }
      if (e->offset) describe_shared_access(here, e);
    }
    bool is_mbarrier = smem_op_is(inst->op, SMEM_KIND_MBARRIER) && all.count;
    if (is_mbarrier) execute_mbarrier(here, id);
    if (!matters || !inst->bits || is_mbarrier) continue;
    here->values[id] = loaded_value(memory, id, &all);
    if (inst->op == SMEM_OP_ATOMIC && all.count == 1 && inst->bits >= 32)
      latest_event(here)->result = here->values[id].x;
    if (inst->op == SMEM_OP_LOAD && all.count == 1 &&
        (here->tr->is_stepwise || here->tr->slice->options & SLICE_SUMS) &&
        latest_event(here)->offset && inst->bits == 8 * inst->imm &&
        !(inst->flags & SMEM_ATOMIC_ACCESS))
      latest_event(here)->result = here->values[id].x;
  }
}

void execute_release(thread_state *here, smem_id id) {
  term *bytes = signed_operand(here, &here->tr->kernel->insts[id], 1);
  targets all;
  find_targets(here, id, 0, &all);
  for (unsigned i = 0; i < all.count; i++)
    if (all.items[i].offset || all.items[i].lost)
      record_at(here, EVENT_RELEASE, id, 0, &all, i)->size = bytes;
}
