// What an earlier loop that fills an array says about the sizes that make up its length.
#ifndef SMEM_PROOF_FILLED_SIZES_H
#define SMEM_PROOF_FILLED_SIZES_H

#include "trace/question.h"

typedef struct {
  inquiry *in;
  size_t next; // the first event that has not been looked at
  term_list facts;
} fillings;

// Whether a claim about sizes holds at the event, if the loops that have ended by then stayed
// inside the dynamic memory. It is asked of events in their order.
bool follows_from_fillings(fillings *earlier, const event *e, term *claim);

#endif
