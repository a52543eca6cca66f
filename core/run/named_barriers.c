#include "run/named_barriers.h"

#include "run/fault_log.h"
#include "run/happens_before.h"
#include "run/scheduler.h"
#include "run/telling.h"
#include "run/wait_queues.h"

#include <string.h>

typedef struct {
  run_time *clock; // of the arrivals so far, or null
  uint32_t warps;  // a bit for each that has arrived
  uint32_t round;
} named_barrier;

struct named_barriers {
  named_barrier of[SMEM_MAX_CLUSTER][SMEM_NUMBERED_BARRIERS];
  smem_id latest[MAX_WARPS][SMEM_NUMBERED_BARRIERS]; // arrival
};

struct named_barriers *run_new_named_barriers(smem_arena *arena) {
  return SMEM_NEW(arena, struct named_barriers, 1);
}

void run_reset_named_barriers(interpreter *m) {
  memset(m->named->of, 0, m->blocks * sizeof *m->named->of);
}

unsigned run_named_arrivals(const interpreter *m, unsigned block, uint64_t number) {
  return SMEM_WARP_SIZE * (unsigned)__builtin_popcount(m->named->of[block][number].warps);
}

static void end_round(interpreter *m, unsigned block, uint64_t number) {
  named_barrier *barrier = &m->named->of[block][number];
  for (unsigned i = 0; i < m->warp_count; i++) {
    warp *w = m->warps[i];
    const lane_set waiting = barrier->warps >> i & 1 ? run_waiting(m, w, AT_NAMED) : 0;
    if (!waiting || run_waits(m, w)[first_lane(waiting)].operands[0].bits != number) continue;
    run_acquire(m, w, waiting, barrier->clock);
    run_resume(m, w, waiting, AT_NAMED);
  }
  *barrier = (named_barrier){.round = barrier->round + 1};
}

// The hardware counts whole warps, so a warp arrives when all its lanes have. PTX leaves undefined
// what a second arrival in one round does.
void run_arrive_at_named(cursor *c) {
  interpreter *m = c->m;
  warp *w = c->w;
  const unsigned lane = first_lane(c->lanes);
  const scalar number = operand(c, 0, lane), count = operand(c, 1, lane);
  if (((number.rests | count.rests) & RESTS_GUESS) ||
      number.bits >= smem_barrier_numbers(c->inst->imm) ||
      c->lanes != (w->present & ~w->returned) || count.bits % SMEM_WARP_SIZE ||
      (c->inst->imm == SMEM_WAIT_FOR_TILE && lane)) {
    run_give_up(c, c->lanes);
    return;
  }
  named_barrier *barrier = &m->named->of[w->block][number.bits];
  smem_id *latest = &m->named->latest[w->index][number.bits];
  run_tell_signal(m, (run_signal){c->at->id, thread_of(w, lane), 0, SMEM_NONE, (int64_t)number.bits,
                                  barrier->round, false});
  if (barrier->warps >> w->index & 1) {
    run_add_fault(m, &(fault){.kind = FAULT_ARRIVES_TWICE,
                              .inst = c->at->id,
                              .other = *latest,
                              .object = SMEM_NONE,
                              .thread = thread_of(w, lane),
                              .value = number.bits,
                              .time = run_times_of(m)->now,
                              .rests = w->control[lane]});
    run_stop(m, RUN_CUT_SHORT);
    return;
  }
  *latest = c->at->id;
  run_publish(m, w, c->lanes, false, &barrier->clock);
  if (c->inst->imm) run_wait(c, AT_NAMED);
  barrier->warps |= UINT32_C(1) << w->index;
  if (run_named_arrivals(m, w->block, number.bits) >= (count.bits ? count.bits : m->block_threads))
    end_round(m, w->block, number.bits);
}

void run_keep_named_clocks(const interpreter *m) {
  for (unsigned block = 0; block < m->blocks; block++)
    for (unsigned i = 0; i < SMEM_NUMBERED_BARRIERS; i++)
      run_keep_clock(m->named->of[block][i].clock);
}
