// Claims, and whether an access stays on the claim that its pointer derives from.
#ifndef SMEM_TRACE_CLAIMS_H
#define SMEM_TRACE_CLAIMS_H

#include "trace/thread.h"

typedef struct claim_table claim_table;

claim_table *claim_table_new(const trace *tr);
void execute_claim(thread_state *here, claim_table *claims, smem_id id);
// For `size` bytes that lie `ahead` of the operand's address. Null if it derives from no claim.
term *stays_on_claim(thread_state *here, const claim_table *claims, smem_id id, unsigned operand,
                     term *ahead, term *size);

#endif
