// The values of the kernel IR's integer operations. They are inline, so that a loop over many
// values picks the operation once.
#ifndef SMEM_IR_INTEGER_OPS_H
#define SMEM_IR_INTEGER_OPS_H

#include "ir/kernel.h"

#define SMEM_INLINED static inline __attribute__((always_inline))

// `bits` is 1 to 64.
static inline uint64_t smem_low_bits(uint64_t value, unsigned bits) {
  return value & (UINT64_MAX >> (64 - bits));
}

static inline int64_t smem_signed_value(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool smem_fits_signed(int64_t value, unsigned bits) {
  return smem_signed_value((uint64_t)value, bits) == value;
}

static inline bool smem_wraps(smem_op op, unsigned bits, int64_t a, int64_t b) {
  int64_t exact = 0;
  switch (op) {
  case SMEM_OP_ADD: return __builtin_add_overflow(a, b, &exact) || !smem_fits_signed(exact, bits);
  case SMEM_OP_SUB: return __builtin_sub_overflow(a, b, &exact) || !smem_fits_signed(exact, bits);
  case SMEM_OP_MUL: return __builtin_mul_overflow(a, b, &exact) || !smem_fits_signed(exact, bits);
  default: return false;
  }
}

static inline uint64_t smem_reversed(uint64_t value, unsigned bits) {
  uint64_t result = 0;
  for (unsigned i = 0; i < bits; i++) result |= (value >> i & 1) << (bits - 1 - i);
  return result;
}

// For SMEM_KINDS_INTEGER. `bits` is the width of the result and `operand_bits` that of `a`;
// operations of one operand ignore `b`. False where LLVM gives no value: a division by zero or one
// that overflows, a shift by the width or more, a signed overflow under SMEM_NO_SIGNED_WRAP in
// `flags`. `*result` is then the wrapped value, or 0 if there is none.
SMEM_INLINED bool smem_evaluate_integer(smem_op op, unsigned flags, unsigned bits,
                                        unsigned operand_bits, uint64_t a, uint64_t b,
                                        uint64_t *result) {
  const int64_t signed_a = smem_signed_value(a, operand_bits);
  const int64_t signed_b = smem_signed_value(b, operand_bits);
  const bool no_wrap = flags & SMEM_NO_SIGNED_WRAP;
  bool defined = !no_wrap || !smem_wraps(op, bits, signed_a, signed_b);
  uint64_t value = 0;
  *result = 0;
  switch (op) {
  case SMEM_OP_ADD: value = a + b; break;
  case SMEM_OP_SUB: value = a - b; break;
  case SMEM_OP_MUL: value = a * b; break;
  case SMEM_OP_UDIV:
  case SMEM_OP_UREM:
    if (b == 0) return false;
    value = op == SMEM_OP_UDIV ? a / b : a % b;
    break;
  case SMEM_OP_SDIV:
  case SMEM_OP_SREM:
    if (signed_b == 0 || (signed_b == -1 && a == UINT64_C(1) << (bits - 1))) return false;
    value = (uint64_t)(op == SMEM_OP_SDIV ? signed_a / signed_b : signed_a % signed_b);
    break;
  case SMEM_OP_SHL:
    if (b >= bits) return false;
    value = a << b;
    defined = !no_wrap || smem_signed_value(value, bits) >> b == signed_a;
    break;
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR:
    if (b >= bits) return false;
    value = op == SMEM_OP_LSHR ? a >> b : (uint64_t)(signed_a >> b);
    break;
  case SMEM_OP_AND: value = a & b; break;
  case SMEM_OP_OR: value = a | b; break;
  case SMEM_OP_XOR: value = a ^ b; break;
  case SMEM_OP_EQ: value = a == b; break;
  case SMEM_OP_NE: value = a != b; break;
  case SMEM_OP_ULT: value = a < b; break;
  case SMEM_OP_ULE: value = a <= b; break;
  case SMEM_OP_SLT: value = signed_a < signed_b; break;
  case SMEM_OP_SLE: value = signed_a <= signed_b; break;
  case SMEM_OP_ZEXT:
  case SMEM_OP_TRUNC: value = a; break;
  case SMEM_OP_SEXT: value = (uint64_t)signed_a; break;
  case SMEM_OP_BIT_REVERSE: value = smem_reversed(a, operand_bits); break;
  case SMEM_OP_POPCOUNT: value = (uint64_t)__builtin_popcountll(a); break;
  case SMEM_OP_CTLZ:
    value = a ? (unsigned)__builtin_clzll(a) - (64 - operand_bits) : operand_bits;
    break;
  case SMEM_OP_CTTZ: value = a ? (unsigned)__builtin_ctzll(a) : operand_bits; break;
  default: return false;
  }
  *result = smem_low_bits(value, bits);
  return defined;
}

#endif
