// Named barriers and mbarriers, as events.
#ifndef SMEM_TRACE_ARRIVALS_H
#define SMEM_TRACE_ARRIVALS_H

#include "trace/paths.h"

void execute_named_barrier(thread_state *here, smem_id id);
// After its access has been recorded.
void execute_mbarrier(thread_state *here, smem_id id);
// Makes one wait of a loop that only polls. `entered` is the guard before the loop.
void collapse_polling(thread_state *here, frame *f, const incoming *exits, term *entered);

#endif
