// How a loop's variables change from one iteration to the next, learnt from one pass over its body
// with a placeholder for each.
#ifndef SMEM_TRACE_RECURRENCE_H
#define SMEM_TRACE_RECURRENCE_H

#include "trace/thread.h"

// No GPU runs a loop for longer; it would take days.
#define MAX_ITERATIONS wide_power(48)

typedef struct {
  smem_id id; // SMEM_NONE if it does not matter
  unsigned bits;
  bool is_signed; // the reading that the placeholder stands for
  value first, next;
  term *placeholder;
  value closed; // its value in iteration `counter`, or a null term
  term *cycle;  // its value where `steady` holds, or null
  wide lo, hi;  // of that reading
  term *limits; // what the placeholder meets in iteration `counter`, or null
  bool is_periodic;
  bool keeps_origin; // each step only adds an offset to it
  bool grows;        // no step makes it smaller
} recurrence;

typedef struct {
  smem_id loop;
  uint32_t count;
  recurrence *variables;
  term *counter;
  term *continues; // in terms of the placeholders
  term *steady;    // in terms of the counter
  wide last_iteration;
} recurrences;

// Narrows `lo` and `hi` of the variables without a closed form.
void bound_open_variables(thread_state *here, recurrences *r);
// Finds `limits` for those that keep their value or pick another.
void limit_picked_values(thread_state *here, recurrences *r);
// How many iterations to run one by one, because their values have no useful closed form.
unsigned iterations_to_unroll(thread_state *here, const recurrences *r);

// The condition to go on after iteration `r->counter`, as far as it has a closed form that can only
// turn from true to false. `whole` says whether that is all of it.
term *monotone_condition(thread_state *here, const recurrences *r, bool *whole);
// The iteration in which a monotone condition first fails, or null if it has no closed form.
term *first_failure(thread_state *here, term *condition, term *counter);
// An iteration in which the condition is certainly false, or MAX_ITERATIONS.
wide iteration_limit(thread_state *here, term *condition, term *counter);

#endif
