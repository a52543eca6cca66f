// Executes single instructions.
#ifndef SMEM_TRACE_INSTRUCTIONS_H
#define SMEM_TRACE_INSTRUCTIONS_H

#include "trace/accesses.h"

typedef struct executor executor;

executor *executor_new(thread_state *here);
memory_model *executor_memory(const executor *ex);

// Not for a phi, whose value is set where paths join.
void execute(executor *ex, smem_id id);

#endif
