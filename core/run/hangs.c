#include "run/hangs.h"

#include "run/cluster.h"
#include "run/fault_log.h"
#include "run/mbarriers.h"
#include "run/named_barriers.h"
#include "run/telling.h"
#include "run/wait_queues.h"

static bool has_returned_thread(const interpreter *m, unsigned block) {
  for (unsigned i = 0; i < m->warp_count; i++)
    if (m->warps[i]->block == block && m->warps[i]->returned) return true;
  return false;
}

// False if the wait might end after all: the hardware releases a named barrier that waits only for
// threads that have exited.
static bool describe_wait(interpreter *m, const warp *w, unsigned lane, fault *found) {
  const lane_wait *wait = &run_waits(m, w)[lane];
  *found = (fault){.kind = FAULT_STUCK,
                   .inst = m->code->steps[wait->at].id,
                   .other = SMEM_NONE,
                   .object = SMEM_NONE,
                   .other_object = SMEM_NONE,
                   .thread = thread_of(w, lane),
                   .time = run_times_of(m)->now,
                   .rests = w->control[lane]};
  run_signal told = {found->inst, found->thread, 0, SMEM_NONE, 0, 0, true};
  if (run_waiting(m, w, AT_NAMED) & LANE_BIT(lane)) {
    if (has_returned_thread(m, w->block)) return false;
    found->offset = told.offset = (int64_t)wait->operands[0].bits;
    found->value = wait->operands[1].bits ? wait->operands[1].bits : m->block_threads;
    found->other_value = run_named_arrivals(m, w->block, wait->operands[0].bits);
  } else if (run_waiting(m, w, AT_CLUSTER) & LANE_BIT(lane)) {
    run_count_cluster(m, &found->value, &found->other_value);
  } else {
    const mbarrier *barrier = run_awaited_mbarrier(m, w, lane);
    if (!barrier) return false;
    if (run_has_missed_phase(m, w, lane)) found->kind = FAULT_MISSED_PHASE;
    found->other = barrier->latest == SMEM_NONE ? barrier->set_up : barrier->latest;
    found->other_object = told.object = barrier->object;
    found->offset = told.offset = barrier->offset;
    found->value = (uint64_t)barrier->expected;
    found->other_value = (uint64_t)(barrier->expected - barrier->pending);
    found->bytes_due = barrier->bytes;
    found->rests |= barrier->rests;
    told.phase = barrier->phase;
    // Only the box's guess may be wrong.
    if (!barrier->pending && m->facts->guesses_boxes) found->rests |= RESTS_GUESS;
  }
  run_tell_signal(m, told);
  return true;
}

// A barrier that some signals have reached tells more than one that waits for those in turn.
static int telling(const fault *wait) {
  if (wait->kind == FAULT_MISSED_PHASE) return 3;
  return wait->bytes_due || wait->other_value ? 1 + (wait->other_value > 0) : 0;
}

void run_report_hang(interpreter *m) {
  fault best = {.inst = SMEM_NONE};
  uint32_t rests = 0;
  for (unsigned i = 0; i < m->warp_count; i++) {
    const warp *w = m->warps[i];
    FOR_LANES(lane, run_waiting(m, w, AT_NAMED) | run_waiting(m, w, AT_MBARRIER) |
                        run_waiting(m, w, AT_CLUSTER)) {
      fault found;
      if (!describe_wait(m, w, lane, &found)) return;
      rests |= found.rests;
      if (best.inst == SMEM_NONE || telling(&found) > telling(&best)) best = found;
    }
  }
  best.rests = rests;
  if (best.inst != SMEM_NONE) run_add_fault(m, &best);
}
