// What the files that look for closed forms share: a loop's step, applied to values of its
// variables. An array of values has an entry for each variable, which is null where it is not
// known.
#ifndef SMEM_TRACE_STEPS_H
#define SMEM_TRACE_STEPS_H

#include "trace/integers.h"
#include "trace/recurrence.h"
#include "trace/unknowns.h"

enum { MAX_UNROLL = 66, LONG_RUN = 64 };

// steps.c
const symbol *placeholder_in(thread_state *here, const recurrences *r, term *x, bool open_only);
term *read_as_placeholder(thread_state *here, const recurrence *v, value x);
size_t bind_placeholders(const recurrences *r, term *const *values, binding *bindings);
// The values after one more iteration, whose number is `iteration` unless that is null.
term **advanced(thread_state *here, const recurrences *r, term *const *values, term *iteration);
term **first_values(thread_state *here, const recurrences *r, bool open_only);
term **closed_values(thread_state *here, const recurrences *r);
// For term_find: an unknown that the loop with this counter makes in each iteration.
bool is_guessed_anew(term *x, void *counter);
// As much of the condition to go on as the values settle. Clears `whole` if that is not all.
term *closed_part(thread_state *here, const recurrences *r, term *const *values, term *iteration,
                  bool *whole);
// The same term with its first test outermost. Where a variable advances only in some threads, or
// for some arguments, that makes equal states equal terms.
term *by_role(terms *t, term *x);
// The tests in the steps of open variables that hold in the first iterations, and never again once
// they fail.
term_list steady_tests(thread_state *here, const recurrences *r, term *const *steps);

// trips.c
bool is_monotone(thread_state *here, term *formula, term *counter);
// How many iterations pass before a monotone comparison fails, negative if it would have failed
// earlier. Null if that has no closed form.
term *steps_until(thread_state *here, term *comparison, term *counter);

// affine.c; the probe's events start at `first_event`.
void close_affine(thread_state *here, recurrences *r, recurrence *v, size_t first_event);

// cycles.c; here and below, the result says whether all variables have a closed form now.
bool close_copies(thread_state *here, recurrences *r);
bool close_cycles(thread_state *here, recurrences *r);
void close_steady_cycles(thread_state *here, recurrences *r);

// carries.c
bool close_carries(thread_state *here, recurrences *r);

// picks.c
bool is_picked_by_data(thread_state *here, const recurrences *r, const recurrence *v);

// induction.c
bool close_by_induction(thread_state *here, recurrences *r);

#endif
