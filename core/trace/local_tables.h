// What the arrays in a thread's own memory hold, and constant ones.
#ifndef SMEM_TRACE_LOCAL_TABLES_H
#define SMEM_TRACE_LOCAL_TABLES_H

#include "trace/thread.h"

typedef struct local_tables local_tables;

local_tables *local_tables_new(const trace *tr);
// What the tables hold now, unaffected by later writes.
local_tables *local_tables_copy(const trace *tr, const local_tables *tables);

// `local` is the SMEM_OP_LOCAL that instruction `id` accesses. Its address must not escape.
value load_local(thread_state *here, const local_tables *tables, smem_id id, smem_id local);
void write_local(thread_state *here, local_tables *tables, smem_id id, smem_id local);
void forget_local(local_tables *tables, smem_id local);

// The contents of a constant table at that address, or a null term.
value load_constant(thread_state *here, smem_id id, smem_id table, term *address);

#endif
