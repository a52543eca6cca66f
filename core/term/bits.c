// Bit operations. With a constant operand, or operands that share no bit, they are arithmetic;
// what is left is cut down to the bits that both operands can have.
#include "term/samples.h"
#include "term/term.h"

enum { MAX_MASK_RUNS = 8 };

// A superset of the bits that can be set.
static wide possible_bits(term *x) {
  if (term_is_constant(x)) return x->lo;
  wide bits = x->lo < 0 ? -1 : wide_power(wide_length(x->hi)) - 1;
  if (x->kind == TERM_CHOICE && x->leaves)
    return bits & (possible_bits(x->args[1]) | possible_bits(x->args[2]));
  if (x->kind != TERM_SUM) return bits;
  wide low = x->value, fields = x->value;
  bool disjoint = x->value >= 0;
  for (uint32_t i = 0; i < x->count; i++) {
    low |= x->coefficients[i];
    disjoint = disjoint && wide_is_power(x->coefficients[i]) && x->args[i]->lo >= 0;
    if (!disjoint) continue;
    wide field = possible_bits(x->args[i]) * x->coefficients[i];
    disjoint = !(field & fields);
    fields |= field;
  }
  return disjoint ? fields : bits & -(low & -low);
}

static unsigned run_count(wide mask) {
  unsigned runs = 0;
  for (; mask > 0; runs++) mask &= mask + (mask & -mask);
  return runs;
}

static term *atom(terms *t, term_kind kind, term *a, term *b) {
  term *args[] = {a->id < b->id ? a : b, a->id < b->id ? b : a};
  wide reach = wide_max(wide_max(a->hi, b->hi), wide_max(-a->lo, -b->lo));
  term parts = {.kind = kind, .args = args, .count = 2};
  parts.hi = wide_power(wide_length(reach)) - 1;
  parts.lo = a->lo < 0 || b->lo < 0 ? -parts.hi - 1 : 0;
  for (int i = 0; i < 2 && kind == TERM_BIT_AND; i++)
    if (args[i]->lo >= 0) {
      parts.lo = 0;
      parts.hi = wide_min(parts.hi, args[i]->hi);
    }
  return term_intern(t, &parts);
}

static term *masked(terms *t, term *a, wide mask) {
  wide possible = possible_bits(a);
  if (!(possible & mask)) return term_constant(t, 0);
  if (!(possible & ~mask)) return a;
  // Clearing a few bits keeps `a` itself in the sum, and with it an object's address.
  if (mask < 0 && (a->lo < 0 || (a->uses & (USES_OBJECT | USES_WILD))))
    return term_sub(t, a, masked(t, a, ~mask));
  if (a->lo >= 0) mask &= wide_power(wide_length(a->hi)) - 1;
  if (run_count(mask) > MAX_MASK_RUNS) return atom(t, TERM_BIT_AND, a, term_constant(t, mask));
  term *result = term_constant(t, 0);
  while (mask) {
    wide start = mask & -mask, past = (mask + start) & -(mask + start);
    term *field = term_mod_by(t, term_div_by(t, a, start), past / start);
    result = term_add(t, result, term_times(t, field, start));
    mask -= past - start;
  }
  return result;
}

static term *both_bits(terms *t, term *a, term *b) {
  if (term_is_constant(b)) return masked(t, a, b->lo);
  if (term_is_constant(a)) return masked(t, b, a->lo);
  if (a == b) return a;
  wide shared = possible_bits(a) & possible_bits(b);
  if (!shared) return term_constant(t, 0);
  if (b->kind == TERM_CHOICE && b->leaves && b->leaves <= 4)
    return term_choice(t, b->args[0], term_bit_and(t, a, b->args[1]),
                       term_bit_and(t, a, b->args[2]));
  if (shared < 0) return atom(t, TERM_BIT_AND, a, b);
  wide span = wide_power(wide_length(shared));
  return atom(t, TERM_BIT_AND, term_mod_by(t, a, span), term_mod_by(t, b, span));
}

term *term_bit_and(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  return checked_as(t, TERM_BIT_AND, a, b, 0, both_bits(t, a, b));
}

static term *differing_bits(terms *t, term *a, term *b) {
  if (a == b) return term_constant(t, 0);
  if (term_is_constant(a) && !term_is_constant(b)) return term_bit_xor(t, b, a);
  if (term_is_constant(b) && b->lo < 0)
    return term_plus(t, term_times(t, term_bit_xor(t, a, term_constant(t, ~b->lo)), -1), -1);
  wide shared = possible_bits(a) & possible_bits(b);
  if (!shared) return term_add(t, a, b);
  if (term_is_constant(b)) {
    term *flipped = masked(t, a, b->lo);
    term *kept = masked(t, a, ~b->lo);
    return term_add(t, kept, term_sub(t, b, flipped));
  }
  if (shared < 0) return atom(t, TERM_BIT_XOR, a, b);
  // Outside the shared field at most one operand has a bit, so there the result is their sum.
  wide start = shared & -shared, past = wide_power(wide_length(shared));
  term *fields[2], *outside = term_constant(t, 0);
  for (int i = 0; i < 2; i++) {
    term *x = i ? b : a;
    fields[i] = term_mod_by(t, term_div_by(t, x, start), past / start);
    outside = term_add(t, outside, masked(t, x, ~(past - start)));
  }
  term *mixed = term_is_constant(fields[0]) || term_is_constant(fields[1]) || fields[0] == fields[1]
                    ? term_bit_xor(t, fields[0], fields[1])
                    : atom(t, TERM_BIT_XOR, fields[0], fields[1]);
  return term_add(t, outside, term_times(t, mixed, start));
}

term *term_bit_xor(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  return checked_as(t, TERM_BIT_XOR, a, b, 0, differing_bits(t, a, b));
}

static term *either_bits(terms *t, term *a, term *b) {
  if (term_is_constant(b)) return term_add(t, masked(t, a, ~b->lo), b);
  if (term_is_constant(a)) return term_bit_or(t, b, a);
  return term_sub(t, term_add(t, a, b), term_bit_and(t, a, b));
}

term *term_bit_or(terms *t, term *a, term *b) {
  SMEM_ASSERT(t->arena, !term_is_formula(a) && !term_is_formula(b));
  term *result = either_bits(t, a, b);
  if (t->samples) samples_check_bit_or(t, a, b, result);
  return result;
}

static wide clamped_power(wide exponent) {
  return wide_power((unsigned)wide_min(wide_max(exponent, 0), 63));
}

static term *power_of(terms *t, term *exponent) {
  wide lo = clamped_power(exponent->lo), hi = clamped_power(exponent->hi);
  if (lo == hi) return term_constant(t, lo);
  return term_intern(
      t, &(term){.kind = TERM_POWER, .args = &exponent, .count = 1, .lo = lo, .hi = hi});
}

term *term_power(terms *t, term *exponent) {
  SMEM_ASSERT(t->arena, !term_is_formula(exponent));
  return checked_as(t, TERM_POWER, exponent, NULL, 0, power_of(t, exponent));
}

wide bit_count_of(wide op_and_bits, wide a) {
  unsigned bits = (unsigned)(op_and_bits % 128);
  uint64_t word = (uint64_t)(a & (wide_power(bits) - 1)), reversed = 0;
  switch ((smem_op)(op_and_bits / 128)) {
  case SMEM_OP_POPCOUNT: return __builtin_popcountll(word);
  case SMEM_OP_CTLZ: return bits - wide_length(word);
  case SMEM_OP_CTTZ: return word ? (unsigned)__builtin_ctzll(word) : bits;
  default:
    for (unsigned i = 0; i < bits; i++) reversed = reversed << 1 | (word >> i & 1);
    return reversed;
  }
}

term *term_bit_count(terms *t, smem_op op, unsigned bits, term *a) {
  SMEM_ASSERT(t->arena, op == SMEM_OP_POPCOUNT || op == SMEM_OP_CTLZ || op == SMEM_OP_CTTZ ||
                            op == SMEM_OP_BIT_REVERSE);
  SMEM_ASSERT(t->arena, bits >= 1 && bits <= 64 && !term_is_formula(a));
  wide value = (wide)op * 128 + bits;
  if (term_is_constant(a)) return term_constant(t, bit_count_of(value, a->lo));
  wide hi = op == SMEM_OP_BIT_REVERSE ? wide_power(bits) - 1 : bits;
  return term_intern(
      t, &(term){.kind = TERM_BIT_COUNT, .args = &a, .count = 1, .value = value, .hi = hi});
}
