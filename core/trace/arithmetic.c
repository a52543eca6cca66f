#include "trace/arithmetic.h"

static smem_number constant(void *t, int64_t value) {
  return (smem_number){term_constant(t, value)};
}

static term *operation(terms *t, smem_op op, term *a, term *b) {
  switch (op) {
  case SMEM_OP_ADD: return term_add(t, a, b);
  case SMEM_OP_SUB: return term_sub(t, a, b);
  case SMEM_OP_MUL: return term_mul(t, a, b);
  case SMEM_OP_SREM: return b->hi < 1 ? a : term_mod(t, a, b);
  case SMEM_OP_SLE: return term_le(t, a, b);
  case SMEM_OP_AND: return term_and(t, a, b);
  default: SMEM_ASSERT(t->arena, op == SMEM_OP_OR); return term_or(t, a, b);
  }
}

static smem_number apply(void *t, smem_op op, smem_number a, smem_number b) {
  return (smem_number){operation(t, op, a.pointer, b.pointer)};
}

smem_arithmetic term_arithmetic(terms *t) { return (smem_arithmetic){t, constant, apply}; }
