// A test of an mbarrier waits until it can succeed, which is a possible schedule, and keeps the
// clocks of polling loops out of a run. In some runs it fails at once, if the thread may go on
// without its success; and in some it is made again only when nothing else can run.
#ifndef SMEM_RUN_MBARRIERS_H
#define SMEM_RUN_MBARRIERS_H

#include "run/happens_before.h"

typedef struct {
  uint64_t address;
  smem_id object;
  int64_t offset;
  uint32_t phase;
  int64_t expected, pending, bytes;
  uint32_t rests;         // of its counts
  smem_id set_up, latest; // its mbarrier.init, and the last signal to it
  run_time *arrivals;
  vector_clock completed;
} mbarrier;

struct mbarriers *run_new_mbarriers(smem_arena *arena);
void run_reset_mbarriers(interpreter *m);
void run_keep_mbarrier_clocks(const interpreter *m);

// Any operation of SMEM_KIND_MBARRIER.
void run_use_mbarrier(cursor *c);

// These two are called when no lane can run, and return whether any go on.
bool run_wake_late_tests(interpreter *m);
bool run_fail_mbarrier_tests(interpreter *m);

// For a lane that waits AT_MBARRIER. Null if it might go on without the test's success.
const mbarrier *run_awaited_mbarrier(const interpreter *m, const warp *w, unsigned lane);
// Whether the phase that it waits for has ended meanwhile, and the next one too.
bool run_has_missed_phase(const interpreter *m, const warp *w, unsigned lane);

#endif
