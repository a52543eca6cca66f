// A fence is taken to cover another thread's access if its own thread has synchronised at all
// between the two. That may hide a missing fence, and never invents one.
#include "run/proxy_fences.h"

#include <string.h>

enum { KEPT_FENCES = 16 };

typedef struct {
  run_time time, synchronised;
  lane_set lanes;
} fence;

typedef struct {
  fence ring[KEPT_FENCES];
  uint32_t count;
  run_time set_up[SMEM_WARP_SIZE]; // the lane's last fence.mbarrier_init
} warp_fences;

// A copy asks the same for each of its words.
typedef struct {
  run_time now, time;
  unsigned thread, makers;
  lane_set lanes;
} question;

struct proxy_fences {
  warp_fences warps[MAX_WARPS];
  question latest;
  lane_set answer;
};

struct proxy_fences *run_new_proxy_fences(smem_arena *arena) {
  return SMEM_NEW(arena, struct proxy_fences, 1);
}

void run_reset_proxy_fences(interpreter *m) {
  if (m->facts->has_engines || m->facts->has_relaxed) memset(m->fences, 0, sizeof *m->fences);
}

void run_fence(cursor *c) {
  interpreter *m = c->m;
  warp_fences *own = &m->fences->warps[c->w->index];
  fence made = {.time = run_times_of(m)->now, .lanes = c->lanes};
  if (!m->code->goal.races) return;
  FOR_LANES(lane, c->lanes) {
    const run_time last = run_last_learned(m, c->w, lane);
    if (last > made.synchronised) made.synchronised = last;
    if (c->inst->imm == SMEM_FENCE_SETUP) own->set_up[lane] = made.time;
  }
  if (c->inst->imm == SMEM_FENCE_PROXY) own->ring[own->count++ % KEPT_FENCES] = made;
  run_tick(m);
}

// Those of the fence's lanes that the lane comes after.
static lane_set seen_lanes(const cursor *c, unsigned lane, unsigned fencing, const fence *f) {
  lane_set seen = fencing == c->w->index ? f->lanes & LANE_BIT(lane) : 0;
  FOR_LANES(other, f->lanes)
  if (run_is_ordered(c->m, agent_of(fencing * SMEM_WARP_SIZE + other, false), f->time, c->w, lane))
    seen |= LANE_BIT(other);
  return seen;
}

static lane_set find_unfenced(const cursor *c, unsigned lane, question q) {
  interpreter *m = c->m;
  for (unsigned turn = 0; turn < m->warp_count && q.lanes; turn++) {
    const unsigned fencing = (q.makers + turn) % m->warp_count;
    const warp_fences *all = &m->fences->warps[fencing];
    for (uint32_t back = 1; back <= all->count && q.lanes; back++) {
      if (back > KEPT_FENCES) return 0;
      const fence *f = &all->ring[(all->count - back) % KEPT_FENCES];
      if (f->time < q.time) break;
      const lane_set seen = seen_lanes(c, lane, fencing, f);
      if (seen && f->synchronised >= q.time) return 0;
      if (!turn) q.lanes &= ~seen;
    }
  }
  return q.lanes;
}

lane_set run_unfenced_lanes(const cursor *c, unsigned lane, unsigned makers, lane_set lanes,
                            run_time time) {
  struct proxy_fences *all = c->m->fences;
  const question q = {run_times_of(c->m)->now, time, thread_of(c->w, lane), makers, lanes};
  if (memcmp(&q, &all->latest, sizeof q) != 0) all->answer = find_unfenced(c, lane, q);
  all->latest = q;
  return all->answer;
}

// A relaxed one publishes the set-ups, and here also what came before them.
void run_release_to(const cursor *c, lane_set lanes, bool with_copies, run_time **clock) {
  if (!run_is_relaxed(c->m, c->inst)) {
    run_publish(c->m, c->w, lanes, with_copies, clock);
    return;
  }
  FOR_LANES(lane, lanes)
  run_stamp(c->m, agent_of(thread_of(c->w, lane), false),
            c->m->fences->warps[c->w->index].set_up[lane], clock);
}
