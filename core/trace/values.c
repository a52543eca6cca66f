// Machine integers as terms. Sums and products wrap lazily: a remainder is taken only where an
// operation reads the number, and not even there if its range, on the current path, shows no need.
#include "trace/machine.h"
#include "trace/question.h"

// Past these a value becomes an unknown, which keeps the terms and their numbers small.
enum { MAX_VALUE_DEPTH = 120, MAX_VALUE_ADDENDS = 40, MAX_VALUE_BITS = 100 };
enum { RECENT_FACTS = 16 };

static term *known_here(machine *m) {
  if (m->known.guard == m->guard && m->known.facts == m->facts) return m->known.formula;
  term *formula = m->guard;
  const fact *f = m->facts;
  for (int taken = 0; f && f != m->tr->facts && taken < RECENT_FACTS; f = f->previous, taken++)
    for (uint32_t i = 0; i < conjunct_count(f->holds) && term_implies(m->guard, f->guard); i++)
      if (term_is_comparison(conjunct(f->holds, i)))
        formula = term_and(m->t, formula, conjunct(f->holds, i));
  m->known.guard = m->guard;
  m->known.facts = m->facts;
  return m->known.formula = formula;
}

static term *in_window(machine *m, term *x, wide lo, unsigned bits) {
  wide period = wide_power(bits), least = x->lo, most = x->hi;
  if (least >= lo && most < lo + period) return x;
  term_range_given(m->t, x, known_here(m), &least, &most);
  if (least >= lo && most < lo + period) return x;
  return term_plus(m->t, term_mod_by(m->t, term_plus(m->t, x, -lo), period), lo);
}

static term *number(machine *m, term *formula, wide if_true) {
  return term_choice(m->t, formula, term_constant(m->t, if_true), term_constant(m->t, 0));
}

static bool is_natural(machine *m, term *x) {
  wide lo = x->lo, hi = x->hi;
  if (lo < 0) term_range_given(m->t, x, known_here(m), &lo, &hi);
  return lo >= 0;
}

term *as_signed(machine *m, value v, unsigned bits) {
  if (bits == 1) return number(m, v.x, -1);
  return v.exact & IS_SIGNED ? v.x : in_window(m, v.x, -wide_power(bits - 1), bits);
}

term *as_unsigned(machine *m, value v, unsigned bits) {
  if (bits == 1) return number(m, v.x, 1);
  if (v.exact & IS_UNSIGNED || (v.exact & IS_SIGNED && is_natural(m, v.x))) return v.x;
  return in_window(m, v.x, 0, bits);
}

static unsigned readings(value v, unsigned bits) {
  unsigned exact = v.exact;
  if (v.x->lo >= -wide_power(bits - 1) && v.x->hi < wide_power(bits - 1)) exact |= IS_SIGNED;
  if (v.x->lo >= 0 && (v.x->hi < wide_power(bits) || v.exact)) exact |= IS_UNSIGNED;
  return exact;
}

value choose(machine *m, term *condition, value a, value b, unsigned bits) {
  unsigned exact = bits == 1 ? 0 : readings(a, bits) & readings(b, bits);
  return (value){term_choice(m->t, condition, a.x, b.x), exact};
}

static value wrapping(machine *m, term *x, unsigned bits) {
  if (bits == 1) return value_of(m, term_mod_by(m->t, x, 2), 1);
  value v = {x, 0};
  // A remainder that was taken keeps its tight range, unless the sum has outgrown the type.
  bool is_wrap = x->hi - x->lo >= wide_power(bits) - 1;
  return readings(v, bits) && !is_wrap && !term_is_constant(x)
             ? v
             : (value){term_congruent(m->t, x, wide_power(bits)), 0};
}

static term *raw(machine *m, value v, unsigned bits) { return bits == 1 ? number(m, v.x, 1) : v.x; }

static unsigned magnitude(const term *x) {
  return wide_length(wide_max(wide_abs(x->lo), wide_abs(x->hi)));
}

static term *product(machine *m, term *a, term *b) {
  return magnitude(a) + magnitude(b) > MAX_VALUE_BITS + 16 ? NULL : term_mul(m->t, a, b);
}

static value arithmetic(machine *m, const smem_inst *inst, value a, value b) {
  unsigned bits = inst->bits;
  bool exact = inst->flags & SMEM_NO_SIGNED_WRAP && bits > 1;
  term *x = exact ? as_signed(m, a, bits) : raw(m, a, bits);
  term *y = exact ? as_signed(m, b, bits) : raw(m, b, bits), *result = NULL;
  switch (inst->op) {
  case SMEM_OP_SUB: result = term_sub(m->t, x, y); break;
  case SMEM_OP_MUL: result = product(m, x, y); break;
  case SMEM_OP_SHL: result = product(m, x, term_power(m->t, as_unsigned(m, b, bits))); break;
  default: result = term_add(m->t, x, y);
  }
  if (!result) return (value){0};
  if (!exact || term_is_constant(result)) return wrapping(m, result, bits);
  return (value){result, IS_SIGNED};
}

static term *negated(machine *m, term *x) { return term_times(m->t, x, -1); }

// A loop's closed forms can hide a sign in their choices.
static bool is_proved_natural(machine *m, term *x) {
  if (is_natural(m, x)) return true;
  inquiry in = {0};
  if (m->probing || !(x->uses & USES_COUNTER) || x->uses & USES_GUESS) return false;
  inquiry_start(&in, m->tr);
  inquiry_goal(&in, term_at_most(m->t, x, -1));
  inquiry_given(&in, known_here(m));
  return inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

// C rounds towards zero, and a remainder has the sign of the dividend.
static term *signed_division(machine *m, bool is_quotient, term *a, term *b) {
  terms *t = m->t;
  if (!is_natural(m, b)) {
    term *positive = term_at_least(t, b, 0);
    term *size = term_choice(t, positive, b, negated(m, b));
    if (size->lo < 0) return NULL;
    term *result = signed_division(m, is_quotient, a, size);
    return is_quotient ? term_choice(t, positive, result, negated(m, result)) : result;
  }
  term *(*divide)(terms *, term *, term *) = is_quotient ? term_div : term_mod;
  if (is_proved_natural(m, a)) return divide(t, a, b);
  return term_choice(t, term_at_least(t, a, 0), divide(t, a, b),
                     negated(m, divide(t, negated(m, a), b)));
}

static value division(machine *m, const smem_inst *inst, value a, value b) {
  unsigned bits = inst->bits;
  smem_op op = inst->op;
  bool is_signed = op == SMEM_OP_SDIV || op == SMEM_OP_SREM || op == SMEM_OP_ASHR;
  term *x = is_signed ? as_signed(m, a, bits) : as_unsigned(m, a, bits);
  if (op == SMEM_OP_SDIV || op == SMEM_OP_SREM)
    return (value){signed_division(m, op == SMEM_OP_SDIV, x, as_signed(m, b, bits)), IS_SIGNED};
  term *y = as_unsigned(m, b, bits);
  if (op == SMEM_OP_LSHR || op == SMEM_OP_ASHR) y = term_power(m->t, y);
  return (value){op == SMEM_OP_UREM ? term_mod(m->t, x, y) : term_div(m->t, x, y),
                 is_signed ? IS_SIGNED : IS_UNSIGNED};
}

static value bitwise(machine *m, const smem_inst *inst, value a, value b) {
  terms *t = m->t;
  if (inst->bits == 1)
    return (value){(inst->op == SMEM_OP_AND  ? term_and
                    : inst->op == SMEM_OP_OR ? term_or
                                             : term_ne)(t, a.x, b.x),
                   0};
  // Congruent terms agree in their low bits, so either reading will do.
  term *x = magnitude(a.x) > inst->bits + 8u ? as_unsigned(m, a, inst->bits) : a.x;
  term *y = magnitude(b.x) > inst->bits + 8u ? as_unsigned(m, b, inst->bits) : b.x;
  term *result = (inst->op == SMEM_OP_AND  ? term_bit_and
                  : inst->op == SMEM_OP_OR ? term_bit_or
                                           : term_bit_xor)(t, x, y);
  return (value){result,
                 x == a.x && y == b.x ? readings(a, inst->bits) & readings(b, inst->bits) : 0};
}

// A negative number read as unsigned is above every number that fits the signed type, so a mixed
// comparison needs no remainder.
static term *unsigned_at_most(machine *m, value a, value b, unsigned bits, wide gap) {
  terms *t = m->t;
  unsigned x = readings(a, bits), y = readings(b, bits);
  if (bits > 1 && (x & y & IS_SIGNED) && ((x ^ y) & IS_UNSIGNED)) {
    term *ordered = term_at_least(t, term_sub(t, b.x, a.x), gap);
    if (x & IS_UNSIGNED)
      return is_natural(m, b.x) ? ordered : term_or(t, term_at_most(t, b.x, -1), ordered);
    return is_natural(m, a.x) ? ordered : term_and(t, term_at_least(t, a.x, 0), ordered);
  }
  return term_at_least(t, term_sub(t, as_unsigned(m, b, bits), as_unsigned(m, a, bits)), gap);
}

static term *equal(machine *m, value a, value b, unsigned bits) {
  if (bits == 1 || (readings(a, bits) & readings(b, bits))) return term_eq(m->t, a.x, b.x);
  term *difference = term_congruent(m->t, term_sub(m->t, a.x, b.x), wide_power(bits));
  if (magnitude(difference) > bits) difference = in_window(m, difference, 0, bits);
  return term_eq(m->t, difference, term_constant(m->t, 0));
}

static term *comparison(machine *m, smem_op op, value a, value b, unsigned bits) {
  switch (op) {
  case SMEM_OP_EQ: return equal(m, a, b, bits);
  case SMEM_OP_NE: return term_not(m->t, equal(m, a, b, bits));
  case SMEM_OP_ULT: return unsigned_at_most(m, a, b, bits, 1);
  case SMEM_OP_ULE: return unsigned_at_most(m, a, b, bits, 0);
  case SMEM_OP_SLT: return term_lt(m->t, as_signed(m, a, bits), as_signed(m, b, bits));
  default: return term_le(m->t, as_signed(m, a, bits), as_signed(m, b, bits));
  }
}

static value constant(machine *m, const smem_inst *inst) {
  if (inst->bits == 1) return (value){inst->imm ? m->t->truth : m->t->falsity, 0};
  return wrapping(m, term_constant(m->t, inst->imm), inst->bits);
}

static value unary(machine *m, const smem_inst *inst, value a, unsigned from) {
  switch (inst->op) {
  case SMEM_OP_ZEXT: return (value){as_unsigned(m, a, from), IS_SIGNED | IS_UNSIGNED};
  case SMEM_OP_SEXT: return (value){as_signed(m, a, from), IS_SIGNED};
  case SMEM_OP_TRUNC: return wrapping(m, a.x, inst->bits);
  default: return value_of(m, term_bit_count(m->t, inst->op, from, raw(m, a, from)), inst->bits);
  }
}

static value operation(machine *m, const smem_inst *insts, const value *values, smem_id id) {
  const smem_inst *inst = &insts[id];
  if (inst->op == SMEM_OP_CONST) return constant(m, inst);
  value a = values[inst->operands[0]], b = values[inst->operands[inst->operand_count > 1]];
  unsigned from = insts[inst->operands[0]].bits;
  switch (inst->op) {
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_MUL:
  case SMEM_OP_SHL:
  case SMEM_OP_OFFSET: return arithmetic(m, inst, a, b);
  case SMEM_OP_AND:
  case SMEM_OP_OR:
  case SMEM_OP_XOR: return bitwise(m, inst, a, b);
  case SMEM_OP_SELECT: return choose(m, a.x, b, values[inst->operands[2]], inst->bits);
  default: break;
  }
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE | SMEM_KIND_BIT_COUNT)) return unary(m, inst, a, from);
  if (smem_op_is(inst->op, SMEM_KIND_COMPARISON))
    return (value){comparison(m, inst->op, a, b, from), 0};
  return inst->bits == 1 ? (value){0} : division(m, inst, a, b);
}

value compute(machine *m, const smem_inst *insts, const value *values, smem_id id) {
  value v = operation(m, insts, values, id);
  if (!v.x || v.x->depth > MAX_VALUE_DEPTH || addend_count(v.x) > MAX_VALUE_ADDENDS)
    return (value){0};
  if (magnitude(v.x) > MAX_VALUE_BITS)
    return (value){as_signed(m, (value){v.x, 0}, insts[id].bits), 0};
  return v;
}
