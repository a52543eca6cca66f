// Builds values, folding constants and undoing the packing of scalars into wider integers, so that
// an index or an address that travelled inside a struct or a vector comes out as itself.
#include "import/builder.h"

#include "ir/evaluate.h"

enum { SLICE_DEPTH = 12 };

static uint64_t ones(unsigned bits) { return smem_low_bits(UINT64_MAX, bits); }

static const smem_inst *at(const smem_builder *b, smem_id inst) { return &b->insts.items[inst]; }

smem_id smem_build_constant(smem_builder *b, unsigned bits, uint64_t value) {
  return smem_build(b, SMEM_OP_CONST, smem_integer(bits), value & ones(bits), 0, NULL);
}

bool smem_built_constant(const smem_builder *b, smem_id inst, uint64_t *value) {
  *value = at(b, inst)->imm;
  return at(b, inst)->op == SMEM_OP_CONST;
}

// The 1-bit value that is true exactly when `x` is not zero, if it exists already.
static smem_id truth_of(smem_builder *b, smem_id x) {
  const smem_inst *inst = at(b, x);
  uint64_t yes = 0, no = 0;
  if (inst->bits == 1) return x;
  if (inst->op == SMEM_OP_ZEXT || inst->op == SMEM_OP_SEXT) return truth_of(b, inst->operands[0]);
  if (inst->op == SMEM_OP_SELECT && smem_built_constant(b, inst->operands[1], &yes) &&
      smem_built_constant(b, inst->operands[2], &no) && yes)
    return no ? smem_build_constant(b, 1, 1) : inst->operands[0];
  return SMEM_NONE;
}

// `x op y` where that is one of the two, or a condition that exists; else SMEM_NONE.
static smem_id identity(smem_builder *b, smem_op op, smem_id x, smem_id y, uint64_t value) {
  bool all = value == ones(at(b, x)->bits);
  switch (op) {
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_XOR:
  case SMEM_OP_SHL:
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR: return value == 0 ? x : SMEM_NONE;
  case SMEM_OP_MUL: return value > 1 ? SMEM_NONE : value ? x : y;
  case SMEM_OP_AND: return all ? x : value ? SMEM_NONE : y;
  case SMEM_OP_OR: return all ? y : value ? SMEM_NONE : x;
  case SMEM_OP_NE: return value ? SMEM_NONE : truth_of(b, x);
  case SMEM_OP_EQ:
    return value || truth_of(b, x) == SMEM_NONE ? SMEM_NONE : smem_build_not(b, truth_of(b, x));
  default: return SMEM_NONE;
  }
}

static smem_id reassembled(const smem_builder *b, smem_id x, smem_id y);

static bool commutes(smem_op op) { return smem_op_has(op, SMEM_COMMUTES); }

smem_id smem_build_binary(smem_builder *b, smem_op op, smem_id x, smem_id y, uint16_t flags) {
  uint64_t left = 0, right = 0, folded = 0;
  bool known_left = smem_built_constant(b, x, &left);
  bool known_right = smem_built_constant(b, y, &right);
  unsigned bits = smem_op_is(op, SMEM_KIND_COMPARISON) ? 1 : at(b, x)->bits;
  if (known_left && known_right &&
      smem_evaluate_integer(op, 0, bits, at(b, x)->bits, left, right, &folded))
    return smem_build_constant(b, bits, folded);
  if (known_left && !known_right && commutes(op)) return smem_build_binary(b, op, y, x, flags);
  smem_id same = known_right ? identity(b, op, x, y, right) : SMEM_NONE;
  if (same == SMEM_NONE && op == SMEM_OP_OR) same = reassembled(b, x, y);
  if (same != SMEM_NONE) return same;
  return smem_build(b, op, (smem_scalar){(uint8_t)bits, flags}, 0, 2, (smem_id[]){x, y});
}

smem_id smem_build_with(smem_builder *b, smem_op op, smem_id x, uint64_t constant) {
  return smem_build_binary(b, op, x, smem_build_constant(b, at(b, x)->bits, constant), 0);
}

smem_id smem_build_not(smem_builder *b, smem_id x) {
  return smem_build_with(b, SMEM_OP_XOR, x, UINT64_MAX);
}

smem_id smem_build_truth(smem_builder *b, smem_id x) {
  return smem_build_with(b, SMEM_OP_NE, x, 0);
}

smem_id smem_build_unary(smem_builder *b, smem_op op, smem_id x) {
  unsigned bits = at(b, x)->bits;
  uint64_t value = 0, result = 0;
  if (!smem_built_constant(b, x, &value)) return smem_build(b, op, smem_integer(bits), 0, 1, &x);
  smem_evaluate_integer(op, 0, bits, bits, value, 0, &result);
  return smem_build_constant(b, bits, result);
}

// A run of bits that lies somewhere in `inst`, or that is all zero if `inst` is SMEM_NONE.
typedef struct {
  smem_id inst;
  unsigned offset;
} bit_run;

// Follows `bits` bits back through the shifts and masks that only move them.
static bit_run trace(const smem_builder *b, bit_run run, unsigned bits, unsigned depth) {
  const bit_run zero = {SMEM_NONE, 0};
  const smem_inst *inst = at(b, run.inst);
  if (run.offset >= inst->bits) return zero;
  if (inst->op == SMEM_OP_CONST) return inst->imm >> run.offset & ones(bits) ? run : zero;
  if (!depth || !inst->operand_count || run.offset + bits > inst->bits) return run;
  bit_run inner = {inst->operands[0], run.offset};
  uint64_t by = 0;
  bool constant = inst->operand_count == 2 && smem_built_constant(b, inst->operands[1], &by);
  switch (inst->op) {
  case SMEM_OP_TRUNC: break;
  case SMEM_OP_ZEXT:
    if (run.offset >= at(b, inner.inst)->bits) return zero;
    if (run.offset + bits > at(b, inner.inst)->bits) return run;
    break;
  case SMEM_OP_LSHR:
    if (!constant || by >= inst->bits || run.offset + by + bits > inst->bits) return run;
    inner.offset += (unsigned)by;
    break;
  case SMEM_OP_SHL:
    if (!constant || by >= inst->bits) return run;
    if (run.offset + bits <= by) return zero;
    if (run.offset < by) return run;
    inner.offset -= (unsigned)by;
    break;
  case SMEM_OP_AND:
    if (constant && (by >> run.offset & ones(bits)) == 0) return zero;
    if (!constant || (by >> run.offset & ones(bits)) != ones(bits)) return run;
    break;
  case SMEM_OP_OR: {
    bit_run left = trace(b, inner, bits, depth - 1);
    bit_run right = trace(b, (bit_run){inst->operands[1], run.offset}, bits, depth - 1);
    return left.inst == SMEM_NONE ? right : right.inst == SMEM_NONE ? left : run;
  }
  default: return run;
  }
  return trace(b, inner, bits, depth - 1);
}

// The value that `x | y` puts together again from its bytes, each in its place; else SMEM_NONE.
static smem_id reassembled(const smem_builder *b, smem_id x, smem_id y) {
  const unsigned bits = at(b, x)->bits;
  smem_id whole = SMEM_NONE;
  for (unsigned offset = 0; offset < bits && bits % 8 == 0; offset += 8) {
    bit_run left = trace(b, (bit_run){x, offset}, 8, SLICE_DEPTH);
    bit_run right = trace(b, (bit_run){y, offset}, 8, SLICE_DEPTH);
    if ((left.inst == SMEM_NONE) == (right.inst == SMEM_NONE)) return SMEM_NONE;
    bit_run byte = left.inst == SMEM_NONE ? right : left;
    if (byte.offset != offset || at(b, byte.inst)->bits != bits || (offset && byte.inst != whole))
      return SMEM_NONE;
    whole = byte.inst;
  }
  return whole;
}

// Clang converts a float to 8 or 16 bits in a wider register, and extends the result without a
// mask.
static bool is_unmasked(const smem_builder *b, smem_id x, bool is_signed) {
  if (at(b, x)->op != SMEM_OP_TRUNC || !(at(b, x)->flags & SMEM_MAY_BE_POISON)) return false;
  const smem_inst *wide = at(b, at(b, x)->operands[0]);
  return wide->op == SMEM_OP_FLOAT &&
         wide->imm == (is_signed ? SMEM_FLOAT_TO_SIGNED : SMEM_FLOAT_TO_UNSIGNED);
}

smem_id smem_build_resize(smem_builder *b, smem_id x, unsigned bits, bool is_signed) {
  unsigned from = at(b, x)->bits;
  uint64_t value = 0;
  if (from == bits) return x;
  if (smem_built_constant(b, x, &value))
    return smem_build_constant(b, bits,
                               is_signed ? (uint64_t)smem_signed_value(value, from) : value);
  smem_op op = at(b, x)->op;
  if (bits > from) {
    if (is_unmasked(b, x, is_signed))
      return smem_build_resize(b, at(b, x)->operands[0], bits, is_signed);
    if (op == SMEM_OP_ZEXT) return smem_build_resize(b, at(b, x)->operands[0], bits, false);
    return smem_build(b, is_signed ? SMEM_OP_SEXT : SMEM_OP_ZEXT, smem_integer(bits), 0, 1, &x);
  }
  if (op == SMEM_OP_ZEXT || op == SMEM_OP_SEXT)
    return smem_build_resize(b, at(b, x)->operands[0], bits, op == SMEM_OP_SEXT);
  bit_run run = trace(b, (bit_run){x, 0}, bits, SLICE_DEPTH);
  if (run.inst == SMEM_NONE) return smem_build_constant(b, bits, 0);
  if (smem_built_constant(b, run.inst, &value))
    return smem_build_constant(b, bits, value >> run.offset);
  if (run.offset == 0 && at(b, run.inst)->bits == bits) return run.inst;
  return smem_build(b, SMEM_OP_TRUNC, smem_integer(bits), 0, 1, &x);
}

smem_id smem_build_select(smem_builder *b, smem_id condition, smem_id yes, smem_id no) {
  uint64_t value = 0;
  if (smem_built_constant(b, condition, &value)) return value ? yes : no;
  if (yes == no) return yes;
  uint16_t flags = (at(b, yes)->flags | at(b, no)->flags) & (SMEM_POINTER | SMEM_FLOATING);
  if (smem_built_shared(b, yes) && smem_built_shared(b, no)) flags |= SMEM_SHARED_SPACE;
  return smem_build(b, SMEM_OP_SELECT, (smem_scalar){at(b, yes)->bits, flags}, 0, 3,
                    (smem_id[]){condition, yes, no});
}

smem_id smem_build_extreme(smem_builder *b, smem_op less, bool greater, smem_id x, smem_id y) {
  return smem_build_select(b, smem_build_binary(b, less, x, y, 0), greater ? y : x,
                           greater ? x : y);
}

smem_id smem_build_slice(smem_builder *b, uint32_t count, const smem_id *parts, unsigned offset,
                         unsigned bits) {
  smem_id result = smem_build_constant(b, bits, 0);
  unsigned start = 0;
  for (uint32_t i = 0; i < count && start < offset + bits; i++) {
    unsigned end = start + at(b, parts[i])->bits;
    if (end > offset) {
      smem_id piece = parts[i];
      if (start < offset) piece = smem_build_with(b, SMEM_OP_LSHR, piece, offset - start);
      piece = smem_build_resize(b, piece, bits, false);
      if (start > offset) piece = smem_build_with(b, SMEM_OP_SHL, piece, start - offset);
      result = smem_build_binary(b, SMEM_OP_OR, result, piece, 0);
    }
    start = end;
  }
  return result;
}

static smem_scalar pointer_type(bool shared) {
  return (smem_scalar){64, shared ? SMEM_POINTER | SMEM_SHARED_SPACE : SMEM_POINTER};
}

smem_id smem_build_offset(smem_builder *b, smem_id pointer, smem_id bytes, uint16_t flags) {
  uint64_t value = 0;
  if (smem_built_constant(b, bytes, &value) && value == 0) return pointer;
  smem_scalar type = pointer_type(smem_built_shared(b, pointer));
  type.flags |= flags;
  return smem_build(b, SMEM_OP_OFFSET, type, 0, 2, (smem_id[]){pointer, bytes});
}

smem_id smem_build_pointer(smem_builder *b, smem_id x, bool shared) {
  x = smem_build_resize(b, x, 64, false);
  if (at(b, x)->flags & SMEM_POINTER && smem_built_shared(b, x) == shared) return x;
  return smem_build(b, SMEM_OP_TO_POINTER, pointer_type(shared), 0, 1, &x);
}

smem_id smem_build_space(smem_builder *b, smem_id pointer, bool shared) {
  if (smem_built_shared(b, pointer) == shared) return pointer;
  if (shared && at(b, pointer)->op == SMEM_OP_TO_GENERIC) return at(b, pointer)->operands[0];
  return smem_build(b, shared ? SMEM_OP_TO_SHARED : SMEM_OP_TO_GENERIC, pointer_type(shared), 0, 1,
                    &pointer);
}

smem_id smem_build_rebased(smem_builder *b, smem_id pointer) {
  smem_id start =
      smem_build_unknown(b, "the start of an address space", (smem_scalar){64, SMEM_PURE}, 0, NULL);
  return smem_build_offset(b, pointer, start, 0);
}

static bool is_float_width(unsigned bits) { return bits == 32 || bits == 64; }

smem_id smem_build_float(smem_builder *b, smem_float_op op, unsigned bits, smem_id x, smem_id y) {
  bool from_integer = op == SMEM_FLOAT_FROM_SIGNED || op == SMEM_FLOAT_FROM_UNSIGNED;
  bool to_integer = op == SMEM_FLOAT_TO_SIGNED || op == SMEM_FLOAT_TO_UNSIGNED;
  bool floating = !to_integer && bits != 1;
  if (from_integer && at(b, x)->bits < 32)
    x = smem_build_resize(b, x, 32, op == SMEM_FLOAT_FROM_SIGNED);
  if ((!from_integer && !is_float_width(at(b, x)->bits)) || (floating && !is_float_width(bits)))
    return SMEM_NONE;
  smem_scalar type = {(uint8_t)(to_integer && bits < 32 ? 32 : bits), floating ? SMEM_FLOATING : 0};
  smem_id result =
      smem_build(b, SMEM_OP_FLOAT, type, op, y == SMEM_NONE ? 1 : 2, (smem_id[]){x, y});
  return smem_build_resize(b, result, bits, false);
}
