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

// The engines of engines.h are agents too.
enum { MAX_ENGINES = 256 };
static inline unsigned agent_of_engine(const interpreter *m, unsigned engine) {
  return 2 * thread_limit(m) + engine;
}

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
// Whether the lane comes after anything that a thread of that block has done.
bool run_has_heard_of(const interpreter *m, const warp *w, unsigned lane, unsigned block);
// The time of the lane's last synchronisation of any kind.
run_time run_last_synchronised(const interpreter *m, const warp *w, unsigned lane);

// The lane knows of nothing that another thread has done after this time.
run_time run_last_learned(const interpreter *m, const warp *w, unsigned lane);

// Among the lanes that wait at a block barrier.
void run_order_block(interpreter *m, unsigned block);
void run_order_lanes(interpreter *m, const warp *w, lane_set lanes);
// After the lanes have made the cursor's atomic access.
void run_order_atomics(cursor *c, lane_set lanes);
// The lane has waited for the copies that it issued up to that time.
void run_finish_copies(interpreter *m, const warp *w, unsigned lane, run_time issued);

// Between two turns, the clocks that no part has asked to keep may be taken back.
bool run_lacks_clocks(const interpreter *m);
void run_keep_clock(vector_clock clock);
void run_reuse_clocks(interpreter *m);

// Null stands for a clock that knows nothing.
// Adds what the lanes know to `*clock`.
void run_publish(interpreter *m, const warp *w, lane_set lanes, bool with_copies, run_time **clock);
// Adds what the agent has done up to that time; and what another clock knows.
void run_stamp(interpreter *m, unsigned agent, run_time time, run_time **clock);
void run_join(interpreter *m, vector_clock from, run_time **clock);
// The clock must not change afterwards.
void run_acquire(interpreter *m, const warp *w, lane_set lanes, vector_clock clock);
run_time *run_copy_clock(interpreter *m, vector_clock clock);

#endif
