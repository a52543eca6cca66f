// Bulk copies, wgmma and tcgen05. Each access is made as soon as it is issued, by an engine that is
// an agent of its own, so that only the wait for its end orders anything after it. That is as early
// and as late as the ISA allows, at once.
#ifndef SMEM_RUN_ENGINES_H
#define SMEM_RUN_ENGINES_H

#include "run/happens_before.h"

struct engines *run_new_engines(smem_arena *arena);
void run_reset_engines(interpreter *m);
void run_keep_engine_clocks(const interpreter *m);

// SMEM_OP_BULK_READ, _BULK_WRITE and _OPERAND_READ.
void run_start_work(cursor *c);
// SMEM_OP_QUEUE_COMMIT and _QUEUE_WAIT.
void run_follow_queue(cursor *c);

// These two add the work to the clock of an mbarrier's phase. The first makes the accesses that
// the lane has just described, in the `blocks` of a multicast or else in their own.
void run_land(cursor *c, unsigned lane, uint64_t barrier, uint32_t blocks, run_time **clock);
void run_commit_tensor_work(cursor *c, unsigned lane, run_time **clock);

#endif
