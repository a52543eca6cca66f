// The lanes that wait for other threads, by what they wait at.
#ifndef SMEM_RUN_WAIT_QUEUES_H
#define SMEM_RUN_WAIT_QUEUES_H

#include "run/cursor.h"

typedef enum {
  AT_BARRIER,
  AT_COLLECTIVE,
  AT_NAMED,
  AT_MBARRIER,
  AT_WARPGROUP,
  AT_CLUSTER,
  WAIT_KINDS
} wait_kind;

// Why a lane waits, with the operands that it brought.
typedef struct {
  uint32_t at; // its step
  scalar operands[4];
  uint64_t instance; // for the part that it waits in, to tell apart what one step can wait for
} lane_wait;

struct wait_queues *run_new_wait_queues(smem_arena *arena);
void run_reset_wait_queues(interpreter *m);

// Takes all the cursor's lanes from it.
void run_wait(cursor *c, wait_kind kind);
// The lanes must be waiting so. They go on after their steps.
void run_resume(const interpreter *m, const warp *w, lane_set lanes, wait_kind kind);

lane_set run_waiting(const interpreter *m, const warp *w, wait_kind kind);
// One for each lane. `instance` is set by the caller, before the lane waits.
lane_wait *run_waits(const interpreter *m, const warp *w);

#endif
