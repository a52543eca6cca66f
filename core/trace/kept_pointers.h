// A shared address that the kernel keeps in shared memory, and loads again.
#ifndef SMEM_TRACE_KEPT_POINTERS_H
#define SMEM_TRACE_KEPT_POINTERS_H

#include "trace/thread.h"

// What the latest event loads; null if the stores before it do not tell. It holds only if no loop
// around the load writes that region, which is known once the trace is complete.
term *kept_pointer(thread_state *here);
// Whether a loop does, for a load that got such a value.
bool is_overwritten_in_loop(const trace *tr, const event *load);

#endif
