// Indices that differ because a scan of the block handed them out.
#ifndef SMEM_PROOF_SCANS_H
#define SMEM_PROOF_SCANS_H

#include "trace/question.h"

typedef struct scans scans;

// Null unless the trace was made to follow sums.
scans *find_scans(inquiry *in);
// Adds to the question what is known of the sums that the accesses use.
void tell_of_scans(inquiry *in, scans *all, const event *first, const event *second,
                   const viewpoint *view);

#endif
