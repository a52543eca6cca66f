#include "run/block_barriers.h"

#include "run/branch.h"
#include "run/collectives.h"
#include "run/fault_log.h"
#include "run/hangs.h"
#include "run/happens_before.h"
#include "run/mbarriers.h"
#include "run/misuse.h"
#include "run/releases.h"
#include "run/scheduler.h"
#include "run/wait_queues.h"

#include <string.h>

// Which threads have reached a memory access that follows a barrier.
typedef struct {
  struct {
    uint32_t phase; // plus 1
    lane_set lanes;
  } reached[MAX_WARPS];
  smem_id skipped; // a barrier that `thread` skipped on its way here, or SMEM_NONE
  unsigned thread;
} watch_state;

struct block_barriers {
  uint32_t phase;
  bool suspects_skip;
  lane_set returned_before[MAX_WARPS]; // this phase
  watch_state *watches;                // for each STEP_WATCH
  size_t watch_capacity;

  // Threads may meet at different barriers that are not aligned.
  fault first_apart;                // the first such meeting; `inst` is SMEM_NONE if there was none
  bool were_apart;                  // in the latest meeting
  smem_id met_at[SMEM_MAX_THREADS]; // if so, each thread's barrier
  SMEM_LIST(smem_id) ends;          // the barriers of such meetings that were a thread's last
};

struct block_barriers *run_new_block_barriers(smem_arena *arena) {
  return SMEM_NEW(arena, struct block_barriers, 1);
}

void run_reset_block_barriers(interpreter *m) {
  struct block_barriers *state = m->barriers;
  const uint32_t count = m->code->watch_count;
  state->phase = 0;
  state->suspects_skip = state->were_apart = false;
  state->first_apart.inst = SMEM_NONE;
  state->ends.count = 0;
  memset(state->returned_before, 0, sizeof state->returned_before);
  state->watches =
      run_reserve(m->arena, state->watches, &state->watch_capacity, count * sizeof(watch_state));
  for (uint32_t i = 0; i < count; i++) state->watches[i] = (watch_state){.skipped = SMEM_NONE};
}

uint32_t run_phase(const interpreter *m) { return m->barriers->phase; }

lane_set run_returned_in_phase(const interpreter *m, const warp *w) {
  return w->returned & ~m->barriers->returned_before[w->index];
}

bool run_suspects_skip(const interpreter *m) { return m->barriers->suspects_skip; }

void run_arrive_at_barrier(cursor *c) {
  const interpreter *m = c->m;
  const bool counts = c->at->kind == STEP_INST && run_may_be_skipped(m->code, c->at->id);
  lane_wait *waits = run_waits(m, c->w);
  FOR_LANES(lane, c->lanes) waits[lane].instance = counts ? run_instance(c, lane) : 0;
  run_wait(c, AT_BARRIER);
}

void run_watch(cursor *c) {
  interpreter *m = c->m;
  watch_state *watch = m->barriers->watches + c->at->watch;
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
  if (watch->reached[c->w->index].phase != m->barriers->phase + 1)
    watch->reached[c->w->index].lanes = 0;
  watch->reached[c->w->index].phase = m->barriers->phase + 1;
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
  watch_state *watches = m->barriers->watches;
  for (uint32_t i = 0; i < m->code->watch_count; i++) {
    const lane_set lanes = watches[i].reached[w->index].lanes & run_returned_in_phase(m, w);
    if (!lanes || watches[i].reached[w->index].phase != m->barriers->phase + 1 ||
        watches[i].skipped != SMEM_NONE || !lies_beyond(m, barrier, m->code->watched[i]))
      continue;
    watches[i].skipped = barrier;
    m->barriers->suspects_skip = true;
    watches[i].thread = thread_of(w, first_lane(lanes));
  }
  m->result.steps += m->code->watch_count / 16;
}

// The warps of one block.
typedef struct {
  unsigned first, end;
} warp_range;

static void give_vote(interpreter *m, warp_range block, const step *at) {
  uint64_t yes = 0, voters = 0;
  scalar ballot = {0};
  for (unsigned i = block.first; i < block.end; i++)
    FOR_LANES(lane, run_waiting(m, m->warps[i], AT_BARRIER)) {
      const scalar predicate = run_waits(m, m->warps[i])[lane].operands[0];
      yes += predicate.bits != 0;
      voters++;
      ballot.rests |= predicate.rests;
    }
  const scalar result =
      run_vote_result((smem_vote_op)m->kernel->insts[at->id].imm, yes, voters, ballot);
  for (unsigned i = block.first; i < block.end; i++)
    set_register(m, m->warps[i], at->to, run_waiting(m, m->warps[i], AT_BARRIER), result);
}

static void pass_barrier(interpreter *m, warp_range block, const step *at) {
  if (at->to != SLOT_UNUSED) give_vote(m, block, at);
  run_order_block(m, m->warps[block.first]->block);
  if (at->id != SMEM_NONE) run_check_releases(m, at->id);
  for (unsigned i = block.first; i < block.end; i++) {
    warp *w = m->warps[i];
    if (run_returned_in_phase(m, w) && at->id != SMEM_NONE) suspect_returned_threads(m, w, at->id);
    m->barriers->returned_before[i] = w->returned;
    run_resume(m, w, run_waiting(m, w, AT_BARRIER), AT_BARRIER);
  }
  m->barriers->phase++;
  run_end_if_shown(m);
}

typedef struct {
  const warp *w;
  unsigned lane;
  const lane_wait *wait;
} thread_ref;

static thread_ref waiter(const interpreter *m, const warp *w, unsigned lane) {
  return (thread_ref){w, lane, &run_waits(m, w)[lane]};
}

static smem_id barrier_of(const interpreter *m, thread_ref one) {
  return m->code->steps[one.wait->at].id;
}

static fault divergence_of(const interpreter *m, thread_ref a, thread_ref b) {
  return (fault){.kind = FAULT_OTHER_BARRIER,
                 .inst = barrier_of(m, a),
                 .other = barrier_of(m, b),
                 .object = SMEM_NONE,
                 .thread = thread_of(a.w, a.lane),
                 .other_thread = thread_of(b.w, b.lane),
                 .rests = (uint32_t)a.w->control[a.lane] | b.w->control[b.lane],
                 .phase = m->barriers->phase};
}

static void report_divergence(interpreter *m, fault found) {
  if (found.inst == SMEM_NONE || found.other == SMEM_NONE) { // a trial barrier is misplaced
    run_stop(m, RUN_IMPOSSIBLE);
    return;
  }
  fault *added = run_add_fault(m, &found);
  if (added) added->phase = found.phase;
}

// The earlier barrier is the one that was skipped, unless the other thread is in the next round of
// a loop around both; the barrier under a branch that varies is the better guess then.
static fault two_barriers(const interpreter *m, thread_ref a, thread_ref b) {
  const smem_id x = barrier_of(m, a), y = barrier_of(m, b);
  bool a_first = x <= y;
  if (x != SMEM_NONE && y != SMEM_NONE) {
    const bool x_varies = m->facts->blocks[m->facts->block_of[x]].varies;
    if (x_varies != m->facts->blocks[m->facts->block_of[y]].varies) a_first = x_varies;
  }
  return divergence_of(m, a_first ? a : b, a_first ? b : a);
}

static bool meets_anywhere(const interpreter *m, thread_ref one) {
  return barrier_of(m, one) != SMEM_NONE && smem_meets_anywhere(m->kernel, barrier_of(m, one));
}

static bool is_end(const struct block_barriers *state, smem_id barrier) {
  for (size_t i = 0; i < state->ends.count; i++)
    if (state->ends.items[i] == barrier) return true;
  return false;
}

// Meeting apart is no fault. It was one if a thread then returned, and another comes to that
// thread's last barrier too late: the two have gone the same way out of step.
static bool is_out_of_step(interpreter *m) {
  struct block_barriers *state = m->barriers;
  for (unsigned i = 0; i < m->warp_count && state->were_apart; i++)
    FOR_LANES(lane, run_returned_in_phase(m, m->warps[i])) {
      const smem_id last = state->met_at[thread_of(m->warps[i], lane)];
      if (!is_end(state, last)) SMEM_PUSH(m->arena, state->ends, last);
    }
  for (unsigned i = 0; i < m->warp_count && state->ends.count; i++)
    FOR_LANES(lane, run_waiting(m, m->warps[i], AT_BARRIER))
  if (is_end(state, barrier_of(m, waiter(m, m->warps[i], lane)))) return true;
  return false;
}

// `apart.w` is null if all threads are at one barrier.
static void note_meeting(interpreter *m, thread_ref first, thread_ref apart) {
  struct block_barriers *state = m->barriers;
  state->were_apart = apart.w && m->blocks == 1;
  if (!state->were_apart) return;
  if (state->first_apart.inst == SMEM_NONE) state->first_apart = two_barriers(m, first, apart);
  state->suspects_skip = true;
  for (unsigned i = 0; i < m->warp_count; i++)
    FOR_LANES(lane, run_waiting(m, m->warps[i], AT_BARRIER))
  state->met_at[thread_of(m->warps[i], lane)] = barrier_of(m, waiter(m, m->warps[i], lane));
}

// A warp barrier names a lane that has gone on to another barrier.
static void report_stuck_lanes(interpreter *m) {
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    FOR_LANES(lane, run_waiting(m, w, AT_COLLECTIVE)) {
      const lane_set elsewhere =
          (lane_set)run_waits(m, w)[lane].operands[0].bits & run_waiting(m, w, AT_BARRIER);
      const smem_op op = m->kernel->insts[barrier_of(m, waiter(m, w, lane))].op;
      if (!elsewhere || op != SMEM_OP_WARP_BARRIER) continue;
      report_divergence(m,
                        divergence_of(m, waiter(m, w, lane), waiter(m, w, first_lane(elsewhere))));
      return;
    }
  }
}

typedef enum { STAYS, PASSES, DIVERGES } block_fate;

static block_fate meet_in_block(interpreter *m, warp_range block) {
  thread_ref first = {0}, apart = {0};
  bool all_wait = true;
  for (unsigned i = block.first; i < block.end; i++) {
    const warp *w = m->warps[i];
    all_wait &= (run_waiting(m, w, AT_BARRIER) | w->returned) == w->present;
    const lane_wait *waits = run_waits(m, w);
    FOR_LANES(lane, run_waiting(m, w, AT_BARRIER)) {
      if (!first.w) first = waiter(m, w, lane);
      if (waits[lane].at == first.wait->at && waits[lane].instance == first.wait->instance)
        continue;
      if (meets_anywhere(m, first) && meets_anywhere(m, waiter(m, w, lane))) {
        if (!apart.w) apart = waiter(m, w, lane);
        continue;
      }
      report_divergence(m, two_barriers(m, first, waiter(m, w, lane)));
      return DIVERGES;
    }
  }
  if (!all_wait || !first.w) return STAYS;
  if (is_out_of_step(m)) {
    report_divergence(m, m->barriers->first_apart);
    return DIVERGES;
  }
  note_meeting(m, first, apart);
  pass_barrier(m, block, &m->code->steps[first.wait->at]);
  return PASSES;
}

bool run_unblock(interpreter *m) {
  bool any_alive = false, any_passes = false;
  for (unsigned i = 0; i < m->warp_count; i++) any_alive |= m->warps[i]->alive != 0;
  if (!any_alive) return false;
  for (unsigned first = 0; first < m->warp_count; first += m->block_warps) {
    const block_fate fate = meet_in_block(m, (warp_range){first, first + m->block_warps});
    if (fate == DIVERGES) run_stop(m, RUN_CUT_SHORT);
    if (fate == DIVERGES) return false;
    any_passes |= fate == PASSES;
  }
  if (any_passes || run_wake_late_tests(m)) return true;
  // A call that goes on without its lanes would put the warp out of step at the later ones.
  const bool masks = m->code->goal.masks;
  if (masks && run_find_absent_lanes(m)) run_stop(m, RUN_CUT_SHORT);
  bool resumed = false;
  for (unsigned i = 0; i < m->warp_count && m->result.end == RUN_FINISHED && !masks; i++)
    resumed |= run_complete_collectives(m, m->warps[i], true);
  if (resumed || (m->result.end == RUN_FINISHED && run_fail_mbarrier_tests(m))) return true;
  if (m->result.end == RUN_FINISHED) {
    report_stuck_lanes(m);
    run_report_hang(m);
  }
  run_stop(m, RUN_CUT_SHORT);
  return false;
}
