// Indices that differ because an atomic counter handed them out.
#ifndef SMEM_PROOF_TICKETS_H
#define SMEM_PROOF_TICKETS_H

#include "order/gaps.h"

typedef SMEM_LIST(struct ticket) tickets;

tickets find_tickets(inquiry *in, barrier_index *index);
// Adds to the question what is known of the slots that the accesses use.
void tell_of_tickets(inquiry *in, const tickets *all, const event *first, const event *second,
                     const viewpoint *view);

#endif
