// Every value is built through `intern`, after the rewrites that make it simpler. A constant
// operand of a commutative operation stands second. An operation on a constant and a choice among
// constants is again a choice, so that a block size picked from a few stays recognisable.
#include "launch/values.h"

#include "ir/evaluate.h"

#include <string.h>

enum { MAX_DEPTH = 400, MAX_CHOICES = 64, FIRST_TABLE_SIZE = 256 };

static size_t hash_of(const smem_host_value *value) {
  uint64_t hash = value->imm * 31 + (uint64_t)value->op * 65 + value->bits;
  for (unsigned i = 0; i < value->operand_count; i++)
    hash = hash * 0x9E3779B97F4A7C15ULL + value->operands[i];
  return (size_t)((hash * 0x9E3779B97F4A7C15ULL) >> 32);
}

static smem_id *entry_for(smem_host_values *values, const smem_host_value *value) {
  for (size_t at = hash_of(value);; at++) {
    smem_id *entry = &values->table[at & (values->table_size - 1)];
    if (*entry == SMEM_NONE) return entry;
    const smem_host_value *other = &values->all.items[*entry];
    if (other->op == value->op && other->bits == value->bits && other->imm == value->imm &&
        other->flags == value->flags &&
        !memcmp(other->operands, value->operands, value->operand_count * sizeof(smem_id)))
      return entry;
  }
}

static void grow_table(smem_host_values *values) {
  values->table_size = values->table_size ? 4 * values->table_size : FIRST_TABLE_SIZE;
  values->table = SMEM_NEW(values->arena, smem_id, values->table_size);
  memset(values->table, 0xFF, values->table_size * sizeof(smem_id));
  for (smem_id id = 0; id < values->all.count; id++)
    *entry_for(values, &values->all.items[id]) = id;
}

static smem_id intern(smem_host_values *values, smem_host_value value) {
  value.has_unknown = value.op == SMEM_OP_UNKNOWN;
  value.has_address =
      value.op == SMEM_OP_LOCAL || value.op == SMEM_OP_PARAM || value.op == SMEM_OP_GLOBAL;
  value.is_choice = value.op == SMEM_OP_CONST;
  value.is_of_constants = value.is_choice || (value.operand_count && value.op != SMEM_OP_UNKNOWN);
  value.has_setting = false;
  value.choices = 1;
  value.depth = 0;
  for (unsigned i = 0; i < value.operand_count; i++) {
    smem_host_value operand = smem_host_at(values, value.operands[i]);
    value.has_unknown |= operand.has_unknown;
    value.has_address |= operand.has_address;
    value.has_setting |= operand.has_setting;
    value.is_of_constants &= operand.is_of_constants || (value.op == SMEM_OP_SELECT && i == 0);
    if (operand.depth >= value.depth) value.depth = operand.depth + 1;
  }
  if (value.op == SMEM_OP_SELECT) {
    smem_host_value a = smem_host_at(values, value.operands[1]);
    smem_host_value b = smem_host_at(values, value.operands[2]);
    unsigned choices = (unsigned)a.choices + b.choices;
    value.choices = choices > UINT16_MAX ? UINT16_MAX : (uint16_t)choices;
    value.is_choice = a.is_choice && b.is_choice && choices <= MAX_CHOICES;
  }
  if (value.depth > MAX_DEPTH && !value.has_address)
    return smem_host_unknown(values, value.bits, "a long computation on the host", SMEM_NONE);

  if (2 * values->all.count >= values->table_size) grow_table(values);
  smem_id *entry = entry_for(values, &value);
  if (*entry == SMEM_NONE) {
    *entry = (smem_id)values->all.count;
    SMEM_PUSH(values->arena, values->all, value);
  }
  return *entry;
}

smem_id smem_host_constant(smem_host_values *values, unsigned bits, uint64_t value) {
  return intern(values, (smem_host_value){
                            .op = SMEM_OP_CONST, .bits = bits, .imm = smem_low_bits(value, bits)});
}

bool smem_host_is(const smem_host_values *values, smem_id id, uint64_t constant) {
  smem_host_value value = smem_host_at(values, id);
  return value.op == SMEM_OP_CONST && value.imm == constant;
}

smem_id smem_host_input(smem_host_values *values, unsigned bits, const char *name) {
  return intern(values,
                (smem_host_value){
                    .op = SMEM_OP_INPUT, .bits = bits, .imm = values->leaf_count++, .name = name});
}

smem_id smem_host_unknown(smem_host_values *values, unsigned bits, const char *name,
                          smem_id about) {
  return intern(values, (smem_host_value){.op = SMEM_OP_UNKNOWN,
                                          .bits = bits,
                                          .imm = values->leaf_count++,
                                          .name = name,
                                          .operand_count = about != SMEM_NONE,
                                          .operands = {about}});
}

smem_id smem_host_incidental(smem_host_values *values, unsigned bits, const char *name) {
  smem_id id = smem_host_unknown(values, bits, name, SMEM_NONE);
  values->all.items[id].incidental = true;
  return id;
}

static bool is_comparison(smem_op op) { return smem_op_is(op, SMEM_KIND_COMPARISON); }

static bool is_commutative(smem_op op) { return smem_op_has(op, SMEM_COMMUTES); }

static smem_id make_binary(smem_host_values *values, smem_op op, unsigned flags, smem_id a,
                           smem_id b) {
  if (is_commutative(op) && a > b && smem_host_at(values, b).op != SMEM_OP_CONST) {
    smem_id first = b;
    b = a;
    a = first;
  }
  return intern(values,
                (smem_host_value){.op = op,
                                  .bits = is_comparison(op) ? 1 : smem_host_at(values, a).bits,
                                  .flags = flags,
                                  .operand_count = 2,
                                  .operands = {a, b}});
}

smem_id smem_host_not(smem_host_values *values, smem_id condition) {
  smem_host_value value = smem_host_at(values, condition);
  if (value.op == SMEM_OP_CONST) return smem_host_constant(values, 1, !value.imm);
  static const smem_op OPPOSITE[] = {[SMEM_OP_EQ] = SMEM_OP_NE,   [SMEM_OP_NE] = SMEM_OP_EQ,
                                     [SMEM_OP_ULT] = SMEM_OP_ULE, [SMEM_OP_ULE] = SMEM_OP_ULT,
                                     [SMEM_OP_SLT] = SMEM_OP_SLE, [SMEM_OP_SLE] = SMEM_OP_SLT};
  const bool turns = !is_commutative(value.op);
  if (is_comparison(value.op))
    return make_binary(values, OPPOSITE[value.op], 0, value.operands[turns],
                       value.operands[!turns]);
  if (value.op == SMEM_OP_XOR && smem_host_is(values, value.operands[1], 1))
    return value.operands[0];
  return make_binary(values, SMEM_OP_XOR, 0, condition, smem_host_constant(values, 1, 1));
}

// Applies the operation to both sides of the select `a`, or of `b` if `in_second`.
static smem_id distribute(smem_host_values *values, smem_op op, unsigned flags, smem_id a,
                          smem_id b, bool in_second) {
  smem_host_value select = smem_host_at(values, in_second ? b : a);
  smem_id sides[2];
  for (int i = 0; i < 2; i++) {
    smem_id side = select.operands[1 + i];
    sides[i] = smem_host_binary(values, op, flags, in_second ? a : side, in_second ? side : b);
  }
  return smem_host_select(values, select.operands[0], sides[0], sides[1]);
}

static smem_id compare_addresses(smem_host_values *values, smem_op op, smem_id a, smem_id b) {
  smem_host_value x = smem_host_at(values, a), y = smem_host_at(values, b);
  if (x.choices * (uint64_t)y.choices <= MAX_CHOICES) {
    if (x.op == SMEM_OP_SELECT) return distribute(values, op, 0, a, b, false);
    if (y.op == SMEM_OP_SELECT) return distribute(values, op, 0, a, b, true);
  }
  smem_id zero = smem_host_constant(values, 64, 0);
  bool x_moved = x.op == SMEM_OP_OFFSET, y_moved = y.op == SMEM_OP_OFFSET;
  if ((x_moved ? x.operands[0] : a) == (y_moved ? y.operands[0] : b)) {
    smem_op on_offsets = op == SMEM_OP_ULT ? SMEM_OP_SLT : op == SMEM_OP_ULE ? SMEM_OP_SLE : op;
    return smem_host_binary(values, on_offsets, 0, x_moved ? x.operands[1] : zero,
                            y_moved ? y.operands[1] : zero);
  }
  const char *name = "a comparison of host pointers";
  if (op != SMEM_OP_EQ && op != SMEM_OP_NE) return smem_host_incidental(values, 1, name);
  smem_op other = a == zero ? y.op : b == zero ? x.op : SMEM_OP_PARAM;
  if ((x.op == SMEM_OP_GLOBAL && y.op == SMEM_OP_GLOBAL) || other == SMEM_OP_LOCAL ||
      other == SMEM_OP_GLOBAL)
    return smem_host_constant(values, 1, op == SMEM_OP_NE);
  // The same two pointers give the same answer each time.
  uint64_t pair = 1ULL << 63 | (a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a);
  smem_id equal = intern(
      values, (smem_host_value){.op = SMEM_OP_UNKNOWN, .bits = 1, .imm = pair, .name = name});
  return op == SMEM_OP_EQ ? equal : smem_host_not(values, equal);
}

// `a op constant` where that is no new operation, else SMEM_NONE.
static smem_id with_constant(smem_host_values *values, smem_op op, smem_id a, smem_id b) {
  smem_host_value x = smem_host_at(values, a);
  uint64_t constant = smem_host_at(values, b).imm, ones = smem_low_bits(UINT64_MAX, x.bits);
  switch (op) {
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_SHL:
  case SMEM_OP_LSHR:
  case SMEM_OP_ASHR: return constant == 0 ? a : SMEM_NONE;
  case SMEM_OP_XOR: return constant == 0 ? a : x.bits == 1 ? smem_host_not(values, a) : SMEM_NONE;
  case SMEM_OP_MUL: return constant == 0 ? b : constant == 1 ? a : SMEM_NONE;
  case SMEM_OP_UDIV:
  case SMEM_OP_SDIV: return constant == 1 ? a : SMEM_NONE;
  case SMEM_OP_AND: return constant == 0 ? b : constant == ones ? a : SMEM_NONE;
  case SMEM_OP_OR: return constant == 0 ? a : constant == ones ? b : SMEM_NONE;
  case SMEM_OP_EQ:
  case SMEM_OP_NE:
    if (x.bits == 1) return (constant == 1) == (op == SMEM_OP_EQ) ? a : smem_host_not(values, a);
    if (x.op == SMEM_OP_ZEXT || x.op == SMEM_OP_SEXT) {
      smem_id narrow = smem_host_resize(values, b, smem_host_at(values, x.operands[0]).bits, false);
      if (smem_host_resize(values, narrow, x.bits, x.op == SMEM_OP_SEXT) != b)
        return smem_host_constant(values, 1, op == SMEM_OP_NE);
      return smem_host_binary(values, op, 0, x.operands[0], narrow);
    }
    return SMEM_NONE;
  default: return SMEM_NONE;
  }
}

// `x` if the two are `x` and `x >> distance`, in either order; else SMEM_NONE.
static smem_id shifted_onto_itself(const smem_host_values *values, smem_id a, smem_id b,
                                   unsigned distance) {
  const smem_id x = a < b ? a : b;
  const smem_host_value shift = smem_host_at(values, a < b ? b : a);
  const bool matches = (shift.op == SMEM_OP_LSHR || shift.op == SMEM_OP_ASHR) &&
                       shift.operands[0] == x && smem_host_is(values, shift.operands[1], distance);
  return matches ? x : SMEM_NONE;
}

// `x |= x >> 1; x |= x >> 2; ...` up to half the width sets all bits below the highest, also with a
// sign, which is then the highest. That rounds up to a power of two, and is a choice among
// constants, too many for 64 bits. SMEM_NONE if `a | b` is not its last step.
static smem_id smeared(smem_host_values *values, smem_id a, smem_id b) {
  const unsigned bits = smem_host_at(values, a).bits;
  smem_id x = bits == 32 ? shifted_onto_itself(values, a, b, bits / 2) : SMEM_NONE;
  for (unsigned distance = bits / 4; distance && x != SMEM_NONE; distance /= 2) {
    const smem_host_value step = smem_host_at(values, x);
    x = step.op == SMEM_OP_OR
            ? shifted_onto_itself(values, step.operands[0], step.operands[1], distance)
            : SMEM_NONE;
  }
  if (x == SMEM_NONE) return SMEM_NONE;
  smem_id result = smem_host_constant(values, bits, UINT64_MAX);
  for (unsigned length = bits; length-- > 0;) {
    const smem_id ones = smem_host_constant(values, bits, (UINT64_C(1) << length) - 1);
    result =
        smem_host_select(values, smem_host_binary(values, SMEM_OP_ULE, 0, x, ones), ones, result);
  }
  return result;
}

smem_id smem_host_binary(smem_host_values *values, smem_op op, unsigned flags, smem_id a,
                         smem_id b) {
  smem_host_value x = smem_host_at(values, a), y = smem_host_at(values, b);
  if (x.has_address || y.has_address) return compare_addresses(values, op, a, b);
  if (x.op == SMEM_OP_CONST && y.op == SMEM_OP_CONST) {
    uint64_t result = 0;
    if (!smem_evaluate_integer(op, 0, is_comparison(op) ? 1 : x.bits, x.bits, x.imm, y.imm,
                               &result))
      return smem_host_unknown(values, x.bits, "an undefined operation on the host", SMEM_NONE);
    return smem_host_constant(values, is_comparison(op) ? 1 : x.bits, result);
  }
  if (x.op == SMEM_OP_CONST && is_commutative(op)) return smem_host_binary(values, op, flags, b, a);
  if (y.op == SMEM_OP_CONST) {
    smem_id simpler = with_constant(values, op, a, b);
    if (simpler != SMEM_NONE) return simpler;
    if (x.is_choice) return distribute(values, op, flags, a, b, false);
  }
  if (x.op == SMEM_OP_CONST && y.is_choice) return distribute(values, op, flags, a, b, true);
  if (a == b) {
    if (op == SMEM_OP_AND || op == SMEM_OP_OR) return a;
    if (op == SMEM_OP_SUB || op == SMEM_OP_XOR) return smem_host_constant(values, x.bits, 0);
    if (is_comparison(op))
      return smem_host_constant(values, 1,
                                op == SMEM_OP_EQ || op == SMEM_OP_ULE || op == SMEM_OP_SLE);
  }
  if (x.bits == 1 && (op == SMEM_OP_AND || op == SMEM_OP_OR) && smem_host_not(values, a) == b)
    return smem_host_constant(values, 1, op == SMEM_OP_OR);
  const smem_id rounded = op == SMEM_OP_OR ? smeared(values, a, b) : SMEM_NONE;
  return rounded != SMEM_NONE ? rounded : make_binary(values, op, flags, a, b);
}

smem_id smem_host_resize(smem_host_values *values, smem_id value, unsigned bits, bool is_signed) {
  smem_host_value x = smem_host_at(values, value);
  if (x.bits == bits) return value;
  if (x.op == SMEM_OP_CONST)
    return smem_host_constant(values, bits,
                              is_signed ? (uint64_t)smem_signed_value(x.imm, x.bits) : x.imm);
  if (x.is_choice && x.bits > 1) {
    smem_id a = smem_host_resize(values, x.operands[1], bits, is_signed);
    smem_id b = smem_host_resize(values, x.operands[2], bits, is_signed);
    return smem_host_select(values, x.operands[0], a, b);
  }
  if (x.op == SMEM_OP_ZEXT || (x.op == SMEM_OP_SEXT && (bits < x.bits || is_signed)))
    return smem_host_resize(values, x.operands[0], bits, x.op == SMEM_OP_SEXT);
  smem_op op = bits < x.bits ? SMEM_OP_TRUNC : is_signed ? SMEM_OP_SEXT : SMEM_OP_ZEXT;
  return intern(values,
                (smem_host_value){.op = op, .bits = bits, .operand_count = 1, .operands = {value}});
}

smem_id smem_host_select(smem_host_values *values, smem_id condition, smem_id a, smem_id b) {
  smem_host_value test = smem_host_at(values, condition);
  if (test.op == SMEM_OP_CONST) return test.imm ? a : b;
  smem_host_value x = smem_host_at(values, a), y = smem_host_at(values, b);
  if (x.op == SMEM_OP_SELECT && x.operands[0] == condition)
    return smem_host_select(values, condition, x.operands[1], b);
  if (y.op == SMEM_OP_SELECT && y.operands[0] == condition)
    return smem_host_select(values, condition, a, y.operands[2]);
  if (a == b) return a;
  if (x.bits == 1 && x.op == SMEM_OP_CONST)
    return x.imm ? smem_host_binary(values, SMEM_OP_OR, 0, condition, b)
                 : smem_host_binary(values, SMEM_OP_AND, 0, smem_host_not(values, condition), b);
  if (y.bits == 1 && y.op == SMEM_OP_CONST)
    return y.imm ? smem_host_binary(values, SMEM_OP_OR, 0, smem_host_not(values, condition), a)
                 : smem_host_binary(values, SMEM_OP_AND, 0, condition, a);
  return intern(values, (smem_host_value){.op = SMEM_OP_SELECT,
                                          .bits = x.bits,
                                          .operand_count = 3,
                                          .operands = {condition, a, b}});
}

smem_id smem_host_address(smem_host_values *values, smem_op kind, uint32_t number) {
  return intern(values, (smem_host_value){.op = kind, .bits = 64, .imm = number});
}

smem_id smem_host_offset(smem_host_values *values, smem_id address, smem_id bytes) {
  smem_host_value x = smem_host_at(values, address);
  if (smem_host_is(values, bytes, 0)) return address;
  if (!x.has_address) return smem_host_binary(values, SMEM_OP_ADD, 0, address, bytes);
  if (x.op == SMEM_OP_SELECT) {
    smem_id a = smem_host_offset(values, x.operands[1], bytes);
    smem_id b = smem_host_offset(values, x.operands[2], bytes);
    return smem_host_select(values, x.operands[0], a, b);
  }
  if (x.op == SMEM_OP_OFFSET)
    return smem_host_offset(values, x.operands[0],
                            smem_host_binary(values, SMEM_OP_ADD, 0, x.operands[1], bytes));
  return intern(values, (smem_host_value){.op = SMEM_OP_OFFSET,
                                          .bits = 64,
                                          .operand_count = 2,
                                          .operands = {address, bytes}});
}

uint64_t smem_host_largest(const smem_host_values *values, smem_id value) {
  const smem_host_value x = smem_host_at(values, value);
  if (!x.is_choice || x.op == SMEM_OP_CONST) return x.is_choice ? x.imm : UINT32_MAX;
  const uint64_t a = smem_host_largest(values, x.operands[1]),
                 b = smem_host_largest(values, x.operands[2]);
  return a > b ? a : b;
}

static uint64_t gcd_of(uint64_t a, uint64_t b) { return b ? gcd_of(b, a % b) : a; }

uint64_t smem_host_stride(const smem_host_values *values, smem_id offset, uint64_t *rest) {
  enum { DEPTH = 12 };
  smem_host_value x = smem_host_at(values, offset);
  uint64_t other = 0;
  *rest = x.op == SMEM_OP_CONST ? x.imm : 0;
  if (x.op == SMEM_OP_CONST) return 0;
  if (x.op == SMEM_OP_MUL && smem_host_at(values, x.operands[1]).op == SMEM_OP_CONST)
    return smem_host_at(values, x.operands[1]).imm;
  if (x.op != SMEM_OP_ADD || x.depth > DEPTH) return 1;
  uint64_t first = smem_host_stride(values, x.operands[0], rest);
  uint64_t stride = gcd_of(first, smem_host_stride(values, x.operands[1], &other));
  *rest += other;
  return stride;
}

smem_id smem_host_gcd(smem_host_values *values, smem_id a, smem_id b, bool is_signed) {
  enum { LARGEST = 4096 };
  smem_host_value x = smem_host_at(values, a);
  if (x.op != SMEM_OP_CONST || x.imm == 0 || x.imm > LARGEST || x.bits < 16) return SMEM_NONE;
  smem_id result = smem_host_constant(values, x.bits, 1);
  for (uint64_t d = 2; d <= x.imm; d++) {
    if (x.imm % d) continue;
    smem_id divisor = smem_host_constant(values, x.bits, d);
    smem_id rest = smem_host_binary(values, is_signed ? SMEM_OP_SREM : SMEM_OP_UREM, 0, b, divisor);
    smem_id zero = smem_host_constant(values, x.bits, 0);
    result = smem_host_select(values, smem_host_binary(values, SMEM_OP_EQ, 0, rest, zero), divisor,
                              result);
  }
  return result;
}

// Below 2^16, even a float's logarithm is a whole number only at the powers of two.
smem_id smem_host_log2(smem_host_values *values, smem_id value, unsigned bits, bool rounds_up) {
  enum { EXACT_BITS = 16 };
  smem_id result = smem_host_unknown(values, bits, "a logarithm on the host", SMEM_NONE);
  smem_id less = smem_host_binary(values, SMEM_OP_SUB, 0, value,
                                  smem_host_constant(values, smem_host_at(values, value).bits, 1));
  for (unsigned log = EXACT_BITS; log-- > 0;) {
    uint64_t largest = rounds_up ? 1ULL << log : (2ULL << log) - 1;
    smem_id limit = smem_host_constant(values, smem_host_at(values, value).bits, largest);
    result = smem_host_select(values, smem_host_binary(values, SMEM_OP_ULT, 0, less, limit),
                              smem_host_constant(values, bits, log), result);
  }
  return result;
}

smem_id smem_host_operation(smem_host_values *values, smem_host_value x) {
  if (smem_op_is(x.op, SMEM_KINDS_BINARY))
    return smem_host_binary(values, x.op, x.flags, x.operands[0], x.operands[1]);
  if (smem_op_is(x.op, SMEM_KIND_RESIZE))
    return smem_host_resize(values, x.operands[0], x.bits, x.op == SMEM_OP_SEXT);
  if (x.op != SMEM_OP_SELECT) return SMEM_NONE;
  return smem_host_select(values, x.operands[0], x.operands[1], x.operands[2]);
}
