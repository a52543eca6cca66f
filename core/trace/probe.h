// Learns how a loop changes its variables.
#ifndef SMEM_TRACE_PROBE_H
#define SMEM_TRACE_PROBE_H

#include "trace/recurrence.h"
#include "trace/walk.h"

// The header's slots hold their first values. Leaves the thread and the trace as they were.
recurrences probe_loop(walker *w, smem_id loop);

#endif
