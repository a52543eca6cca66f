// The ways in which one event can come before another, and the questions that they start.
#ifndef SMEM_ORDER_SEQUENCE_H
#define SMEM_ORDER_SEQUENCE_H

#include "trace/question.h"

// The two are in the same iteration of every loop around both whose order matters. Or, for the loop
// `split`, the second is in the next iteration or in a later one.
typedef struct {
  const event *first, *second;
  const frame *split;
  bool is_far;
} ordering;

// The innermost loop around both whose order matters, or null.
const frame *shared_frame(const event *a, const event *b);
// Goes through the orderings of `o->first` before `o->second`, starting from a zeroed rest.
bool first_ordering(ordering *o);
bool next_ordering(ordering *o);
// The innermost loop in which the ordering relates the two events' iterations, or null.
const frame *top_frame(const ordering *o);

// The second event's viewpoint: its iterations, in the other thread or in the same.
viewpoint second_view(const inquiry *in, const ordering *o, bool other);
// That the loop can have an iteration of that number.
term *is_iteration(terms *t, const frame *f, term *iteration);
// Starts a question in which both events happen.
void both_happen(inquiry *in, const ordering *o, const viewpoint *view);

#endif
