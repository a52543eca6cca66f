// What block barriers and warp barriers order.
#ifndef SMEM_ORDER_GAPS_H
#define SMEM_ORDER_GAPS_H

#include "order/sequence.h"

typedef struct barrier_index barrier_index;

// For the inquiry's trace, which must not change afterwards. Its questions go through the inquiry.
barrier_index *index_barriers(inquiry *in);

// Positions among the events; their count if there is none.
// The first synchronisation of any kind after the event.
size_t next_sync_after(const barrier_index *index, const event *e);
// The first barrier after the event that certainly orders it before all that follows.
size_t horizon_of(const barrier_index *index, const event *e);
// The same for the lanes of its warp, if that comes sooner.
size_t warp_horizon_of(barrier_index *index, const event *e, size_t horizon);

// Warp barriers order nothing unless this holds. The first call asks questions.
bool warp_barriers_meet(barrier_index *index);
// Whether that has been asked, and does not hold.
bool warp_barriers_stray(const barrier_index *index);

// Whether each lane that may have made the access takes the barrier if its own thread does. A lane
// that returns after a matrix access leaves its part unordered.
bool covers_all_lanes(barrier_index *index, const event *access, const event *barrier);

// Starts a question in which two threads make the events and no barrier orders them, and sets the
// second one's viewpoint. False if a barrier certainly does.
bool happen_unordered(barrier_index *index, const ordering *o, viewpoint *view,
                      bool block_barriers_only);

#endif
