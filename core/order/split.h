// Split barriers: named barriers and mbarriers, on which threads arrive and wait apart.
//
// Each arrival gets a guessed phase number. Suppose that a barrier expects as many arrivals as
// there are threads that ever arrive on it (members.c), that each thread's numbers rise from 0, and
// that it arrives with number n only when phase n - 1 is complete (phases.c). Then, by induction,
// phase n consists of one arrival of each member, with number n: none can have a higher one yet,
// and each has used up the lower ones. So whoever has seen phase n complete comes after all that a
// member did before an arrival numbered n or less (handover.c).
#ifndef SMEM_ORDER_SPLIT_H
#define SMEM_ORDER_SPLIT_H

#include "order/split_barriers.h"

enum { MAX_SPLIT_BARRIERS = 64, MAX_RING = 8 };

typedef uint64_t barrier_set;

typedef struct {
  wide key;
  // Each of these threads has arrived in each complete phase.
  bool takes_part[SMEM_MAX_THREADS];
} split_barrier;

// An arrival, a hold or a wait.
typedef struct {
  const event *e;
  barrier_set barriers; // that it can be on
  barrier_set ring;     // those that its thread uses in turn with them
  term *phase;          // null for a hold, and for a wait that tells nothing
  bool by_whole_warps;  // on one barrier, and in one phase
  smem_id first_thread; // the lowest rank that can make it, or SMEM_NONE
} signal;

struct split {
  inquiry *in;
  trace *tr;
  terms *t;
  barrier_index *index;
  SMEM_LIST(signal) signals;
  SMEM_LIST(split_barrier) barriers;
  unsigned reach; // how many iterations away a matching arrival or wait is looked for
};

// The functions that return an event return the one whose proof failed, or null.

// members.c
const event *find_barriers(split *s);
const event *prove_counts(split *s);
viewpoint thread_of_rank(const trace *tr, unsigned rank);

// handover.c
// Whether the question is refuted if the thread at `e` has not seen that phase complete.
bool refuted_unless_seen(split *s, const inquiry *base, const event *e, term *key, term *phase);

#endif
