// Groups of asynchronous copies. A copy's bytes are moved when it is issued, but it stays unordered
// until something completes it.
#ifndef SMEM_RUN_ASYNC_COPIES_H
#define SMEM_RUN_ASYNC_COPIES_H

#include "run/happens_before.h"

struct async_copies *run_new_async_copies(smem_arena *arena);
void run_reset_async_copies(interpreter *m);

void run_issue_copy(const cursor *c, unsigned lane);
// When the lane issued its latest; 0 if it has issued none, or races are not followed.
run_time run_latest_copy(const cursor *c, unsigned lane);

// All that the lanes have issued.
void run_land_copies(const cursor *c);

// SMEM_OP_ASYNC_COMMIT or _WAIT.
void run_commit_or_wait(cursor *c);

#endif
