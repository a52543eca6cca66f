// Indices that differ because they count the lanes of a ballot.
#ifndef SMEM_PROOF_RANKS_H
#define SMEM_PROOF_RANKS_H

#include "trace/question.h"

typedef SMEM_LIST(struct ballot_rank) ballot_ranks;

ballot_ranks find_ranks(inquiry *in);
// Adds to the question what is known of the ranks that the accesses use.
void tell_of_ranks(inquiry *in, const ballot_ranks *ranks, const event *first, const event *second,
                   const viewpoint *view);

#endif
