// Warp barriers, shuffles and votes. Each waits for the named lanes that have not returned to reach
// the same kind of operation with the same mask, as PTX has it from sm_70 on. Only the barrier
// orders memory.
#ifndef SMEM_RUN_COLLECTIVES_H
#define SMEM_RUN_COLLECTIVES_H

#include "run/cursor.h"

void run_arrive_at_collective(cursor *c);
// With `force`, shuffles and votes go ahead without the lanes that never came. Returns whether any
// lanes go on.
bool run_complete_collectives(interpreter *m, warp *w, bool force);

// `ballot` has the predicates as bits, and what they rest on.
scalar run_vote_result(smem_vote_op op, uint64_t yes, uint64_t voters, scalar ballot);

#endif
