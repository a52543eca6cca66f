// Passes over the middle of a long loop, so that a run gets to its last trips and to what follows.
#ifndef SMEM_RUN_ABRIDGING_H
#define SMEM_RUN_ABRIDGING_H

#include "run/cursor.h"

struct abridging *run_new_abridging(smem_arena *arena, const smem_kernel *kernel);
void run_reset_abridging(interpreter *m);

// The lanes have just come to the loop's header, whose phis have their values. It may give them
// those of a later trip.
void run_begin_trip(const cursor *c, smem_id loop, lane_set lanes, bool is_first);

// Whether the present phase joins two trips that were not neighbours. Its races are not real.
bool run_is_at_seam(const interpreter *m);

#endif
