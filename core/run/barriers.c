// Block barriers, and the ways in which they diverge.
#include "run/machine.h"

void run_wait(cursor *c, lane_set *queue) {
  const uint32_t at = (uint32_t)(c->at - c->m->code->steps);
  const unsigned count = c->at->kind == STEP_INST ? c->inst->operand_count : 0;
  FOR_LANES(lane, c->lanes) {
    lane_wait *wait = &c->w->waits[lane];
    wait->at = at;
    for (unsigned i = 0; i < count && i < 4; i++) wait->operands[i] = operand(c, i, lane);
  }
  c->m->result.steps += 2 + count;
  *queue |= c->lanes;
  c->lanes = 0;
}

void run_resume(warp *w, lane_set lanes, lane_set *queue) {
  *queue &= ~lanes;
  while (lanes) {
    const uint32_t at = w->waits[first_lane(lanes)].at;
    lane_set together = 0;
    FOR_LANES(lane, lanes) if (w->waits[lane].at == at) together |= LANE_BIT(lane);
    run_make_ready(w, at + 1, together);
    lanes &= ~together;
  }
}

void run_arrive_at_barrier(cursor *c) {
  const interpreter *m = c->m;
  const bool counts = c->at->kind == STEP_INST && m->code->goal.races &&
                      m->facts->blocks[m->facts->block_of[c->at->id]].varies;
  FOR_LANES(lane, c->lanes) c->w->waits[lane].instance = counts ? run_instance(c, lane) : 0;
  run_wait(c, &c->w->at_barrier);
}

void run_watch(cursor *c) {
  interpreter *m = c->m;
  watch_state *watch = (watch_state *)m->watches.bytes + c->at->watch;
  lane_set certain = 0;
  FOR_LANES(lane, c->lanes) if (!(c->w->control[lane] & RESTS_GUESS)) certain |= LANE_BIT(lane);
  if (!certain) return;
  if (watch->skipped != SMEM_NONE) {
    const unsigned lane = first_lane(certain);
    run_add_fault(m, &(fault){.kind = FAULT_SKIPPED_BARRIER,
                              .inst = watch->skipped,
                              .other = c->at->id,
                              .object = SMEM_NONE,
                              .thread = thread_of(c->w, lane),
                              .other_thread = watch->thread,
                              .rests = c->w->control[lane]});
    run_stop(m, RUN_CUT_SHORT);
  }
  if (watch->reached[c->w->index].phase != m->phase + 1) watch->reached[c->w->index].lanes = 0;
  watch->reached[c->w->index].phase = m->phase + 1;
  watch->reached[c->w->index].lanes |= certain;
}

// Whether a thread that made `access`, and has returned without waiting at `barrier`, made it after
// passing the barrier by. One that left a loop made the loop's accesses before it did.
static bool lies_beyond(const interpreter *m, smem_id barrier, smem_id access) {
  const smem_id at = m->facts->block_of[barrier], block = m->facts->block_of[access];
  const smem_id loop = m->kernel->blocks[at].loop;
  if (access < barrier) return false;
  if (loop == SMEM_NONE || !run_loop_holds(m->kernel, loop, block)) return true;
  return !run_dominates(m->kernel, at, block);
}

// The barrier has diverged as soon as a thread that took it makes the same access.
static void suspect_returned_threads(interpreter *m, const warp *w, smem_id barrier) {
  watch_state *watches = m->watches.bytes;
  for (uint32_t i = 0; i < m->code->watch_count; i++) {
    const lane_set lanes = watches[i].reached[w->index].lanes & w->returned_in_phase;
    if (!lanes || watches[i].reached[w->index].phase != m->phase + 1 ||
        watches[i].skipped != SMEM_NONE || !lies_beyond(m, barrier, m->code->watched[i]))
      continue;
    watches[i].skipped = barrier;
    m->suspects_skip = true;
    watches[i].thread = thread_of(w, first_lane(lanes));
  }
  m->result.steps += m->code->watch_count / 16;
}

static void give_vote(interpreter *m, const step *at) {
  uint64_t yes = 0, voters = 0;
  scalar ballot = {0};
  for (unsigned i = 0; i < m->warp_count; i++) FOR_LANES(lane, m->warps[i]->at_barrier) {
      const scalar predicate = m->warps[i]->waits[lane].operands[0];
      yes += predicate.bits != 0;
      voters++;
      ballot.rests |= predicate.rests;
    }
  const scalar result =
      run_vote_result((smem_vote_op)m->kernel->insts[at->id].imm, yes, voters, ballot);
  for (unsigned i = 0; i < m->warp_count; i++)
    set_register(m, m->warps[i], at->to, m->warps[i]->at_barrier, result);
}

static void pass_barrier(interpreter *m, const step *at) {
  if (at->to != SLOT_UNUSED) give_vote(m, at);
  if (m->any_released && at->id != SMEM_NONE) run_check_releases(m, at->id);
  run_order_block(m);
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    if (w->returned_in_phase && at->id != SMEM_NONE) suspect_returned_threads(m, w, at->id);
    w->returned_in_phase = 0;
    run_resume(w, w->at_barrier, &w->at_barrier);
  }
  m->phase++;
  run_end_if_shown(m);
}

typedef struct {
  const warp *w;
  unsigned lane;
} thread_ref;

static const lane_wait *wait_of(thread_ref thread) { return &thread.w->waits[thread.lane]; }

static void report_divergence(interpreter *m, thread_ref a, thread_ref b) {
  const smem_id first = m->code->steps[wait_of(a)->at].id,
                second = m->code->steps[wait_of(b)->at].id;
  if (first == SMEM_NONE || second == SMEM_NONE) { // a trial barrier is in the wrong place
    run_stop(m, RUN_IMPOSSIBLE);
    return;
  }
  run_add_fault(m, &(fault){.kind = FAULT_OTHER_BARRIER,
                            .inst = first,
                            .other = second,
                            .object = SMEM_NONE,
                            .thread = thread_of(a.w, a.lane),
                            .other_thread = thread_of(b.w, b.lane),
                            .rests = (uint32_t)a.w->control[a.lane] | b.w->control[b.lane]});
}

// The earlier barrier is the one that was skipped, unless the other thread is in the next round of
// a loop around both; the barrier under a branch that varies is the better guess then.
static void report_two_barriers(interpreter *m, thread_ref a, thread_ref b) {
  const smem_id x = m->code->steps[wait_of(a)->at].id, y = m->code->steps[wait_of(b)->at].id;
  bool a_first = x <= y;
  if (x != SMEM_NONE && y != SMEM_NONE) {
    const bool x_varies = m->facts->blocks[m->facts->block_of[x]].varies;
    if (x_varies != m->facts->blocks[m->facts->block_of[y]].varies) a_first = x_varies;
  }
  report_divergence(m, a_first ? a : b, a_first ? b : a);
}

// A warp barrier names a lane that has gone on to another barrier.
static void report_stuck_lanes(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    FOR_LANES(lane, w->at_collective) {
      const lane_set elsewhere = (lane_set)w->waits[lane].operands[0].bits & w->at_barrier;
      if (!elsewhere) continue;
      report_divergence(m, (thread_ref){w, lane}, (thread_ref){w, first_lane(elsewhere)});
      return;
    }
  }
}

bool run_unblock(interpreter *m) {
  thread_ref first = {0};
  bool all_wait = true, any_alive = false;
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    all_wait &= (w->at_barrier | w->returned) == w->present;
    any_alive |= w->alive != 0;
    FOR_LANES(lane, w->at_barrier) {
      if (!first.w) first = (thread_ref){w, lane};
      if (w->waits[lane].at == wait_of(first)->at &&
          w->waits[lane].instance == wait_of(first)->instance)
        continue;
      report_two_barriers(m, first, (thread_ref){w, lane});
      run_stop(m, RUN_CUT_SHORT);
      return false;
    }
  }
  if (!any_alive) return false;
  if (all_wait && first.w) {
    pass_barrier(m, &m->code->steps[wait_of(first)->at]);
    return true;
  }
  bool resumed = false;
  for (unsigned i = 0; i < m->warp_count && m->result.end == RUN_FINISHED; i++)
    resumed |= run_complete_collectives(m, m->warps[i], true);
  if (resumed || (m->result.end == RUN_FINISHED && run_fail_mbarrier_tests(m))) return true;
  if (m->result.end == RUN_FINISHED) {
    report_stuck_lanes(m);
    run_report_stuck_signals(m);
  }
  run_stop(m, RUN_CUT_SHORT);
  return false;
}
