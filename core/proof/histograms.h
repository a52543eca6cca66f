// Histograms that a scan turns into totals which never fall, as each pass of a radix select does.
#ifndef SMEM_PROOF_HISTOGRAMS_H
#define SMEM_PROOF_HISTOGRAMS_H

#include "trace/question.h"

// The loads from such totals.
typedef SMEM_LIST(struct total_load) total_loads;

// None unless the trace was made to follow sums.
total_loads find_total_loads(trace *tr);
// Adds to the question the order of the totals that decide whether the accesses happen. False if
// there are none.
bool tell_of_totals(inquiry *in, const total_loads *all, const event *first, const event *second,
                    const viewpoint *view);

#endif
