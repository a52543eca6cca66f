// Fences, and what a relaxed signal publishes.
#ifndef SMEM_RUN_PROXY_FENCES_H
#define SMEM_RUN_PROXY_FENCES_H

#include "run/happens_before.h"

struct proxy_fences *run_new_proxy_fences(smem_arena *arena);
void run_reset_proxy_fences(interpreter *m);

void run_fence(cursor *c);

// Of the lanes of a warp that made a plain access at that time, those with certainly no proxy fence
// on any path from there to what `lane` does now.
lane_set run_unfenced_lanes(const cursor *c, unsigned lane, unsigned makers, lane_set lanes,
                            run_time time);

static inline bool run_is_relaxed(const interpreter *m, const smem_inst *signal) {
  return m->facts->has_relaxed && signal->flags & SMEM_RELAXED;
}

// As run_publish, for the cursor's arrival, which may be relaxed.
void run_release_to(const cursor *c, lane_set lanes, bool with_copies, run_time **clock);

#endif
