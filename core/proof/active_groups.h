// Lanes that share a value by a shuffle with the active mask, as a coalesced group does.
#ifndef SMEM_PROOF_ACTIVE_GROUPS_H
#define SMEM_PROOF_ACTIVE_GROUPS_H

#include "order/gaps.h"

// The shuffle that reads the event's result from the first or the last lane of the active mask, in
// which the event has then certainly happened; or null.
const event *shuffle_of_result(inquiry *in, const event *e);
// Whether each lane that an active mask names takes part in the shuffle with that mask.
bool groups_are_complete(const inquiry *in);

// Whether the event is a shuffle of the kind that can meet with such a one.
bool is_indexed_shuffle(const trace *tr, const event *e);
// Starts a question in which two lanes of a warp are at the two shuffles at one time, and sets the
// second one's viewpoint. False if they cannot be.
bool may_meet(inquiry *in, barrier_index *index, const ordering *o, viewpoint *view);
// The second lane's x where the two have met, and so have one mask.
term *seen_in_group(const inquiry *in, const ordering *o, const viewpoint *view, term *x);

// A part of x that counts the lanes of the shuffle's mask below the thread's own; or null.
term *rank_in_group(const inquiry *in, const event *shuffle, term *x);
term *size_of_group(const inquiry *in, const event *shuffle);

#endif
