#include "ir/evaluate.h"

#include <math.h>
#include <string.h>

static bool fits_signed(int64_t value, unsigned bits) {
  return smem_signed_value((uint64_t)value, bits) == value;
}

static bool wraps(smem_op op, unsigned bits, int64_t a, int64_t b) {
  int64_t exact = 0;
  switch (op) {
  case SMEM_OP_ADD: return __builtin_add_overflow(a, b, &exact) || !fits_signed(exact, bits);
  case SMEM_OP_SUB: return __builtin_sub_overflow(a, b, &exact) || !fits_signed(exact, bits);
  case SMEM_OP_MUL: return __builtin_mul_overflow(a, b, &exact) || !fits_signed(exact, bits);
  default: return false;
  }
}

static uint64_t reversed(uint64_t value, unsigned bits) {
  uint64_t result = 0;
  for (unsigned i = 0; i < bits; i++) result |= (value >> i & 1) << (bits - 1 - i);
  return result;
}

bool smem_evaluate_integer(smem_op op, unsigned flags, unsigned bits, unsigned operand_bits,
                           uint64_t a, uint64_t b, uint64_t *result) {
  const int64_t signed_a = smem_signed_value(a, operand_bits);
  const int64_t signed_b = smem_signed_value(b, operand_bits);
  const bool no_wrap = flags & SMEM_NO_SIGNED_WRAP;
  bool defined = !no_wrap || !wraps(op, bits, signed_a, signed_b);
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
  case SMEM_OP_BIT_REVERSE: value = reversed(a, operand_bits); break;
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

uint64_t smem_float_bits(double value, unsigned bits) {
  if (bits == 64) {
    uint64_t pattern = 0;
    memcpy(&pattern, &value, sizeof pattern);
    return pattern;
  }
  const float narrow = (float)value;
  uint32_t pattern = 0;
  memcpy(&pattern, &narrow, sizeof pattern);
  return pattern;
}

double smem_float_value(uint64_t pattern, unsigned bits) {
  if (bits == 64) {
    double value = 0;
    memcpy(&value, &pattern, sizeof value);
    return value;
  }
  const uint32_t low = (uint32_t)pattern;
  float value = 0;
  memcpy(&value, &low, sizeof value);
  return value;
}

static bool is_float_width(unsigned bits) { return bits == 32 || bits == 64; }

static bool to_integer(double value, bool is_signed, unsigned bits, uint64_t *result) {
  const double whole = trunc(value);
  const double limit = ldexp(1, (int)bits - is_signed);
  if (!(whole >= (is_signed ? -limit : 0) && whole < limit)) return false;
  *result = smem_low_bits(is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole, bits);
  return true;
}

// Single precision is computed in double and rounded once more, which is exact for the basic
// operations. An integer is converted directly, since there it would not be.
bool smem_evaluate_float(smem_float_op op, unsigned bits, unsigned operand_bits, uint64_t a,
                         uint64_t b, uint64_t *result) {
  *result = 0;
  const bool from_integer = op == SMEM_FLOAT_FROM_SIGNED || op == SMEM_FLOAT_FROM_UNSIGNED;
  if (!from_integer && !is_float_width(operand_bits)) return false;
  const double x = smem_float_value(a, operand_bits), y = smem_float_value(b, operand_bits);
  const int64_t whole = smem_signed_value(a, operand_bits);
  double value = 0;
  switch (op) {
  case SMEM_FLOAT_ADD: value = x + y; break;
  case SMEM_FLOAT_SUB: value = x - y; break;
  case SMEM_FLOAT_MUL: value = x * y; break;
  case SMEM_FLOAT_DIV: value = x / y; break;
  case SMEM_FLOAT_MIN: value = fmin(x, y); break;
  case SMEM_FLOAT_MAX: value = fmax(x, y); break;
  case SMEM_FLOAT_SQRT: value = sqrt(x); break;
  case SMEM_FLOAT_FLOOR: value = floor(x); break;
  case SMEM_FLOAT_CEIL: value = ceil(x); break;
  case SMEM_FLOAT_LOG2: value = log2(x); break;
  case SMEM_FLOAT_EXP2: value = exp2(x); break;
  case SMEM_FLOAT_RESIZE: value = x; break;
  case SMEM_FLOAT_FROM_SIGNED: value = bits == 32 ? (float)whole : (double)whole; break;
  case SMEM_FLOAT_FROM_UNSIGNED: value = bits == 32 ? (float)a : (double)a; break;
  case SMEM_FLOAT_LESS: *result = x < y; return true;
  case SMEM_FLOAT_LESS_EQUAL: *result = x <= y; return true;
  case SMEM_FLOAT_EQUAL: *result = x == y; return true;
  case SMEM_FLOAT_TO_SIGNED: return to_integer(x, true, bits, result);
  case SMEM_FLOAT_TO_UNSIGNED: return to_integer(x, false, bits, result);
  }
  if (!is_float_width(bits)) return false;
  *result = smem_float_bits(value, bits);
  return true;
}

bool smem_evaluate_inst(const smem_inst *insts, smem_id id, const uint64_t *values,
                        uint64_t *result) {
  const smem_inst *inst = &insts[id];
  *result = inst->op == SMEM_OP_CONST ? inst->imm : 0;
  if (inst->operand_count == 0) return inst->op == SMEM_OP_CONST;
  const uint64_t a = values[inst->operands[0]];
  const uint64_t b = inst->operand_count > 1 ? values[inst->operands[1]] : 0;
  const unsigned operand_bits = insts[inst->operands[0]].bits;
  if (inst->op == SMEM_OP_SELECT) {
    *result = a ? b : values[inst->operands[2]];
    return true;
  }
  if (inst->op == SMEM_OP_FLOAT)
    return smem_evaluate_float((smem_float_op)inst->imm, inst->bits, operand_bits, a, b, result);
  if (!smem_op_is(inst->op, SMEM_KINDS_INTEGER)) return false;
  return smem_evaluate_integer(inst->op, inst->flags, inst->bits, operand_bits, a, b, result);
}
