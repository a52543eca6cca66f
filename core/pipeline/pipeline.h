// What named barriers, mbarriers, asynchronous work and clusters order, and whether each wait ends.
//
// Threads that signal alike are a team (teams.c). The teams run the signals of a stepwise trace
// under one schedule, with each stage and phase a number and all else symbolic; a test that the
// facts leave open forks the run (explorer.c). States of one shape are generalised until none is
// new (widening.c), which covers every trip count.
//
// One schedule stands for all, because signals.c checks that no schedule could put an arrival or a
// wait into another phase. So all have the same happens-before (knowledge.c), and all end if this
// one does.
#ifndef SMEM_PIPELINE_PIPELINE_H
#define SMEM_PIPELINE_PIPELINE_H

#include "base/finding.h"
#include "trace/trace.h"

// What keeps the signals from being followed.
typedef enum {
  HITCH_NONE,
  HITCH_BARRIER_UNKNOWN,
  HITCH_NOT_SET_UP,
  HITCH_MISCOUNTED,
  HITCH_RUNS_AHEAD,
  HITCH_MAY_MISS_PHASE,
  HITCH_STUCK,
  HITCH_ENDLESS,
  HITCH_THREADS_PART,
  HITCH_TEST_STEERS,
  HITCH_DESCRIPTOR,
  HITCH_OUTSIDE_CLUSTER,
  HITCH_LOST,
  HITCH_TOO_LARGE,
} hitch;

// Two accesses that may meet with nothing to order them, or with no fence between their proxies.
// Without `earlier`, the rival is the start or the end of the block that `later` reaches into.
typedef struct {
  smem_tag tag;
  const event *earlier, *later;
  model example; // values that may lead there
} open_pair;

// Its events are those of a trace of its own. The arrays have an entry for each instruction.
typedef struct {
  hitch hitch;
  const event *stopped_at; // with a hitch; the rest is then incomplete
  model example;           // as in open_pair
  bool is_partial;         // likewise, because it has stopped at a pair that nothing can excuse
  SMEM_LIST(open_pair) open;
  bool *is_lost;       // it may do something that is not modelled
  bool *is_racy;       // it is in an open pair of SMEM_TAG_RACE
  bool *is_posted;     // a load that was taken to get what the last store left
  bool *may_overrun;   // an access; only looked at where overruns trap
  bool *outlives;      // an access that may not be over when its object is released
  bool *lacks_threads; // a barrier that was passed without some of its threads, or was not followed
  bool assumes_no_overflow;
} pipeline;

// `plain` is a finished trace of the same scenario. With `lists_all` it goes on after a race that
// no other rule could exclude.
const pipeline *follow_pipeline(const trace *plain, const scenario *s, bool lists_all);

// Whether an access's place in its thread's program does not tell when it is made, or where.
bool has_own_order(const smem_kernel *kernel, const event *access);

static inline bool is_complete(const pipeline *p) { return p && !p->hitch && !p->is_partial; }

// Of any kind that makes a proof fail.
bool is_in_open_pair(const pipeline *p, smem_id inst);
// Of SMEM_TAG_RACE.
bool is_open_pair(const pipeline *p, smem_id a, smem_id b);

#endif
