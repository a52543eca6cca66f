// PTX's integer instructions as core operations, following the semantics that the ISA gives for
// each. A form that is left out, such as a saturating one, becomes a pure unknown.
#include "import/ptx_step.h"

#include <string.h>

// Whether the step has that many types, that many plain sources, and one destination.
static bool has_form(const smem_ptx_step *step, unsigned types, uint32_t sources) {
  return smem_ptx_has_types(step, types) && step->in_count == sources && !step->has_group &&
         step->out_count == 1;
}

// `kinds` lists those that will do.
static bool is_integer(smem_ptx_type type, const char *kinds) {
  return type.bits && type.bits <= 64 && strchr(kinds, type.kind);
}

static bool is_plain(const smem_ptx_step *step, uint32_t sources, smem_ptx_type *type) {
  *type = smem_ptx_type_of(step, 0);
  return is_integer(*type, "busp") && has_form(step, 1, sources);
}

static smem_id apply(smem_builder *b, smem_op op, smem_id x, smem_id y) {
  return smem_build_binary(b, op, x, y, 0);
}

static smem_id is_negative(smem_builder *b, smem_id x) {
  return smem_build_with(b, SMEM_OP_SLT, x, 0);
}

// Unlike LLVM's, PTX's shifts are defined for any 32-bit amount.
static smem_id shift(smem_builder *b, smem_op op, smem_id x, smem_id amount) {
  unsigned bits = smem_built_bits(b, x);
  smem_id inside = smem_build_with(b, SMEM_OP_ULT, amount, bits);
  smem_id clamped = smem_build_select(b, inside, amount, smem_build_constant(b, 32, bits - 1));
  smem_id shifted = apply(b, op, x, smem_build_resize(b, clamped, bits, false));
  if (op == SMEM_OP_ASHR) return shifted;
  return smem_build_select(b, inside, shifted, smem_build_constant(b, bits, 0));
}

static smem_id low_ones(smem_builder *b, unsigned bits, smem_id count) {
  return smem_build_not(b, shift(b, SMEM_OP_SHL, smem_build_constant(b, bits, UINT64_MAX), count));
}

// Above `limit` ptxas and the ISA disagree on what a source means, so the result is not known.
static void limit_source(smem_ptx_step *step, uint32_t index, uint64_t limit) {
  smem_builder *b = step->b;
  const char *name = smem_build_name(b, "the result of '", step->opcode, strlen(step->opcode),
                                     "' for so large an operand");
  smem_scalar type = {(uint8_t)smem_built_bits(b, step->out[0]), SMEM_PURE};
  smem_id other = smem_build_unknown(b, name, type, step->in_count, step->in);
  smem_id agreed = smem_build_with(b, SMEM_OP_ULE, smem_ptx_source(step, index, 32), limit);
  step->out[0] = smem_build_select(b, agreed, step->out[0], other);
}

bool smem_ptx_binary(smem_ptx_step *step, int variant) {
  smem_ptx_type type;
  if (!is_plain(step, 2, &type)) return false;
  smem_op op = (smem_op)variant;
  if (type.kind == 's' && op == SMEM_OP_UDIV) op = SMEM_OP_SDIV;
  if (type.kind == 's' && op == SMEM_OP_UREM) op = SMEM_OP_SREM;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  step->out[0] = apply(step->b, op, x, smem_ptx_source(step, 1, type.bits));
  return true;
}

bool smem_ptx_unary(smem_ptx_step *step, int variant) {
  smem_ptx_type type;
  if (!is_plain(step, 1, &type)) return false;
  step->out[0] = smem_build_unary(step->b, (smem_op)variant, smem_ptx_source(step, 0, type.bits));
  return true;
}

static smem_id multiply_wide(smem_builder *b, smem_id x, smem_id y, bool is_signed) {
  unsigned bits = 2 * smem_built_bits(b, x);
  x = smem_build_resize(b, x, bits, is_signed);
  return apply(b, SMEM_OP_MUL, x, smem_build_resize(b, y, bits, is_signed));
}

smem_id smem_ptx_multiply_high(smem_builder *b, smem_id x, smem_id y, bool is_signed) {
  unsigned bits = smem_built_bits(b, x);
  if (bits <= 32) {
    smem_id product = multiply_wide(b, x, y, is_signed);
    return smem_build_slice(b, 1, &product, bits, bits);
  }
  // Long multiplication in digits of 32 bits.
  smem_id x0 = smem_build_with(b, SMEM_OP_AND, x, UINT32_MAX);
  smem_id x1 = smem_build_with(b, SMEM_OP_LSHR, x, 32);
  smem_id y0 = smem_build_with(b, SMEM_OP_AND, y, UINT32_MAX);
  smem_id y1 = smem_build_with(b, SMEM_OP_LSHR, y, 32);
  smem_id carry = smem_build_with(b, SMEM_OP_LSHR, apply(b, SMEM_OP_MUL, x0, y0), 32);
  smem_id first = apply(b, SMEM_OP_ADD, apply(b, SMEM_OP_MUL, x1, y0), carry);
  carry = smem_build_with(b, SMEM_OP_AND, first, UINT32_MAX);
  smem_id second = apply(b, SMEM_OP_ADD, apply(b, SMEM_OP_MUL, x0, y1), carry);
  smem_id high = apply(b, SMEM_OP_MUL, x1, y1);
  high = apply(b, SMEM_OP_ADD, high, smem_build_with(b, SMEM_OP_LSHR, first, 32));
  high = apply(b, SMEM_OP_ADD, high, smem_build_with(b, SMEM_OP_LSHR, second, 32));
  if (!is_signed) return high;
  smem_id zero = smem_build_constant(b, 64, 0);
  high = apply(b, SMEM_OP_SUB, high, smem_build_select(b, is_negative(b, x), y, zero));
  return apply(b, SMEM_OP_SUB, high, smem_build_select(b, is_negative(b, y), x, zero));
}

static bool finish_product(smem_ptx_step *step, smem_id product, bool adds) {
  unsigned bits = smem_built_bits(step->b, product);
  if (adds) product = apply(step->b, SMEM_OP_ADD, product, smem_ptx_source(step, 2, bits));
  step->out[0] = product;
  return true;
}

bool smem_ptx_multiply(smem_ptx_step *step, int adds) {
  smem_ptx_type type;
  if (!is_plain(step, adds ? 3 : 2, &type)) return false;
  smem_builder *b = step->b;
  smem_id x = smem_ptx_source(step, 0, type.bits), y = smem_ptx_source(step, 1, type.bits);
  switch (smem_ptx_choice(step, "lo hi wide")) {
  case 0: return finish_product(step, apply(b, SMEM_OP_MUL, x, y), adds);
  case 1: return finish_product(step, smem_ptx_multiply_high(b, x, y, type.kind == 's'), adds);
  case 2:
    return type.bits <= 32 && finish_product(step, multiply_wide(b, x, y, type.kind == 's'), adds);
  default: return false;
  }
}

static smem_id low_24_bits(const smem_ptx_step *step, uint32_t index, bool is_signed) {
  smem_id x = smem_ptx_source(step, index, 32);
  if (!is_signed) return smem_build_with(step->b, SMEM_OP_AND, x, 0xffffff);
  return smem_build_resize(step->b, smem_build_resize(step->b, x, 24, false), 32, true);
}

bool smem_ptx_multiply24(smem_ptx_step *step, int adds) {
  smem_ptx_type type;
  if (!is_plain(step, adds ? 3 : 2, &type)) return false;
  bool is_signed = type.kind == 's';
  smem_id x = low_24_bits(step, 0, is_signed), y = low_24_bits(step, 1, is_signed);
  if (!smem_ptx_has(step, "hi"))
    return finish_product(step, apply(step->b, SMEM_OP_MUL, x, y), adds);
  smem_id product = multiply_wide(step->b, x, y, is_signed);
  return finish_product(step, smem_build_slice(step->b, 1, &product, 16, 32), adds);
}

static smem_id extreme(const smem_ptx_step *step, smem_ptx_type type, bool greater) {
  smem_id x = smem_ptx_source(step, 0, type.bits), y = smem_ptx_source(step, 1, type.bits);
  return smem_build_extreme(step->b, type.kind == 's' ? SMEM_OP_SLT : SMEM_OP_ULT, greater, x, y);
}

bool smem_ptx_extreme(smem_ptx_step *step, int greater) {
  smem_ptx_type type;
  if (!is_plain(step, 2, &type)) return false;
  step->out[0] = extreme(step, type, greater);
  return true;
}

bool smem_ptx_distance(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 3, &type)) return false;
  smem_id greater = extreme(step, type, true), lesser = extreme(step, type, false);
  return finish_product(step, apply(step->b, SMEM_OP_SUB, greater, lesser), true);
}

bool smem_ptx_negate(smem_ptx_step *step, int only_negatives) {
  smem_ptx_type type;
  if (!is_plain(step, 1, &type)) return false;
  smem_builder *b = step->b;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  smem_id negated = apply(b, SMEM_OP_SUB, smem_build_constant(b, type.bits, 0), x);
  step->out[0] = only_negatives ? smem_build_select(b, is_negative(b, x), negated, x) : negated;
  return true;
}

bool smem_ptx_not(smem_ptx_step *step, int logical) {
  smem_ptx_type type;
  if (!is_plain(step, 1, &type)) return false;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  step->out[0] = logical ? smem_build_with(step->b, SMEM_OP_EQ, x, 0) : smem_build_not(step->b, x);
  return true;
}

bool smem_ptx_shift(smem_ptx_step *step, int left) {
  smem_ptx_type type;
  if (!is_plain(step, 2, &type)) return false;
  smem_op op = left ? SMEM_OP_SHL : type.kind == 's' ? SMEM_OP_ASHR : SMEM_OP_LSHR;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  step->out[0] = shift(step->b, op, x, smem_ptx_source(step, 1, 32));
  if (type.bits == 16) limit_source(step, 1, UINT16_MAX);
  return true;
}

// An amount of 0 to 32 under .clamp, or of 0 to 31 under .wrap.
static smem_id limited_amount(const smem_ptx_step *step, uint32_t index) {
  smem_builder *b = step->b;
  smem_id amount = smem_ptx_source(step, index, 32);
  if (!smem_ptx_has(step, "clamp")) return smem_build_with(b, SMEM_OP_AND, amount, 31);
  return smem_build_extreme(b, SMEM_OP_ULT, false, amount, smem_build_constant(b, 32, 32));
}

static smem_id first_two_sources(const smem_ptx_step *step) {
  smem_id low = smem_ptx_source(step, 0, 32), high = smem_ptx_source(step, 1, 32);
  return smem_build_slice(step->b, 2, (smem_id[]){low, high}, 0, 64);
}

bool smem_ptx_funnel(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 3, &type)) return false;
  smem_builder *b = step->b;
  bool left = smem_ptx_has(step, "l");
  smem_id amount = smem_build_resize(b, limited_amount(step, 2), 64, false);
  smem_id shifted = apply(b, left ? SMEM_OP_SHL : SMEM_OP_LSHR, first_two_sources(step), amount);
  step->out[0] = smem_build_slice(b, 1, &shifted, left ? 32 : 0, 32);
  return true;
}

bool smem_ptx_find_bit(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 1, &type)) return false;
  smem_builder *b = step->b;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  if (type.kind == 's')
    x = apply(b, SMEM_OP_XOR, x, smem_build_with(b, SMEM_OP_ASHR, x, type.bits - 1));
  smem_id zeros = smem_build_resize(b, smem_build_unary(b, SMEM_OP_CTLZ, x), 32, false);
  if (smem_ptx_has(step, "shiftamt")) {
    smem_id none = smem_build_constant(b, 32, UINT32_MAX);
    step->out[0] = smem_build_select(b, smem_build_with(b, SMEM_OP_EQ, x, 0), none, zeros);
  } else {
    step->out[0] = apply(b, SMEM_OP_SUB, smem_build_constant(b, 32, type.bits - 1), zeros);
  }
  return true;
}

static smem_id low_byte(const smem_ptx_step *step, uint32_t index) {
  return smem_build_with(step->b, SMEM_OP_AND, smem_ptx_source(step, index, 32), 0xff);
}

bool smem_ptx_extract(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 3, &type)) return false;
  smem_builder *b = step->b;
  smem_id x = smem_ptx_source(step, 0, type.bits);
  smem_id position = low_byte(step, 1), length = low_byte(step, 2);
  smem_id mask = low_ones(b, type.bits, length);
  smem_op down = type.kind == 's' ? SMEM_OP_ASHR : SMEM_OP_LSHR;
  smem_id field = apply(b, SMEM_OP_AND, shift(b, down, x, position), mask);
  if (type.kind == 's') {
    smem_id top = apply(b, SMEM_OP_XOR, mask, smem_build_with(b, SMEM_OP_LSHR, mask, 1));
    field = apply(b, SMEM_OP_SUB, apply(b, SMEM_OP_XOR, field, top), top);
  }
  step->out[0] = field;
  for (uint32_t i = 1; type.bits == 64 && i <= 2; i++) limit_source(step, i, UINT8_MAX);
  return true;
}

bool smem_ptx_insert(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 4, &type)) return false;
  smem_builder *b = step->b;
  smem_id position = low_byte(step, 2);
  smem_id mask = shift(b, SMEM_OP_SHL, low_ones(b, type.bits, low_byte(step, 3)), position);
  smem_id field = shift(b, SMEM_OP_SHL, smem_ptx_source(step, 0, type.bits), position);
  smem_id base = smem_ptx_source(step, 1, type.bits);
  smem_id kept = apply(b, SMEM_OP_AND, base, smem_build_not(b, mask));
  step->out[0] = apply(b, SMEM_OP_OR, kept, apply(b, SMEM_OP_AND, field, mask));
  for (uint32_t i = 2; type.bits == 64 && i <= 3; i++) limit_source(step, i, UINT8_MAX);
  return true;
}

bool smem_ptx_mask(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 2, &type)) return false;
  smem_id ones = low_ones(step->b, 32, limited_amount(step, 1));
  step->out[0] = shift(step->b, SMEM_OP_SHL, ones, limited_amount(step, 0));
  return true;
}

bool smem_ptx_permute(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  if (!is_plain(step, 3, &type)) return false;
  smem_builder *b = step->b;
  smem_id pool = first_two_sources(step), bytes[4];
  for (unsigned i = 0; i < 4; i++) {
    smem_id selector = smem_build_with(b, SMEM_OP_LSHR, smem_ptx_source(step, 2, 64), 4 * i);
    smem_id offset =
        smem_build_with(b, SMEM_OP_MUL, smem_build_with(b, SMEM_OP_AND, selector, 7), 8);
    smem_id byte = smem_build_resize(b, apply(b, SMEM_OP_LSHR, pool, offset), 8, false);
    smem_id signs = smem_build_with(b, SMEM_OP_NE, smem_build_with(b, SMEM_OP_AND, selector, 8), 0);
    bytes[i] = smem_build_select(b, signs, smem_build_with(b, SMEM_OP_ASHR, byte, 7), byte);
  }
  step->out[0] = smem_build_slice(b, 4, bytes, 0, 32);
  return true;
}

// The function of the sources from `first` on whose truth table is `table`, by Shannon's expansion.
static smem_id look_up(const smem_ptx_step *step, uint32_t first, unsigned table) {
  smem_builder *b = step->b;
  if (first == 3) return smem_build_constant(b, 32, table ? UINT32_MAX : 0);
  unsigned half = 4U >> first, mask = (1U << half) - 1;
  unsigned if_clear = table & mask, if_set = table >> half;
  smem_id x = smem_ptx_source(step, first, 32), clear = look_up(step, first + 1, if_clear);
  if (if_set == if_clear) return clear;
  if (if_set == (if_clear ^ mask)) return apply(b, SMEM_OP_XOR, x, clear);
  smem_id set = apply(b, SMEM_OP_AND, x, look_up(step, first + 1, if_set));
  if ((if_clear & ~if_set) != 0) clear = apply(b, SMEM_OP_AND, smem_build_not(b, x), clear);
  return apply(b, SMEM_OP_OR, set, clear);
}

bool smem_ptx_lookup(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type type;
  uint64_t table = 0;
  if (!is_plain(step, 4, &type) || !smem_built_constant(step->b, step->in[3], &table)) return false;
  step->out[0] = look_up(step, 0, table & 0xff);
  return true;
}

static smem_id comparison(const smem_ptx_step *step, smem_ptx_type type) {
  smem_id x = smem_ptx_source(step, 0, type.bits), y = smem_ptx_source(step, 1, type.bits);
  int relation = smem_ptx_choice(step, "lt le gt ge lo ls hi hs eq ne");
  if (relation < 0) return SMEM_NONE;
  if (relation >= 8) return apply(step->b, relation == 8 ? SMEM_OP_EQ : SMEM_OP_NE, x, y);
  static const smem_op orders[2][2] = {{SMEM_OP_ULT, SMEM_OP_ULE}, {SMEM_OP_SLT, SMEM_OP_SLE}};
  smem_op op = orders[relation < 4 && type.kind == 's'][relation & 1];
  return relation & 2 ? apply(step->b, op, y, x) : apply(step->b, op, x, y);
}

bool smem_ptx_compare(smem_ptx_step *step, int sets_predicates) {
  static const smem_op combinations[] = {SMEM_OP_AND, SMEM_OP_OR, SMEM_OP_XOR};
  smem_builder *b = step->b;
  smem_ptx_type result = smem_ptx_type_of(step, 0);
  smem_ptx_type type = smem_ptx_type_of(step, sets_predicates ? 0 : 1);
  int combination = smem_ptx_choice(step, "and or xor");
  if (!is_integer(type, "bus") || !is_integer(result, "bus") ||
      !smem_ptx_has_types(step, sets_predicates ? 1 : 2) || step->has_group ||
      step->in_count != (combination < 0 ? 2U : 3U) || step->out_count > 2)
    return false;
  smem_id holds = comparison(step, type);
  if (holds == SMEM_NONE) return false;
  for (uint32_t i = 0; i < step->out_count; i++) {
    step->out[i] = i ? smem_build_not(b, holds) : holds;
    if (combination >= 0)
      step->out[i] = apply(b, combinations[combination], step->out[i], smem_ptx_source(step, 2, 1));
  }
  step->out_signed = !sets_predicates; // `set` gives all ones
  return true;
}

bool smem_ptx_select(smem_ptx_step *step, int by_sign) {
  smem_builder *b = step->b;
  unsigned bits = smem_ptx_type_of(step, 0).bits;
  if (!bits || bits > 64 || !has_form(step, by_sign ? 2 : 1, 3) ||
      (by_sign && smem_ptx_type_of(step, 1).kind != 's'))
    return false;
  smem_id first = by_sign ? smem_build_not(b, is_negative(b, smem_ptx_source(step, 2, 32)))
                          : smem_ptx_source(step, 2, 1);
  smem_id x = smem_ptx_source(step, 0, bits);
  step->out[0] = smem_build_select(b, first, x, smem_ptx_source(step, 1, bits));
  return true;
}

// Also packs a vector of registers into one, and unpacks it.
bool smem_ptx_move(smem_ptx_step *step, int variant) {
  (void)variant;
  unsigned bits = smem_ptx_type_of(step, 0).bits;
  if (!bits || bits > 64 || !step->in_count || !step->out_count || bits % step->in_count ||
      bits % step->out_count || !smem_ptx_has_types(step, 1))
    return false;
  smem_id parts[64];
  for (uint32_t i = 0; i < step->in_count; i++)
    parts[i] = smem_ptx_source(step, i, bits / step->in_count);
  unsigned width = bits / step->out_count;
  for (uint32_t i = 0; i < step->out_count; i++)
    step->out[i] = smem_build_slice(step->b, step->in_count, parts, i * width, width);
  return true;
}

bool smem_ptx_convert(smem_ptx_step *step, int variant) {
  (void)variant;
  smem_ptx_type to = smem_ptx_type_of(step, 0), from = smem_ptx_type_of(step, 1);
  if (!is_integer(to, "us") || !is_integer(from, "us") || !has_form(step, 2, 1)) return false;
  smem_id x = smem_ptx_source(step, 0, from.bits);
  step->out[0] = smem_build_resize(step->b, x, to.bits, from.kind == 's');
  step->out_signed = to.kind == 's';
  return true;
}
