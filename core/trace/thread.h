// Where the symbolic thread stands: its values, the condition for being here, and what it knows.
// Each other part of the trace keeps its own state to itself.
#ifndef SMEM_TRACE_THREAD_H
#define SMEM_TRACE_THREAD_H

#include "trace/trace.h"

// The thread's counts of committed and of completed groups of copies are carried like phis.
enum { GROUPS_COMMITTED, GROUPS_LANDED, HIDDEN_SLOTS };

typedef struct {
  trace *tr;
  terms *t;
  value *values; // for each instruction, then the hidden slots
  term *guard;
  frame *frame;
  const fact *facts;
  struct {
    term *guard, *formula;
    const fact *facts;
  } known;           // the comparisons that hold under that guard and those facts
  bool probing;      // inside a pass that only learns how a loop's variables change
  bool follows_rows; // inside a loop whose swaps need to know what the threads of a row agree on
  bool has_accessed; // shared memory
  bool may_lack_threads; // some may have ended, or still be in a loop, and no guard says so
  int64_t executed;      // instructions
} thread_state;

static inline unsigned bits_of(const thread_state *here, smem_id id) {
  return id < here->tr->kernel->inst_count ? here->tr->kernel->insts[id].bits : 64;
}

// Whether no effort goes into the loop's cursors. With work that only pipeline/ can order, a plain
// trace has little use for them.
static inline bool leaves_to_pipeline(const thread_state *here, smem_id loop) {
  const slice *f = here->tr->slice;
  return (here->tr->is_stepwise || f->has_detached) && f->loops[loop].signals &&
         !f->loops[loop].fills_table;
}

static inline bool is_run_in_steps(const thread_state *here, smem_id loop) {
  return here->tr->is_stepwise && here->tr->slice->loops[loop].signals;
}

// Adds an event that happens here. The result is valid until the next one is added.
event *record(thread_state *here, event_kind kind, smem_id id);

static inline event *latest_event(const thread_state *here) {
  return &here->tr->events.items[here->tr->events.count - 1];
}

// Whether the formula is true in the executions that are here and for which `given` is.
bool holds_here(thread_state *here, term *given, term *formula);
// What holds for a thread that gets past here.
void remember(thread_state *here, term *holds);
// The same for a condition that aborts the launch if it fails in any thread.
void learn(thread_state *here, term *holds);
// The same for a condition that is proved here, or else checked at run time.
void require(thread_state *here, smem_id id, term *holds);

frame *enter_frame(thread_state *here, wide last_iteration);
void leave_frame(thread_state *here);

#endif
