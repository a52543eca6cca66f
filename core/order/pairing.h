// Which block barriers still meet, in a kernel where threads may skip one and go on to another.
#ifndef SMEM_ORDER_PAIRING_H
#define SMEM_ORDER_PAIRING_H

#include "trace/question.h"

// Sets the trace's `first_stray`, and each barrier's `is_unpaired`. A proof that ends at the first
// divergent barrier can do without. False if the trace does not stand.
bool pair_barriers(inquiry *in);

// Whether the barrier orders the event before what follows it in another thread that takes it too.
bool is_paired_after(const trace *tr, const event *e, const event *barrier);
// Whether the second event may be ordered after the first but for that.
bool may_lack_pairing(const trace *tr, const event *first, const event *second);

#endif
