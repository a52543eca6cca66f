// Accesses to memory as events, and what loads give.
#ifndef SMEM_TRACE_ACCESSES_H
#define SMEM_TRACE_ACCESSES_H

#include "trace/local_tables.h"

typedef struct memory_model memory_model;

memory_model *memory_model_new(thread_state *here);

// For any instruction that has an address.
void execute_access(memory_model *memory, smem_id id);
void execute_release(thread_state *here, smem_id id);

// Later loads are unrelated to earlier ones: wherever the loop may write, or everywhere.
void forget_writes(memory_model *memory, smem_id loop);
void forget_contents(memory_model *memory);

// Lets a trial pass write to a copy of the local tables. Returns the original, to be put back.
local_tables *set_tables_aside(memory_model *memory);
void put_tables_back(memory_model *memory, local_tables *tables);

#endif
