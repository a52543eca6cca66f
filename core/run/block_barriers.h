// Block barriers, and the ways in which they diverge.
#ifndef SMEM_RUN_BLOCK_BARRIERS_H
#define SMEM_RUN_BLOCK_BARRIERS_H

#include "run/cursor.h"

struct block_barriers *run_new_block_barriers(smem_arena *arena);
void run_reset_block_barriers(interpreter *m);

// The number of block barriers that the run has passed.
uint32_t run_phase(const interpreter *m);
// Those of the warp's lanes that have returned since the last one.
lane_set run_returned_in_phase(const interpreter *m, const warp *w);
// Whether a thread may have skipped a barrier, which only shows after that barrier.
bool run_suspects_skip(const interpreter *m);

void run_arrive_at_barrier(cursor *c);
// A STEP_WATCH.
void run_watch(cursor *c);

// Called when no lane can run. False if none ever will.
bool run_unblock(interpreter *m);

#endif
