// Happens-before. What a thread knows of the others has three layers: what all knew at the last
// block barrier, a row for its own warp, and a shared vector clock from named barriers and
// mbarriers. Most kernels need only the first.
// Nothing is ordered, and nothing need be asked, unless the program's goal has `races`.
#ifndef SMEM_RUN_HAPPENS_BEFORE_H
#define SMEM_RUN_HAPPENS_BEFORE_H

#include "run/cursor.h"

// Time passes at each synchronisation. Each thread is two agents: itself, and its asynchronous
// copies. A vector clock gives, for each agent, the time up to which its accesses are ordered.
typedef uint32_t run_time;
typedef const run_time *vector_clock;

static inline unsigned agent_of(unsigned thread, bool copies) { return 2 * thread + copies; }

typedef struct {
  run_time now;     // from 1
  run_time settled; // all threads' own accesses up to this time are ordered before what follows
} run_times;

struct happens_before *run_new_order(smem_arena *arena);
void run_reset_order(interpreter *m);

// The pointer lasts, and follows the run.
const run_times *run_times_of(const interpreter *m);
void run_tick(interpreter *m);

// Whether what the agent did up to that time comes before what the lane does next.
bool run_is_ordered(const interpreter *m, unsigned agent, run_time time, const warp *w,
                    unsigned lane);
// The same for what all threads do next, as of the last block barrier.
bool run_is_known_to_all(const interpreter *m, unsigned agent, run_time time);
// The time of the lane's last synchronisation of any kind.
run_time run_last_synchronised(const interpreter *m, const warp *w, unsigned lane);

// Among the lanes that wait at a block barrier.
void run_order_block(interpreter *m);
void run_order_lanes(interpreter *m, const warp *w, lane_set lanes);
// After the lanes have made the cursor's atomic access.
void run_order_atomics(cursor *c, lane_set lanes);
// The lane has waited for the copies that it issued up to that time.
void run_finish_copies(interpreter *m, const warp *w, unsigned lane, run_time issued);

// Clocks last until the run ends, and null stands for one that knows nothing.
// Adds what the lanes know to `*clock`.
void run_publish(interpreter *m, const warp *w, lane_set lanes, bool with_copies, run_time **clock);
// The clock must not change afterwards.
void run_acquire(interpreter *m, const warp *w, lane_set lanes, vector_clock clock);
run_time *run_copy_clock(interpreter *m, vector_clock clock);

#endif
