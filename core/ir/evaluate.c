#include "ir/evaluate.h"

#include <math.h>
#include <string.h>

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
