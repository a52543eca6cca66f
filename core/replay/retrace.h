// Follows one thread of a run through the trace, and compares the two at every step.
#ifndef SMEM_REPLAY_RETRACE_H
#define SMEM_REPLAY_RETRACE_H

#include "replay/run_log.h"
#include "replay/valuation.h"
#include "trace/trace.h"

typedef struct retracer retracer;

// `wanted` says which instructions the runs report.
retracer *retracer_new(const trace *tr, valuation *values, const bool *wanted);

// The unknowns get their values from all threads of a run before any thread is judged, because a
// guard may speak of a loop's last iteration, or of another lane.
typedef enum { LEARN_UNKNOWNS, JUDGE } retrace_goal;

// The launch's variables are set. Fails, through the arena, on the first contradiction.
void retrace(retracer *r, const smem_run_start *start, const thread_log *thread, retrace_goal goal);

#endif
