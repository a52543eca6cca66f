// Sets up a run and takes the warps in turn until none can go on.
#include "run/machine.h"

#include <string.h>

enum { TURN_STEPS = 2048, TURNS_TO_SHOW = 4, MAX_FAULTS = 512, MAX_REGISTER_BYTES = 96 << 20 };

void *run_reserve(interpreter *m, buffer *memory, size_t bytes) {
  if (!memory->bytes || bytes > memory->capacity) {
    memory->capacity = bytes > 2 * memory->capacity ? bytes : 2 * memory->capacity;
    memory->bytes = smem_alloc(m->arena, memory->capacity, 1);
  }
  return memory->bytes;
}

interpreter *run_new_interpreter(smem_arena *arena, const program *code) {
  const smem_kernel *kernel = code->facts->kernel;
  interpreter *m = SMEM_NEW(arena, interpreter, 1);
  m->arena = arena;
  m->kernel = kernel;
  m->facts = code->facts;
  m->code = code;
  m->last_fault = SMEM_NEW(arena, uint32_t, kernel->inst_count);
  m->releases = SMEM_NEW(arena, release_state, kernel->object_count);
  m->result.visits = SMEM_NEW(arena, uint8_t, kernel->block_count);
  m->result.warp_visits = SMEM_NEW(arena, uint8_t, kernel->block_count);
  run_lay_out_memory(m);
  return m;
}

void run_stop(interpreter *m, run_end end) {
  if (end > m->result.end) m->result.end = end;
  m->stopped = true;
}

void run_end_if_shown(interpreter *m) {
  // A skipped barrier, which may be the cause, only shows after the barrier.
  if (m->suspects_skip) return;
  m->result.ended_at_race = m->controls.ends_at_race && m->raced;
  if (m->result.ended_at_race ||
      (m->controls.sought != SMEM_NONE && m->last_fault[m->controls.sought]))
    run_stop(m, RUN_CUT_SHORT);
}

void run_break_condition(interpreter *m, smem_id condition) {
  m->result.broken = condition;
  run_stop(m, RUN_IMPOSSIBLE);
}

void run_give_up(cursor *c, lane_set lanes) {
  c->lanes &= ~lanes;
  c->w->alive &= ~lanes;
  if (lanes && c->m->result.end == RUN_FINISHED) c->m->result.end = RUN_CUT_SHORT;
}

fault *run_add_fault(interpreter *m, const fault *found) {
  run_result *result = &m->result;
  for (uint32_t i = m->last_fault[found->inst]; i; i = result->faults.items[i - 1].next) {
    fault *known = &result->faults.items[i - 1];
    if (known->kind == found->kind && known->other == found->other &&
        known->object == found->object)
      return known;
  }
  if (result->faults.count == MAX_FAULTS) return NULL;
  m->raced |= found->kind == FAULT_RACE;
  SMEM_PUSH(m->arena, result->faults, *found);
  fault *added = &result->faults.items[result->faults.count - 1];
  added->phase = m->phase;
  added->next = m->last_fault[found->inst];
  m->last_fault[found->inst] = (uint32_t)result->faults.count;
  return added;
}

void run_note_effect(interpreter *m, uint64_t where, uint64_t value) {
  m->result.effects += mix_bits(mix_bits(where) + value);
}

void run_make_ready(warp *w, uint32_t at, lane_set lanes) {
  if (!lanes) return;
  unsigned i = w->group_count;
  while (i > 0 && w->groups[i - 1].at < at) i--;
  if (i > 0 && w->groups[i - 1].at == at) {
    w->groups[i - 1].lanes |= lanes;
    return;
  }
  for (unsigned moved = w->group_count++; moved > i; moved--)
    w->groups[moved] = w->groups[moved - 1];
  w->groups[i] = (lane_group){at, lanes};
}

static scalar constant_value(interpreter *m, smem_id id) {
  const smem_inst *inst = &m->kernel->insts[id];
  const run_setup *setup = m->setup;
  switch (inst->op) {
  case SMEM_OP_CONST: return (scalar){.bits = inst->imm};
  case SMEM_OP_BLOCK_DIM: return setup->block[inst->imm];
  case SMEM_OP_BLOCK_IDX: return setup->block_index[inst->imm];
  case SMEM_OP_GRID_DIM: return setup->grid[inst->imm];
  case SMEM_OP_DYNAMIC_BYTES: return setup->dynamic_bytes;
  case SMEM_OP_PARAM: return setup->params[inst->imm];
  default: return run_address_of(m, id);
  }
}

static void load_constants(interpreter *m) {
  run_reserve(m, &m->common, m->code->common_bytes);
  warp_register *unused = m->common.bytes;
  unused->same = true;
  unused->lanes[0] = (scalar){.rests = RESTS_GUESS};
  for (smem_id id = 0; id < m->kernel->inst_count; id++)
    if (m->code->needed[id] && run_is_constant(m->kernel->insts[id].op))
      set_register(m, m->warps[0], m->code->slots[id], 0, constant_value(m, id));
}

static void start_warp(interpreter *m, unsigned index) {
  warp *w = m->warps[index];
  if (!w) {
    w = m->warps[index] = SMEM_NEW(m->arena, warp, 1);
    w->index = index;
    w->iterations = SMEM_NEW(m->arena, uint32_t, (size_t)m->kernel->loop_count *SMEM_WARP_SIZE);
    w->released = SMEM_NEW(m->arena, lane_set, m->kernel->object_count);
  }
  const unsigned left = m->thread_count - index * SMEM_WARP_SIZE;
  w->present = w->alive = left >= SMEM_WARP_SIZE ? ~(lane_set)0 : LANE_BIT(left) - 1;
  w->returned = w->returned_in_phase = 0;
  w->at_barrier = w->at_collective = w->at_named = w->at_mbarrier = 0;
  w->polled = w->informed = false;
  w->idle =
      (m->setup->idle_warps >> index & 1) && index + 1 < m->warp_count && !m->controls.on_request;
  w->registers = (unsigned char *)m->registers.bytes + index * m->code->private_bytes;
  memset(w->control, 0, sizeof w->control);
  memset(w->local_rests, 0, sizeof w->local_rests);
  memset(w->released, 0, m->kernel->object_count * sizeof *w->released);
  if (w->copies) memset(w->copies, 0, SMEM_WARP_SIZE * sizeof *w->copies);
  w->group_count = 0;
  run_make_ready(w, 0, w->present);
}

static void reset_result(interpreter *m) {
  run_result *result = &m->result;
  for (size_t i = 0; i < result->faults.count; i++) m->last_fault[result->faults.items[i].inst] = 0;
  result->faults.count = 0;
  result->end = RUN_FINISHED;
  result->broken = SMEM_NONE;
  result->bytes_written = 0;
  result->effects = 0;
  result->has_wish = result->ended_at_race = result->met_rival = false;
  // Setting up costs time too.
  result->steps = 16 + m->kernel->inst_count / 32;
  memset(result->visits, 0, m->kernel->block_count);
  memset(result->warp_visits, 0, m->kernel->block_count);
}

static bool start(interpreter *m, const run_setup *setup) {
  m->setup = setup;
  m->run++;
  m->stopped = m->raced = m->suspects_skip = m->any_released = false;
  m->phase = 0;
  m->guesses = 0;
  m->thread_count = (unsigned)(setup->block[0].bits * setup->block[1].bits * setup->block[2].bits);
  m->warp_count = (m->thread_count + SMEM_WARP_SIZE - 1) / SMEM_WARP_SIZE;
  reset_result(m);
  const size_t register_bytes = m->code->private_bytes * m->warp_count;
  if (register_bytes + m->code->common_bytes > MAX_REGISTER_BYTES || !run_reset_memory(m))
    return false;
  run_reserve(m, &m->registers, register_bytes);
  for (unsigned i = 0; i < m->warp_count; i++) start_warp(m, i);
  load_constants(m);
  run_reset_order(m);
  for (smem_id i = 0; i < m->kernel->object_count; i++) m->releases[i].inst = SMEM_NONE;
  watch_state *watches = run_reserve(m, &m->watches, m->code->watch_count * sizeof *watches);
  for (uint32_t i = 0; i < m->code->watch_count; i++)
    watches[i] = (watch_state){.skipped = SMEM_NONE};
  if (m->facts->blocks[0].doomed) return false;
  if (!m->controls.observer) return true;
  *m->controls.announced = run_announce(m);
  return *m->controls.announced;
}

static void execute_inst(cursor *c) {
  c->inst = &c->m->kernel->insts[c->at->id];
  switch (c->inst->op) {
  case SMEM_OP_BARRIER: run_arrive_at_barrier(c); break;
  case SMEM_OP_WARP_BARRIER:
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE: run_arrive_at_collective(c); break;
  case SMEM_OP_ASYNC_COMMIT:
  case SMEM_OP_ASYNC_WAIT:
  case SMEM_OP_NAMED_BARRIER:
  case SMEM_OP_MBARRIER_INIT:
  case SMEM_OP_MBARRIER_ARRIVE:
  case SMEM_OP_MBARRIER_TEST: run_signal(c); break;
  default:
    if (!smem_op_has_effect(c->inst->op) || c->inst->op == SMEM_OP_ACTIVE_MASK)
      run_compute(c);
    else if (smem_op_is(c->inst->op, SMEM_KIND_ACCESS))
      run_access(c);
    else
      run_mark(c);
  }
}

static void run_group(interpreter *m, warp *w, lane_group group) {
  cursor c = {.m = m, .w = w, .lanes = group.lanes, .at = &m->code->steps[group.at]};
  for (; c.lanes && !m->stopped; c.at++) {
    m->result.steps++;
    switch (c.at->kind) {
    case STEP_INST: execute_inst(&c); break;
    case STEP_WATCH: run_watch(&c); break;
    case STEP_TRIAL_BARRIER: run_arrive_at_barrier(&c); break;
    case STEP_TRIAL_WARP_BARRIER:
      if (c.lanes == w->present)
        run_order_lanes(m, w, c.lanes);
      else
        run_stop(m, RUN_IMPOSSIBLE);
      break;
    case STEP_TELL_BLOCK:
    case STEP_TELL_INST:
    case STEP_TELL_RETURN: run_tell(&c); break;
    case STEP_EXIT:
    case STEP_SKIP: run_leave_block(&c); return;
    }
  }
}

static void take_turn(interpreter *m, warp *w) {
  // Lanes that spin on a lock stand before the lane that holds it.
  if (w->polled && w->group_count > 1) {
    const lane_group latest = w->groups[0];
    memmove(w->groups, w->groups + 1, --w->group_count * sizeof *w->groups);
    run_group(m, w, latest);
  }
  const uint64_t end = m->result.steps + TURN_STEPS;
  w->polled = false;
  while (w->group_count && !m->stopped && m->result.steps < end) {
    run_group(m, w, w->groups[--w->group_count]);
    if (m->result.steps > m->controls.step_limit) run_stop(m, RUN_CUT_SHORT);
  }
  w->polled &= w->group_count > 0;
}

static warp *warp_in_turn(const interpreter *m, unsigned turn) {
  const unsigned evens = (m->warp_count + 1) / 2;
  switch (m->setup->order) {
  case ORDER_BACKWARD: return m->warps[m->warp_count - 1 - turn];
  case ORDER_EVEN_FIRST: return m->warps[turn < evens ? 2 * turn : 2 * (turn - evens) + 1];
  default: return m->warps[turn];
  }
}

static bool lanes_collide_in(const interpreter *m, smem_id inst) {
  const fault *faults = m->result.faults.items;
  for (uint32_t i = m->last_fault[inst]; i; i = faults[i - 1].next)
    if (faults[i - 1].kind == FAULT_RACE && faults[i - 1].other == inst &&
        faults[i - 1].same_instant)
      return true;
  return false;
}

// No barrier between two accesses helps while the lanes collide in one of them.
static void mark_collisions(interpreter *m) {
  for (size_t i = 0; i < m->result.faults.count; i++) {
    fault *race = &m->result.faults.items[i];
    if (race->kind == FAULT_RACE && race->values_differ && !race->same_instant)
      race->same_instant = lanes_collide_in(m, race->inst) || lanes_collide_in(m, race->other);
  }
}

const run_result *run_block(interpreter *m, const run_setup *setup, const run_controls *controls) {
  m->controls = *controls;
  if (!start(m, setup)) run_stop(m, RUN_CUT_SHORT);
  for (unsigned turns = 0; !m->stopped;) {
    bool ran = false;
    for (unsigned i = 0; i < m->warp_count; i++) {
      warp *w = warp_in_turn(m, i);
      ran |= w->group_count > 0;
      take_turn(m, w);
    }
    turns = ran ? turns + 1 : 0;
    if (!ran && !m->stopped && !run_unblock(m)) break;
    // Without block barriers a phase can be long. Each warp has had some turns by now.
    if (turns >= TURNS_TO_SHOW) run_end_if_shown(m);
  }
  mark_collisions(m);
  m->result.out_of_steps = m->result.steps > m->controls.step_limit;
  const smem_observer *observer = controls->observer;
  if (observer && *controls->announced && observer->ends)
    observer->ends(observer->context, m->result.end, m->result.faults.items,
                   m->result.faults.count);
  return &m->result;
}
