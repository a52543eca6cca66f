// All that a trace claims about each block and value of the kernel, kept so that it can be compared
// with real runs.
#ifndef SMEM_TRACE_DERIVATIONS_H
#define SMEM_TRACE_DERIVATIONS_H

#include "term/term.h"

enum { IS_SIGNED = 1, IS_UNSIGNED = 2 };

// A machine integer of N bits is a term that is congruent to it modulo 2^N; one of 1 bit is a
// formula. `exact` says that the term is its signed or its unsigned reading, as it is after an
// operation whose overflow is undefined.
typedef struct {
  term *x;
  unsigned exact;
} value;

// One pass of the trace over a loop's body: an unrolled iteration, or all the rest.
typedef struct {
  smem_id outer; // the pass that it lies in; SMEM_NONE outside loops
  smem_id loop;
  uint32_t iteration;  // the first that it stands for
  struct frame *frame; // null if it stands for no more
} loop_pass;

typedef struct {
  smem_id pass; // the innermost, or SMEM_NONE
  smem_id block;
  smem_id inst; // SMEM_NONE for the entry into the block
  term *guard;
  const struct fact *facts; // known once it has been executed
  value value;              // a null term if it has none that matters
  size_t first_event, end_event;
} derivation;

typedef struct {
  SMEM_LIST(loop_pass) passes;
  SMEM_LIST(derivation) steps;
} derivations;

#endif
