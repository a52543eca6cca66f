// Follows a block's scan thread by thread, in the trace's order. Each amount that enters it is
// written as a step of a running sum, P(k + 1) - P(k), so that a sum of neighbours stays short.
#ifndef SMEM_PROOF_RUNNING_SUMS_H
#define SMEM_PROOF_RUNNING_SUMS_H

#include "trace/question.h"

// P(0) is 0, and P never falls.
typedef struct {
  const event *source;
  const frame *frame; // each of whose iterations has its own
  symbol *function;
  term *amount; // P(t + 1) - P(t) for thread t; null if the steps are those of an array's counters
} running_sum;

typedef SMEM_LIST(running_sum) running_sums;

// What one iteration of a frame computes, wherever `given` holds.
typedef struct {
  trace *tr;
  running_sums *sums; // which all unfoldings of the trace share
  const frame *frame;
  term *given;      // is the same for all threads
  term_list images; // by the number of the term: what a load, a shuffle or an amount comes to
} unfolding;

bool may_unfold(const trace *tr);
// The conjuncts that are the same for all threads.
term *uniform_part(terms *t, term *guard);
// Whether all lanes of whole warps meet at it, and shuffle up by one distance.
bool is_full_shuffle_up(const trace *tr, const event *e);
void unfold_frame(unfolding *u);
// What x is in that thread.
term *unfolded(const unfolding *u, term *x, wide thread);
term *in_thread(const trace *tr, term *x, wide thread);
term *running_total(const trace *tr, const running_sum *p, term *index);

#endif
