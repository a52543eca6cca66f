// Sets of executions. Branches split a path into two, and joins put them together again.
#ifndef SMEM_TRACE_PATHS_H
#define SMEM_TRACE_PATHS_H

#include "trace/thread.h"

typedef struct path {
  struct path *parent;
  unsigned depth;
  unsigned open;          // the paths below that have not been joined, itself included
  term *relative, *guard; // to its parent; and to the kernel's entry
} path;

// A path on its way into a block.
typedef struct incoming {
  path *path;
  smem_id target;
  value *values; // for the target's slots
  struct incoming *next;
} incoming;

// A block's slots are the hidden ones, if the kernel has copies, and then its phis.
uint32_t slot_count(const thread_state *here, smem_id block);
// The value that a block's slot stands for, or SMEM_NONE if it does not matter.
smem_id slot_value(const thread_state *here, smem_id block, uint32_t slot);

path *root_path(thread_state *here, term *guard);
// A half that no execution takes is null, and the other is then the whole.
void split_path(thread_state *here, path *p, term *condition, path *halves[2]);
// The condition for taking `p`, given `ancestor`; or given its root, if that is null.
term *relative_to(thread_state *here, const path *p, const path *ancestor);
// Leaves one in the list, which stands for all. They have one root and one target.
void merge_all(thread_state *here, incoming **list);

#endif
