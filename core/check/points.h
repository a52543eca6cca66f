// The places in the source where a barrier could be added, and the kernel with some of them taken.
#ifndef SMEM_CHECK_POINTS_H
#define SMEM_CHECK_POINTS_H

#include "ir/addresses.h"

typedef enum { NO_BARRIER, WARP_BARRIER, BLOCK_BARRIER } barrier_kind;

// One in a helper stands in each of its calls.
typedef struct {
  const smem_place *place;
  SMEM_LIST(smem_id) copies;
  unsigned loop_depth, call_depth; // the greatest
} point;

typedef SMEM_LIST(point) points;

// Of several with no shared access, barrier or branch between them, only the cheapest is listed.
// `addresses` are those of the kernel without its points.
points find_points(smem_arena *arena, const smem_kernel *marked, const smem_addresses *addresses);

// `chosen` has a barrier_kind for each point. The instructions keep their numbers.
const smem_kernel *with_barriers(smem_arena *arena, const smem_kernel *marked, const points *all,
                                 const uint8_t *chosen);
const smem_kernel *without_points(smem_arena *arena, const smem_kernel *kernel);

#endif
