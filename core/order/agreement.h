// Whether threads make an event together, and with one value.
#ifndef SMEM_ORDER_AGREEMENT_H
#define SMEM_ORDER_AGREEMENT_H

#include "trace/question.h"

// Whether the trace tells who is in the result of a ballot.
bool ballots_are_known(const inquiry *in);
bool is_full_ballot(const event *e);

// That the mask has the bit of the thread with that rank.
term *mask_names(const inquiry *in, term *mask, term *rank);
// That the second thread is one which the first one's warp barrier or collective names.
term *is_named_by(const inquiry *in, const event *x);

// Starts a question in which the first thread makes the event and a second one exists, in the same
// iteration. That one need not get as far as the event.
void ask_of_second_thread(inquiry *in, const event *e, term *goal);

// An event of that kind, or an access, that a thread which skips x may go on to; or null. `among`
// says which threads have to take x together.
const event *stray_thread_reaches(inquiry *in, const event *x, term *among, event_kind kind);
// Whether a thread that skips the block barrier may go on to another.
bool stray_thread_takes_barrier(inquiry *in, const event *x);
// Whether x is the same in any two of those threads that make the event.
bool never_differs(inquiry *in, const event *e, term *x, term *among);

// Whether the lanes of every warp barrier, or of every collective, meet at one instruction.
bool lanes_meet(inquiry *in, event_kind kind);
// Whether the lanes of a warp make the event together, and on one split barrier if it has a key.
bool warp_agrees_on(inquiry *in, const event *e);

#endif
