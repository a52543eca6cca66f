#include "run/wait_queues.h"

#include "run/scheduler.h"

#include <string.h>

struct wait_queues {
  lane_set lanes[MAX_WARPS][WAIT_KINDS];
  lane_wait *waits[MAX_WARPS];
};

struct wait_queues *run_new_wait_queues(smem_arena *arena) {
  return SMEM_NEW(arena, struct wait_queues, 1);
}

void run_reset_wait_queues(interpreter *m) {
  memset(m->waits->lanes, 0, sizeof m->waits->lanes);
  for (unsigned i = 0; i < m->warp_count; i++)
    if (!m->waits->waits[i]) m->waits->waits[i] = SMEM_NEW(m->arena, lane_wait, SMEM_WARP_SIZE);
}

lane_set run_waiting(const interpreter *m, const warp *w, wait_kind kind) {
  return m->waits->lanes[w->index][kind];
}

lane_wait *run_waits(const interpreter *m, const warp *w) { return m->waits->waits[w->index]; }

void run_wait(cursor *c, wait_kind kind) {
  lane_wait *waits = run_waits(c->m, c->w);
  const uint32_t at = (uint32_t)(c->at - c->m->code->steps);
  const unsigned count = c->at->kind == STEP_INST ? c->inst->operand_count : 0;
  FOR_LANES(lane, c->lanes) {
    lane_wait *wait = &waits[lane];
    wait->at = at;
    for (unsigned i = 0; i < count && i < 4; i++) wait->operands[i] = operand(c, i, lane);
  }
  c->m->result.steps += 2 + count;
  c->m->waits->lanes[c->w->index][kind] |= c->lanes;
  c->lanes = 0;
}

void run_resume(const interpreter *m, const warp *w, lane_set lanes, wait_kind kind) {
  const lane_wait *waits = run_waits(m, w);
  SMEM_ASSERT(m->arena, !(lanes & ~run_waiting(m, w, kind)));
  m->waits->lanes[w->index][kind] &= ~lanes;
  while (lanes) {
    const uint32_t at = waits[first_lane(lanes)].at;
    lane_set together = 0;
    FOR_LANES(lane, lanes) if (waits[lane].at == at) together |= LANE_BIT(lane);
    run_make_ready(m, w, at + 1, together);
    lanes &= ~together;
  }
}
