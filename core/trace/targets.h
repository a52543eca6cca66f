// Which bytes of which object an address stands for.
#ifndef SMEM_TRACE_TARGETS_H
#define SMEM_TRACE_TARGETS_H

#include "trace/thread.h"

enum { MAX_CASES = 32 };

typedef struct {
  term *guard;
  smem_id region;
  term *offset;   // null elsewhere, and where the address is lost
  bool lost;      // it may be anywhere in shared memory
  term *block;    // as in event
  bool may_stray; // of a lost one: its object is known, but not that its offset stays there
} target;

typedef struct {
  target items[MAX_CASES];
  unsigned count;
  bool in_shared_space;
  bool mixed;      // as in smem_address
  bool overflowed; // the last case is lost, and stands for all that did not fit
} targets;

typedef struct region_bases region_bases;

region_bases *region_bases_new(const trace *tr);
// In the shared address space. Offsets count from the start of the object's region.
term *object_address(thread_state *here, region_bases *bases, smem_id object);

// The value of a SMEM_OP_IN_BLOCK. Without a rank, the block is the first of the address's pair.
term *address_in_block(thread_state *here, region_bases *bases, term *address, term *rank);

// Fills in the cases of an instruction's address. Their guards cover the thread's.
void find_targets(thread_state *here, smem_id id, unsigned operand, targets *all);
// The value of a SMEM_OP_IS_SHARED.
term *is_shared(thread_state *here, smem_id id, term *address);

// Adds the event for one case. That of a lost address is EVENT_UNMODELLED.
event *record_at(thread_state *here, event_kind kind, smem_id id, unsigned operand,
                 const targets *all, unsigned index);
// Spreads the latest event over `count` places that lie `pitch` bytes apart. Returns how far each
// is from the first.
term *repeat_event(thread_state *here, term *count, term *pitch);

#endif
