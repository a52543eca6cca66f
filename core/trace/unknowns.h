// Symbols for the values that the trace does not compute.
#ifndef SMEM_TRACE_UNKNOWNS_H
#define SMEM_TRACE_UNKNOWNS_H

#include "trace/thread.h"

typedef struct {
  smem_id inst;
  symbol *function;
} pure_function;

typedef SMEM_LIST(pure_function) function_table;

// A new function with the range of that instruction's type. `guess` says what it approximates.
symbol *symbol_for(thread_state *here, smem_id id, const char *guess);
// A function of the iteration and of the scope's member, and of `extra` if that is not null.
term *apply_in_scope(thread_state *here, symbol *function, scope within, term *extra);
value unknown_value(thread_state *here, smem_id id, scope within, const char *guess);
// The same arguments give the same value, also in an instruction that must compute the same.
value pure_value(thread_state *here, function_table *known, smem_id id, term **args,
                 uint32_t count);
// The lane that an indexed shuffle reads; null if that is not known.
term *source_lane(thread_state *here, const smem_inst *inst);
// Of a shuffle or a vote.
value collective_value(thread_state *here, smem_id id);
// The widest scope, up to `widest`, in which x is the same for all threads that are here.
scope scope_of(thread_state *here, term *x, scope widest);

#endif
