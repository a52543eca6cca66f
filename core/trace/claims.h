// Claims, and whether an access stays on the claim that its pointer derives from.
#ifndef SMEM_TRACE_CLAIMS_H
#define SMEM_TRACE_CLAIMS_H

#include "trace/thread.h"

void execute_claim(thread_state *here, smem_id id);

// For `size` bytes that lie `ahead` of the operand's address. Null if that certainly derives from
// no claim. Where it may derive from several, the result asks for all of them, and where one cannot
// be followed it is false.
term *stays_on_claim(thread_state *here, smem_id id, unsigned operand, term *ahead, term *size);

#endif
