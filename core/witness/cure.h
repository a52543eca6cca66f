// Looks for the one place where a barrier cures a race.
#ifndef SMEM_WITNESS_CURE_H
#define SMEM_WITNESS_CURE_H

#include "witness/sightings.h"

typedef struct {
  trial_barrier barrier;
  const smem_place *place; // null if there is no cure
} barrier_cure;

// The witness has been run with the barrier, and is gone. The runner's goal is left as it was.
// If `at` is not null, only that statement is tried.
barrier_cure witness_find_cure(const search_context *cx, const sighting *seen, bool warp_only,
                               const smem_place *at);

#endif
