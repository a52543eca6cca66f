// Machine integers as terms. Sums and products wrap lazily: a remainder is taken only where an
// operation reads the number, and not even there if its range, on the current path, shows no need.
#include "trace/integers.h"

#include "trace/question.h"

// Past these a value becomes an unknown, which keeps the terms and their numbers small.
enum { MAX_VALUE_DEPTH = 120, MAX_VALUE_ADDENDS = 40, MAX_VALUE_BITS = 100 };
enum { RECENT_FACTS = 16 };

static term *known_here(thread_state *here) {
  if (here->known.guard == here->guard && here->known.facts == here->facts)
    return here->known.formula;
  term *formula = here->guard;
  const fact *f = here->facts;
  for (int taken = 0; f && f != here->tr->facts && taken < RECENT_FACTS; f = f->previous, taken++)
    for (uint32_t i = 0; i < conjunct_count(f->holds) && term_implies(here->guard, f->guard); i++)
      if (term_is_comparison(conjunct(f->holds, i)))
        formula = term_and(here->t, formula, conjunct(f->holds, i));
  here->known.guard = here->guard;
  here->known.facts = here->facts;
  return here->known.formula = formula;
}

static term *in_window(thread_state *here, term *x, wide lo, unsigned bits) {
  wide period = wide_power(bits), least = x->lo, most = x->hi;
  if (least >= lo && most < lo + period) return x;
  term_range_given(here->t, x, known_here(here), &least, &most);
  if (least >= lo && most < lo + period) return x;
  return term_plus(here->t, term_mod_by(here->t, term_plus(here->t, x, -lo), period), lo);
}

static term *number(thread_state *here, term *formula, wide if_true) {
  return term_choice(here->t, formula, term_constant(here->t, if_true), term_constant(here->t, 0));
}

static bool is_natural(thread_state *here, term *x) {
  wide lo = x->lo, hi = x->hi;
  if (lo < 0) term_range_given(here->t, x, known_here(here), &lo, &hi);
  return lo >= 0;
}

term *as_signed(thread_state *here, value v, unsigned bits) {
  if (bits == 1) return number(here, v.x, -1);
  return v.exact & IS_SIGNED ? v.x : in_window(here, v.x, -wide_power(bits - 1), bits);
}

term *as_unsigned(thread_state *here, value v, unsigned bits) {
  if (bits == 1) return number(here, v.x, 1);
  if (v.exact & IS_UNSIGNED || (v.exact & IS_SIGNED && is_natural(here, v.x))) return v.x;
  return in_window(here, v.x, 0, bits);
}

static unsigned readings(value v, unsigned bits) {
  unsigned exact = v.exact;
  if (v.x->lo >= -wide_power(bits - 1) && v.x->hi < wide_power(bits - 1)) exact |= IS_SIGNED;
  if (v.x->lo >= 0 && (v.x->hi < wide_power(bits) || v.exact)) exact |= IS_UNSIGNED;
  return exact;
}

value choose(thread_state *here, term *condition, value a, value b, unsigned bits) {
  unsigned exact = bits == 1 ? 0 : readings(a, bits) & readings(b, bits);
  return (value){term_choice(here->t, condition, a.x, b.x), exact};
}

static value wrapping(thread_state *here, term *x, unsigned bits) {
  if (bits == 1) return value_of(here, term_mod_by(here->t, x, 2), 1);
  value v = {x, 0};
  // A remainder that was taken keeps its tight range, unless the sum has outgrown the type.
  bool is_wrap = x->hi - x->lo >= wide_power(bits) - 1;
  return readings(v, bits) && !is_wrap && !term_is_constant(x)
             ? v
             : (value){term_congruent(here->t, x, wide_power(bits)), 0};
}

static term *raw(thread_state *here, value v, unsigned bits) {
  return bits == 1 ? number(here, v.x, 1) : v.x;
}

static unsigned magnitude(const term *x) {
  return wide_length(wide_max(wide_abs(x->lo), wide_abs(x->hi)));
}

static term *product(thread_state *here, term *a, term *b) {
  return magnitude(a) + magnitude(b) > MAX_VALUE_BITS + 16 ? NULL : term_mul(here->t, a, b);
}

static value arithmetic(thread_state *here, const smem_inst *inst, value a, value b) {
  unsigned bits = inst->bits;
  bool exact = inst->flags & SMEM_NO_SIGNED_WRAP && bits > 1;
  term *x = exact ? as_signed(here, a, bits) : raw(here, a, bits);
  term *y = exact ? as_signed(here, b, bits) : raw(here, b, bits), *result = NULL;
  switch (inst->op) {
  case SMEM_OP_SUB: result = term_sub(here->t, x, y); break;
  case SMEM_OP_MUL: result = product(here, x, y); break;
  case SMEM_OP_SHL:
    result = product(here, x, term_power(here->t, as_unsigned(here, b, bits)));
    break;
  default: result = term_add(here->t, x, y);
  }
  if (!result) return (value){0};
  if (!exact || term_is_constant(result)) return wrapping(here, result, bits);
  return (value){result, IS_SIGNED};
}

static term *negated(thread_state *here, term *x) { return term_times(here->t, x, -1); }

// A loop's closed forms can hide a sign in their choices.
static bool is_proved_natural(thread_state *here, term *x) {
  if (is_natural(here, x)) return true;
  inquiry in = {0};
  if (here->probing || !(x->uses & USES_COUNTER) || x->uses & USES_GUESS) return false;
  inquiry_start(&in, here->tr);
  inquiry_goal(&in, term_at_most(here->t, x, -1));
  inquiry_given(&in, known_here(here));
  return inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

// C rounds towards zero, and a remainder has the sign of the dividend.
static term *signed_division(thread_state *here, bool is_quotient, term *a, term *b) {
  terms *t = here->t;
  if (!is_natural(here, b)) {
    term *positive = term_at_least(t, b, 0);
    term *size = term_choice(t, positive, b, negated(here, b));
    if (size->lo < 0) return NULL;
    term *result = signed_division(here, is_quotient, a, size);
    return is_quotient ? term_choice(t, positive, result, negated(here, result)) : result;
  }
  term *(*divide)(terms *, term *, term *) = is_quotient ? term_div : term_mod;
  if (is_proved_natural(here, a)) return divide(t, a, b);
  return term_choice(t, term_at_least(t, a, 0), divide(t, a, b),
                     negated(here, divide(t, negated(here, a), b)));
}

static value division(thread_state *here, const smem_inst *inst, value a, value b) {
  unsigned bits = inst->bits;
  smem_op op = inst->op;
  bool is_signed = op == SMEM_OP_SDIV || op == SMEM_OP_SREM || op == SMEM_OP_ASHR;
  term *x = is_signed ? as_signed(here, a, bits) : as_unsigned(here, a, bits);
  if (op == SMEM_OP_SDIV || op == SMEM_OP_SREM)
    return (value){signed_division(here, op == SMEM_OP_SDIV, x, as_signed(here, b, bits)),
                   IS_SIGNED};
  term *y = as_unsigned(here, b, bits);
  if (op == SMEM_OP_LSHR || op == SMEM_OP_ASHR) y = term_power(here->t, y);
  return (value){op == SMEM_OP_UREM ? term_mod(here->t, x, y) : term_div(here->t, x, y),
                 is_signed ? IS_SIGNED : IS_UNSIGNED};
}

static value bitwise(thread_state *here, const smem_inst *inst, value a, value b) {
  terms *t = here->t;
  if (inst->bits == 1)
    return (value){(inst->op == SMEM_OP_AND  ? term_and
                    : inst->op == SMEM_OP_OR ? term_or
                                             : term_ne)(t, a.x, b.x),
                   0};
  // Congruent terms agree in their low bits, so either reading will do.
  term *x = magnitude(a.x) > inst->bits + 8u ? as_unsigned(here, a, inst->bits) : a.x;
  term *y = magnitude(b.x) > inst->bits + 8u ? as_unsigned(here, b, inst->bits) : b.x;
  term *result = (inst->op == SMEM_OP_AND  ? term_bit_and
                  : inst->op == SMEM_OP_OR ? term_bit_or
                                           : term_bit_xor)(t, x, y);
  return (value){result,
                 x == a.x && y == b.x ? readings(a, inst->bits) & readings(b, inst->bits) : 0};
}

// A negative number read as unsigned is above every number that fits the signed type, so a mixed
// comparison needs no remainder.
static term *unsigned_at_most(thread_state *here, value a, value b, unsigned bits, wide gap) {
  terms *t = here->t;
  unsigned x = readings(a, bits), y = readings(b, bits);
  if (bits > 1 && (x & y & IS_SIGNED) && ((x ^ y) & IS_UNSIGNED)) {
    term *ordered = term_at_least(t, term_sub(t, b.x, a.x), gap);
    if (x & IS_UNSIGNED)
      return is_natural(here, b.x) ? ordered : term_or(t, term_at_most(t, b.x, -1), ordered);
    return is_natural(here, a.x) ? ordered : term_and(t, term_at_least(t, a.x, 0), ordered);
  }
  return term_at_least(t, term_sub(t, as_unsigned(here, b, bits), as_unsigned(here, a, bits)), gap);
}

static term *equal(thread_state *here, value a, value b, unsigned bits) {
  if (bits == 1 || (readings(a, bits) & readings(b, bits))) return term_eq(here->t, a.x, b.x);
  term *difference = term_congruent(here->t, term_sub(here->t, a.x, b.x), wide_power(bits));
  if (magnitude(difference) > bits) difference = in_window(here, difference, 0, bits);
  return term_eq(here->t, difference, term_constant(here->t, 0));
}

static term *comparison(thread_state *here, smem_op op, value a, value b, unsigned bits) {
  switch (op) {
  case SMEM_OP_EQ: return equal(here, a, b, bits);
  case SMEM_OP_NE: return term_not(here->t, equal(here, a, b, bits));
  case SMEM_OP_ULT: return unsigned_at_most(here, a, b, bits, 1);
  case SMEM_OP_ULE: return unsigned_at_most(here, a, b, bits, 0);
  case SMEM_OP_SLT: return term_lt(here->t, as_signed(here, a, bits), as_signed(here, b, bits));
  default: return term_le(here->t, as_signed(here, a, bits), as_signed(here, b, bits));
  }
}

static value constant(thread_state *here, const smem_inst *inst) {
  if (inst->bits == 1) return (value){inst->imm ? here->t->truth : here->t->falsity, 0};
  return wrapping(here, term_constant(here->t, inst->imm), inst->bits);
}

static value unary(thread_state *here, const smem_inst *inst, value a, unsigned from) {
  switch (inst->op) {
  case SMEM_OP_ZEXT: return (value){as_unsigned(here, a, from), IS_SIGNED | IS_UNSIGNED};
  case SMEM_OP_SEXT: return (value){as_signed(here, a, from), IS_SIGNED};
  case SMEM_OP_TRUNC: return wrapping(here, a.x, inst->bits);
  default:
    return value_of(here, term_bit_count(here->t, inst->op, from, raw(here, a, from)), inst->bits);
  }
}

static bool is_inside_object(const smem_inst *inst) {
  return inst->op == SMEM_OP_OFFSET && inst->flags & SMEM_NO_SIGNED_WRAP && inst->bits == 64;
}

static bool is_moved_pointer(const smem_inst *insts, smem_id id) {
  if (insts[id].op != SMEM_OP_PHI) return is_inside_object(&insts[id]);
  for (uint32_t i = 0; i < insts[id].operand_count; i++)
    if (!is_inside_object(&insts[insts[id].operands[i]])) return false;
  return true;
}

// No object lies at 2^63 or above, so addresses have the same order when read as signed. Then a
// base that is not known drops out.
static bool orders_addresses(const smem_inst *insts, const smem_inst *inst) {
  return (inst->op == SMEM_OP_ULT || inst->op == SMEM_OP_ULE) &&
         is_moved_pointer(insts, inst->operands[0]) && is_moved_pointer(insts, inst->operands[1]);
}

static value operation(thread_state *here, const smem_inst *insts, const value *values,
                       smem_id id) {
  const smem_inst *inst = &insts[id];
  if (inst->op == SMEM_OP_CONST) return constant(here, inst);
  value a = values[inst->operands[0]], b = values[inst->operands[inst->operand_count > 1]];
  unsigned from = insts[inst->operands[0]].bits;
  SMEM_ASSERT(here->t->arena, a.x && b.x);
  switch (inst->op) {
  case SMEM_OP_ADD:
  case SMEM_OP_SUB:
  case SMEM_OP_MUL:
  case SMEM_OP_SHL:
  case SMEM_OP_OFFSET: return arithmetic(here, inst, a, b);
  case SMEM_OP_AND:
  case SMEM_OP_OR:
  case SMEM_OP_XOR: return bitwise(here, inst, a, b);
  case SMEM_OP_SELECT: return choose(here, a.x, b, values[inst->operands[2]], inst->bits);
  default: break;
  }
  if (smem_op_is(inst->op, SMEM_KIND_RESIZE | SMEM_KIND_BIT_COUNT))
    return unary(here, inst, a, from);
  if (orders_addresses(insts, inst) && a.exact & b.exact & IS_SIGNED)
    return (value){
        comparison(here, inst->op == SMEM_OP_ULT ? SMEM_OP_SLT : SMEM_OP_SLE, a, b, from), 0};
  if (smem_op_is(inst->op, SMEM_KIND_COMPARISON))
    return (value){comparison(here, inst->op, a, b, from), 0};
  SMEM_ASSERT(here->t->arena, smem_op_has(inst->op, SMEM_DIVIDES | SMEM_SHIFTS));
  return inst->bits == 1 ? (value){0} : division(here, inst, a, b);
}

value compute(thread_state *here, const smem_inst *insts, const value *values, smem_id id) {
  value v = operation(here, insts, values, id);
  if (!v.x || v.x->depth > MAX_VALUE_DEPTH || addend_count(v.x) > MAX_VALUE_ADDENDS)
    return (value){0};
  if (magnitude(v.x) > MAX_VALUE_BITS)
    return (value){as_signed(here, (value){v.x, 0}, insts[id].bits), 0};
  return v;
}
