// What the files that look for closed forms share: a loop's step, applied to values of its
// variables. An array of values has an entry for each variable, which is null where it is not
// known.
#ifndef SMEM_TRACE_STEPS_H
#define SMEM_TRACE_STEPS_H

#include "trace/recurrence.h"

enum { MAX_UNROLL = 66, LONG_RUN = 64 };

// steps.c
const symbol *placeholder_in(machine *m, const recurrences *r, term *x, bool open_only);
term *read_as_placeholder(machine *m, const recurrence *v, value x);
size_t bind_placeholders(const recurrences *r, term *const *values, binding *bindings);
// The values after one more iteration, whose number is `iteration` unless that is null.
term **advanced(machine *m, const recurrences *r, term *const *values, term *iteration);
term **first_values(machine *m, const recurrences *r, bool open_only);
term **closed_values(machine *m, const recurrences *r);
// For term_find: an unknown that the loop with this counter makes in each iteration.
bool is_guessed_anew(term *x, void *counter);
// As much of the condition to go on as the values settle. Clears `whole` if that is not all.
term *closed_part(machine *m, const recurrences *r, term *const *values, term *iteration,
                  bool *whole);
// The same term with its first test outermost. Where a variable advances only in some threads, or
// for some arguments, that makes equal states equal terms.
term *by_role(terms *t, term *x);
// The tests in the steps of open variables that hold in the first iterations, and never again once
// they fail.
term_list steady_tests(machine *m, const recurrences *r, term *const *steps);

// trips.c
bool is_monotone(machine *m, term *formula, term *counter);
// How many iterations pass before a monotone comparison fails, negative if it would have failed
// earlier. Null if that has no closed form.
term *steps_until(machine *m, term *comparison, term *counter);

// cycles.c; here and below, the result says whether all variables have a closed form now.
bool close_copies(machine *m, recurrences *r);
bool close_cycles(machine *m, recurrences *r);
void close_steady_cycles(machine *m, recurrences *r);

// induction.c
bool close_by_induction(machine *m, recurrences *r);

#endif
