// Named barriers and mbarriers. A test of an mbarrier waits until it can succeed, which is a
// possible schedule, and keeps the clocks of polling loops out of a run. In some runs it fails at
// once, if the thread may go on without its success.
#ifndef SMEM_RUN_COUNTING_BARRIERS_H
#define SMEM_RUN_COUNTING_BARRIERS_H

#include "run/cursor.h"

struct counting_barriers *run_new_counting_barriers(smem_arena *arena);
void run_reset_counting_barriers(interpreter *m);

void run_arrive_at_named(cursor *c);
// Any operation of SMEM_KIND_MBARRIER.
void run_use_mbarrier(cursor *c);

// These two are called when no lane can run. The first returns whether any lanes go on.
bool run_fail_mbarrier_tests(interpreter *m);
void run_report_stuck_signals(interpreter *m);

#endif
