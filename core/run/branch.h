// Takes lanes from one block to the next, and keeps track of what their path rests on.
#ifndef SMEM_RUN_BRANCH_H
#define SMEM_RUN_BRANCH_H

#include "run/cursor.h"

struct branch_state *run_new_branch_state(smem_arena *arena);
void run_reset_branch_state(interpreter *m);

// A STEP_EXIT or STEP_SKIP. The lanes are then ready elsewhere, or have returned.
void run_leave_block(cursor *c);

// Tells apart the iterations of the counted loops around the cursor's instruction.
uint64_t run_instance(const cursor *c, unsigned lane);

#endif
