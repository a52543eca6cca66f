// The kernel's integer operations, on terms.
#ifndef SMEM_TRACE_INTEGERS_H
#define SMEM_TRACE_INTEGERS_H

#include "trace/thread.h"

// Both are right only where the thread's guard and facts hold.
term *as_signed(thread_state *here, value v, unsigned bits);
term *as_unsigned(thread_state *here, value v, unsigned bits);

static inline term *signed_operand(thread_state *here, const smem_inst *inst, unsigned operand) {
  return as_signed(here, here->values[inst->operands[operand]],
                   bits_of(here, inst->operands[operand]));
}

static inline term *unsigned_operand(thread_state *here, const smem_inst *inst, unsigned operand) {
  return as_unsigned(here, here->values[inst->operands[operand]],
                     bits_of(here, inst->operands[operand]));
}

// The machine integer that is congruent to x.
static inline value value_of(const thread_state *here, term *x, unsigned bits) {
  return (value){bits == 1 ? term_at_least(here->t, x, 1) : x, 0};
}

// A constant, an integer operation, a select or an offset, among `insts` with their `values`. A
// null term if it is too large to follow.
value compute(thread_state *here, const smem_inst *insts, const value *values, smem_id id);
value choose(thread_state *here, term *condition, value a, value b, unsigned bits);

#endif
