// A variable that starts as threadIdx.x and that the threads of a row swap among themselves, as the
// row numbers of a factorisation with pivots. No two threads of a row then have the same value.
#ifndef SMEM_TRACE_PERMUTATIONS_H
#define SMEM_TRACE_PERMUTATIONS_H

#include "trace/recurrence.h"

// Whether its step looks like a swap. That is only a guess.
bool may_permute(thread_state *here, const recurrence *v);

// The same for all threads that differ only in threadIdx.x.
term *row_of_thread(const trace *tr);
bool is_same_in_row(const trace *tr, term *x);

// That the values of `x` in this iteration are below blockDim.x, and differ within a row.
term *is_permutation(thread_state *here, term *x);

// Whether `next` is one too, for the threads that get to the back edge.
bool stays_permutation(thread_state *here, term *assumed, term *next, const event *back_edge);

#endif
