// The walk over the kernel's blocks, which walk.c and the files on loops make together.
#ifndef SMEM_TRACE_WALK_H
#define SMEM_TRACE_WALK_H

#include "trace/instructions.h"
#include "trace/paths.h"

typedef struct {
  thread_state *here;
  executor *instructions;
  incoming **waiting;        // for each block
  const smem_loop *boundary; // the loop whose body is run in a world of its own, or null
  incoming *exits;           // from the boundary
  term *next_landed; // in the next iteration of the innermost loop that changes it, if known
  smem_id pass;      // among the derivations' passes, or SMEM_NONE
} walker;

// Does nothing for a null path.
void deliver(walker *w, path *p, smem_id target, value *values);
// Merges the paths into a block and sets its slots. Null if there are none.
path *join(walker *w, smem_id block);
// Runs the blocks from `first` to `end`, the first on path `p` with its slots set.
void run_blocks(walker *w, path *p, smem_id first, smem_id end);

// What one pass over a loop's body gives.
typedef struct {
  path *latch; // null if the back edge is never taken
  term *continues;
  incoming *exits;
} iteration;

// Runs the body once in a world of its own, with the header's slots as they are.
iteration run_iteration(walker *w, smem_id loop, term *guard);
frame *enter_loop_frame(thread_state *here, smem_id loop, wide last_iteration);

// Runs the whole loop, and delivers to its exits.
void run_loop(walker *w, smem_id loop, path *entry);

#endif
