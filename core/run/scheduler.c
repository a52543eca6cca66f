#include "run/scheduler.h"

#include "run/async_copies.h"
#include "run/block_barriers.h"
#include "run/branch.h"
#include "run/cluster.h"
#include "run/collectives.h"
#include "run/compute.h"
#include "run/engines.h"
#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/marks.h"
#include "run/mbarriers.h"
#include "run/memory_access.h"
#include "run/named_barriers.h"
#include "run/proxy_fences.h"
#include "run/telling.h"
#include "run/wait_queues.h"

#include <string.h>

enum { TURN_STEPS = 2048, LONG_TURN_STEPS = 65536, TURNS_TO_SHOW = 4 };

typedef struct {
  uint32_t at; // its step
  lane_set lanes;
} lane_group;

typedef struct {
  lane_group groups[SMEM_WARP_SIZE]; // those that can run, the earliest last
  unsigned group_count;
  bool polled; // in its last turn
} ready_lanes;

struct schedule {
  ready_lanes warps[MAX_WARPS];
  bool stopped;
};

struct schedule *run_new_schedule(smem_arena *arena) { return SMEM_NEW(arena, struct schedule, 1); }

void run_reset_schedule(interpreter *m) {
  m->schedule->stopped = false;
  m->result.end = RUN_FINISHED;
  m->result.broken = SMEM_NONE;
  m->result.broken_rests = 0;
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    const unsigned left = m->block_threads - i % m->block_warps * SMEM_WARP_SIZE;
    w->block = i / m->block_warps;
    w->present = w->alive = left >= SMEM_WARP_SIZE ? ~(lane_set)0 : LANE_BIT(left) - 1;
    w->returned = 0;
    m->schedule->warps[i].group_count = 0;
    m->schedule->warps[i].polled = false;
    run_make_ready(m, w, 0, w->present);
  }
}

void run_stop(interpreter *m, run_end end) {
  if (end > m->result.end) m->result.end = end;
  m->schedule->stopped = true;
}

void run_end_if_shown(interpreter *m) {
  // A skipped barrier, which may be the cause, only shows after the barrier.
  if (run_suspects_skip(m)) return;
  m->result.ended_at_race = m->controls.ends_at_race && run_has_raced(m);
  if (m->result.ended_at_race ||
      (m->controls.sought != SMEM_NONE && run_has_fault_at(m, m->controls.sought)))
    run_stop(m, RUN_CUT_SHORT);
}

void run_break_condition(interpreter *m, smem_id condition, uint32_t rests) {
  m->result.broken_rests = rests;
  m->result.broken = condition;
  run_stop(m, RUN_IMPOSSIBLE);
}

void run_give_up(cursor *c, lane_set lanes) {
  c->lanes &= ~lanes;
  c->w->alive &= ~lanes;
  if (lanes && c->m->result.end == RUN_FINISHED) c->m->result.end = RUN_CUT_SHORT;
}

void run_return(cursor *c) {
  c->w->alive &= ~c->lanes;
  c->w->returned |= c->lanes;
  if (c->m->blocks > 1 || c->m->facts->has_engines) run_leave_cluster(c);
  if (run_waiting(c->m, c->w, AT_COLLECTIVE)) run_complete_collectives(c->m, c->w, false);
}

void run_note_poll(const cursor *c) { c->m->schedule->warps[c->w->index].polled = true; }

void run_make_ready(const interpreter *m, const warp *w, uint32_t at, lane_set lanes) {
  ready_lanes *ready = &m->schedule->warps[w->index];
  if (!lanes) return;
  unsigned i = ready->group_count;
  while (i > 0 && ready->groups[i - 1].at < at) i--;
  if (i > 0 && ready->groups[i - 1].at == at) {
    ready->groups[i - 1].lanes |= lanes;
    return;
  }
  SMEM_ASSERT(m->arena, ready->group_count < SMEM_WARP_SIZE);
  for (unsigned moved = ready->group_count++; moved > i; moved--)
    ready->groups[moved] = ready->groups[moved - 1];
  ready->groups[i] = (lane_group){at, lanes};
}

static void execute_inst(cursor *c) {
  c->inst = &c->m->kernel->insts[c->at->id];
  switch (c->inst->op) {
  case SMEM_OP_BARRIER: run_arrive_at_barrier(c); break;
  case SMEM_OP_WARP_BARRIER:
  case SMEM_OP_LANES_MEET:
  case SMEM_OP_SHUFFLE:
  case SMEM_OP_VOTE: run_arrive_at_collective(c); break;
  case SMEM_OP_ASYNC_COMMIT:
  case SMEM_OP_ASYNC_WAIT: run_commit_or_wait(c); break;
  case SMEM_OP_NAMED_BARRIER: run_arrive_at_named(c); break;
  case SMEM_OP_MBARRIER_INIT:
  case SMEM_OP_MBARRIER_ARRIVE:
  case SMEM_OP_MBARRIER_BYTES:
  case SMEM_OP_MBARRIER_TEST: run_use_mbarrier(c); break;
  case SMEM_OP_BULK_READ:
  case SMEM_OP_BULK_WRITE:
  case SMEM_OP_OPERAND_READ: run_start_work(c); break;
  case SMEM_OP_QUEUE_COMMIT:
  case SMEM_OP_QUEUE_WAIT: run_follow_queue(c); break;
  case SMEM_OP_FENCE: run_fence(c); break;
  case SMEM_OP_CLUSTER_BARRIER: run_use_cluster_barrier(c); break;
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
  for (; c.lanes && !m->schedule->stopped; c.at++) {
    m->result.steps++;
    switch (c.at->kind) {
    case STEP_INST: execute_inst(&c); break;
    case STEP_WATCH:
      if (m->blocks == 1) run_watch(&c);
      break;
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
  ready_lanes *ready = &m->schedule->warps[w->index];
  // Lanes that spin on a lock stand before the lane that holds it.
  if (ready->polled && ready->group_count > 1) {
    const lane_group latest = ready->groups[0];
    memmove(ready->groups, ready->groups + 1, --ready->group_count * sizeof *ready->groups);
    run_group(m, w, latest);
  }
  // A copy takes many steps here, but a producer that issues it gets ahead at once.
  const bool runs_ahead = m->facts->has_engines && m->setup->order == ORDER_FORWARD;
  const uint64_t end = m->result.steps + (runs_ahead ? LONG_TURN_STEPS : TURN_STEPS);
  ready->polled = false;
  while (ready->group_count && !m->schedule->stopped && m->result.steps < end) {
    run_group(m, w, ready->groups[--ready->group_count]);
    if (m->result.steps > m->controls.step_limit) run_stop(m, RUN_CUT_SHORT);
  }
  ready->polled &= ready->group_count > 0;
}

static warp *warp_in_turn(const interpreter *m, unsigned turn) {
  const unsigned evens = (m->warp_count + 1) / 2;
  switch (m->setup->order) {
  case ORDER_BACKWARD: return m->warps[m->warp_count - 1 - turn];
  case ORDER_EVEN_FIRST: return m->warps[turn < evens ? 2 * turn : 2 * (turn - evens) + 1];
  default: return m->warps[turn];
  }
}

static void collect_clocks(interpreter *m) {
  run_keep_named_clocks(m);
  run_keep_mbarrier_clocks(m);
  run_keep_engine_clocks(m);
  run_keep_cluster_clocks(m);
  run_reuse_clocks(m);
}

void run_take_turns(interpreter *m) {
  for (unsigned turns = 0; !m->schedule->stopped;) {
    bool ran = false;
    for (unsigned i = 0; i < m->warp_count; i++) {
      warp *w = warp_in_turn(m, i);
      ran |= m->schedule->warps[w->index].group_count > 0;
      take_turn(m, w);
      if (run_lacks_clocks(m)) collect_clocks(m);
    }
    turns = ran ? turns + 1 : 0;
    if (!ran && !m->schedule->stopped && !run_unblock(m)) break;
    // Without block barriers a phase can be long. Each warp has had some turns by now.
    if (turns >= TURNS_TO_SHOW) run_end_if_shown(m);
  }
}
