// Places that a counting sort hands out, as each pass of cub::BlockRadixSort does.
#ifndef SMEM_PROOF_COUNTING_SORTS_H
#define SMEM_PROOF_COUNTING_SORTS_H

#include "trace/question.h"

typedef struct {
  const struct place **of_events; // the one that an access's offset uses; null if there are none
} sorted_places;

// None unless the trace was made to follow sums.
sorted_places find_sorted_places(trace *tr);
// Adds to the question what is known of the places that the accesses use.
void tell_of_places(inquiry *in, const sorted_places *all, const event *first, const event *second,
                    const viewpoint *view);

#endif
