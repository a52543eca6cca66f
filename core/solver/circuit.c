// Each operation is computed in a width that holds its result for all values of its operands, so
// nothing wraps. Where the term's own range is narrower, as that of a product of the block's
// extents is, the range becomes a constraint, and only then are bits dropped.
#include "solver/circuit.h"

#include <z3.h>

struct circuit {
  smem_arena *arena;
  jmp_buf *const *escape;
  Z3_context z3;
  Z3_solver goal;
  term_list terms;
  SMEM_LIST(Z3_ast) asts; // of those terms
  uint64_t gates;
};

// After an error, such as running out of memory, Z3 hands back null.
static void insist(const circuit *c, bool succeeded) {
  if (!succeeded) longjmp(**c->escape, 1);
}

static unsigned width_for(wide lo, wide hi) {
  return wide_length(wide_max(wide_abs(lo), wide_abs(hi))) + 1;
}

static unsigned width_of(const term *x) { return width_for(x->lo, x->hi); }

static unsigned wider(unsigned a, unsigned b) { return a > b ? a : b; }

static unsigned size_of(const circuit *c, Z3_ast a) {
  insist(c, a);
  return Z3_get_bv_sort_size(c->z3, Z3_get_sort(c->z3, a));
}

static Z3_ast resized(circuit *c, Z3_ast a, unsigned width) {
  unsigned from = size_of(c, a);
  if (from == width) return a;
  return from < width ? Z3_mk_sign_ext(c->z3, width - from, a)
                      : Z3_mk_extract(c->z3, width - 1, 0, a);
}

static Z3_ast number(circuit *c, wide value, unsigned width) {
  SMEM_ASSERT(c->arena, width <= 128);
  bool bits[128];
  for (unsigned i = 0; i < width; i++) bits[i] = value >> i & 1;
  return Z3_mk_bv_numeral(c->z3, width, bits);
}

static void constrain(circuit *c, Z3_ast holds) {
  insist(c, holds);
  Z3_solver_assert(c->z3, c->goal, holds);
}

// `value` is at least as wide as x.
static Z3_ast kept_in_range(circuit *c, const term *x, Z3_ast value) {
  unsigned width = size_of(c, value);
  constrain(c, Z3_mk_bvsge(c->z3, value, number(c, x->lo, width)));
  constrain(c, Z3_mk_bvsle(c->z3, value, number(c, x->hi, width)));
  return resized(c, value, width_of(x));
}

static Z3_ast fitted(circuit *c, const term *x, Z3_ast value) {
  return size_of(c, value) > width_of(x) ? kept_in_range(c, x, value)
                                         : resized(c, value, width_of(x));
}

static Z3_ast translate(circuit *c, term *x);

static Z3_ast operand(circuit *c, term *x, unsigned width) {
  return resized(c, translate(c, x), width);
}

// What the operands' ranges allow. False if that is too large.
static bool reach_of(const term *x, wide *lo, wide *hi) {
  *lo = *hi = x->kind == TERM_SUM ? x->value : 1;
  for (uint32_t i = 0; i < x->count; i++) {
    bool is_sum = x->kind == TERM_SUM;
    wide factors[] = {is_sum ? x->coefficients[i] : *lo, is_sum ? x->coefficients[i] : *hi};
    wide least = TERM_LIMIT, most = -TERM_LIMIT;
    for (int corner = 0; corner < 4; corner++) {
      wide value = 0, end = corner & 1 ? x->args[i]->hi : x->args[i]->lo;
      if (__builtin_mul_overflow(factors[corner / 2], end, &value) || value > TERM_LIMIT ||
          value < -TERM_LIMIT)
        return false;
      least = wide_min(least, value);
      most = wide_max(most, value);
    }
    *lo = is_sum ? *lo + least : least;
    *hi = is_sum ? *hi + most : most;
    if (*lo < -TERM_LIMIT || *hi > TERM_LIMIT) return false;
  }
  return true;
}

// Parts may wrap on the way: the result is right modulo 2^width, and it fits.
static Z3_ast polynomial(circuit *c, term *x) {
  wide lo = 0, hi = 0;
  insist(c, reach_of(x, &lo, &hi));
  unsigned width = wider(width_for(lo, hi), width_of(x));
  bool is_sum = x->kind == TERM_SUM;
  Z3_ast result = number(c, is_sum ? x->value : 1, width);
  for (uint32_t i = 0; i < x->count; i++) {
    Z3_ast part = operand(c, x->args[i], width);
    c->gates += is_sum ? width : width * width_of(x->args[i]);
    if (!is_sum) {
      result = Z3_mk_bvmul(c->z3, result, part);
      continue;
    }
    part = Z3_mk_bvmul(c->z3, number(c, wide_abs(x->coefficients[i]), width), part);
    result = (x->coefficients[i] < 0 ? Z3_mk_bvsub : Z3_mk_bvadd)(c->z3, result, part);
  }
  return lo < x->lo || hi > x->hi ? kept_in_range(c, x, result) : result;
}

static Z3_ast division(circuit *c, term *x) {
  Z3_context z3 = c->z3;
  term *divisor = x->args[1];
  unsigned width = wider(width_of(x->args[0]), width_of(divisor)) + 1;
  Z3_ast a = operand(c, x->args[0], width), b = operand(c, divisor, width);
  if (term_is_constant(divisor) && wide_is_power(divisor->lo))
    return x->kind == TERM_DIV ? Z3_mk_bvashr(z3, a, number(c, wide_length(divisor->lo) - 1, width))
                               : Z3_mk_bvand(z3, a, number(c, divisor->lo - 1, width));
  c->gates += 2 * width * width_of(divisor);
  Z3_ast result = Z3_mk_bvsmod(z3, a, b), zero = number(c, 0, width);
  if (x->kind == TERM_DIV) result = Z3_mk_bvsdiv(z3, Z3_mk_bvsub(z3, a, result), b);
  return Z3_mk_ite(z3, Z3_mk_bvsgt(z3, b, zero), result, zero);
}

static Z3_ast power(circuit *c, term *x) {
  unsigned largest = (unsigned)wide_min(wide_max(x->args[0]->hi, 0), 63);
  unsigned reach = wider(wider(largest + 2, width_of(x->args[0])), 8);
  Z3_ast exponent = operand(c, x->args[0], reach), least = number(c, 0, reach);
  Z3_ast most = number(c, 63, reach);
  exponent = Z3_mk_ite(c->z3, Z3_mk_bvslt(c->z3, exponent, least), least, exponent);
  exponent = Z3_mk_ite(c->z3, Z3_mk_bvsgt(c->z3, exponent, most), most, exponent);
  return Z3_mk_bvshl(c->z3, number(c, 1, reach), exponent);
}

static Z3_ast bit_count(circuit *c, term *x) {
  smem_op op = (smem_op)(x->value / 128);
  unsigned bits = (unsigned)(x->value % 128);
  unsigned width = op == SMEM_OP_BIT_REVERSE ? 1 : width_for(0, bits);
  bool counts_zeros = op == SMEM_OP_CTLZ || op == SMEM_OP_CTTZ;
  Z3_ast word = operand(c, x->args[0], bits), result = number(c, counts_zeros ? bits : 0, width);
  for (unsigned i = 0; i < bits; i++) {
    unsigned at = op == SMEM_OP_CTTZ ? bits - 1 - i : i;
    Z3_ast bit = Z3_mk_extract(c->z3, at, at, word);
    if (counts_zeros)
      result = Z3_mk_ite(c->z3, Z3_mk_eq(c->z3, bit, number(c, 1, 1)),
                         number(c, bits - 1 - i, width), result);
    else if (op == SMEM_OP_POPCOUNT)
      result = Z3_mk_bvadd(c->z3, result, Z3_mk_zero_ext(c->z3, width - 1, bit));
    else
      result = Z3_mk_concat(c->z3, result, bit);
  }
  return result;
}

static Z3_ast unknown(circuit *c, term *x) {
  Z3_symbol name = Z3_mk_int_symbol(c->z3, (int)x->id);
  return kept_in_range(c, x, Z3_mk_const(c->z3, name, Z3_mk_bv_sort(c->z3, width_of(x))));
}

static Z3_ast choice(circuit *c, term *x) {
  unsigned width = wider(width_of(x->args[1]), width_of(x->args[2]));
  Z3_ast condition = translate(c, x->args[0]), a = operand(c, x->args[1], width);
  return Z3_mk_ite(c->z3, condition, a, operand(c, x->args[2], width));
}

static Z3_ast bitwise(circuit *c, term *x) {
  unsigned width = wider(width_of(x->args[0]), width_of(x->args[1]));
  Z3_ast a = operand(c, x->args[0], width), b = operand(c, x->args[1], width);
  return (x->kind == TERM_BIT_AND ? Z3_mk_bvand : Z3_mk_bvxor)(c->z3, a, b);
}

static Z3_ast formula(circuit *c, term *x) {
  if (!term_is_comparison(x)) {
    Z3_ast *parts = SMEM_NEW(c->arena, Z3_ast, x->count);
    for (uint32_t i = 0; i < x->count; i++) parts[i] = translate(c, x->args[i]);
    if (x->count == 0) return x->kind == TERM_ALL ? Z3_mk_true(c->z3) : Z3_mk_false(c->z3);
    return (x->kind == TERM_ALL ? Z3_mk_and : Z3_mk_or)(c->z3, x->count, parts);
  }
  unsigned width = wider(width_of(x->args[0]), width_for(x->value, x->value));
  Z3_ast a = operand(c, x->args[0], width), b = number(c, x->value, width);
  bool is_order = x->kind == TERM_AT_LEAST || x->kind == TERM_BELOW;
  Z3_ast holds = is_order ? Z3_mk_bvsge(c->z3, a, b) : Z3_mk_eq(c->z3, a, b);
  return x->kind == TERM_AT_LEAST || x->kind == TERM_EQUAL ? holds : Z3_mk_not(c->z3, holds);
}

static Z3_ast encode(circuit *c, term *x) {
  switch (x->kind) {
  case TERM_SUM:
  case TERM_PRODUCT: return polynomial(c, x);
  case TERM_SYMBOL: return unknown(c, x);
  case TERM_DIV:
  case TERM_MOD: return fitted(c, x, division(c, x));
  case TERM_POWER: return fitted(c, x, power(c, x));
  case TERM_BIT_COUNT: return fitted(c, x, bit_count(c, x));
  case TERM_CHOICE: return fitted(c, x, choice(c, x));
  case TERM_BIT_AND:
  case TERM_BIT_XOR: return fitted(c, x, bitwise(c, x));
  default: return formula(c, x);
  }
}

static Z3_ast translate(circuit *c, term *x) {
  if (x->slot < c->terms.count && c->terms.items[x->slot] == x) return c->asts.items[x->slot];
  Z3_ast ast = encode(c, x);
  insist(c, ast);
  x->slot = (uint32_t)c->terms.count;
  SMEM_PUSH(c->arena, c->terms, x);
  SMEM_PUSH(c->arena, c->asts, ast);
  return ast;
}

circuit *circuit_new(smem_arena *arena, jmp_buf *const *escape) {
  circuit *c = SMEM_NEW(arena, circuit, 1);
  *c = (circuit){.arena = arena, .escape = escape};
  Z3_config config = Z3_mk_config();
  c->z3 = config ? Z3_mk_context(config) : NULL;
  if (config) Z3_del_config(config);
  insist(c, c->z3);
  // The default handler exits.
  Z3_set_error_handler(c->z3, NULL);
  return c;
}

void circuit_close(circuit *c) {
  if (c && c->goal) Z3_solver_dec_ref(c->z3, c->goal);
  if (c) Z3_del_context(c->z3);
}

void circuit_start(circuit *c, unsigned limit) {
  if (c->goal) Z3_solver_dec_ref(c->z3, c->goal);
  c->goal = Z3_mk_solver_for_logic(c->z3, Z3_mk_string_symbol(c->z3, "QF_FD"));
  insist(c, c->goal);
  Z3_solver_inc_ref(c->z3, c->goal);
  Z3_params limits = Z3_mk_params(c->z3);
  Z3_params_inc_ref(c->z3, limits);
  Z3_params_set_uint(c->z3, limits, Z3_mk_string_symbol(c->z3, "rlimit"), limit);
  // Else Z3 takes over the compiler's handler for Ctrl-C.
  Z3_params_set_bool(c->z3, limits, Z3_mk_string_symbol(c->z3, "ctrl_c"), false);
  Z3_solver_set_params(c->z3, c->goal, limits);
  Z3_params_dec_ref(c->z3, limits);
  c->terms.count = c->asts.count = 0;
  c->gates = 0;
}

void circuit_require(circuit *c, term *formula) { constrain(c, translate(c, formula)); }

static Z3_ast equal(circuit *c, term *a, term *b) {
  unsigned width = wider(width_of(a), width_of(b));
  Z3_ast left = term_is_formula(a) ? translate(c, a) : operand(c, a, width);
  Z3_ast right = term_is_formula(b) ? translate(c, b) : operand(c, b, width);
  c->gates += width;
  Z3_ast holds = Z3_mk_eq(c->z3, left, right);
  insist(c, holds);
  return holds;
}

void circuit_relate(circuit *c, term *a, term *b) {
  SMEM_ASSERT(c->arena, a->symbol && a->symbol == b->symbol && a->count == b->count);
  Z3_ast holds = equal(c, a, b);
  for (uint32_t i = 0; i < a->count; i++)
    if (a->args[i] != b->args[i])
      holds = Z3_mk_implies(c->z3, equal(c, a->args[i], b->args[i]), holds);
  constrain(c, holds);
}

const term_list *circuit_terms(const circuit *c) { return &c->terms; }

uint64_t circuit_gates(const circuit *c) { return c->gates; }

circuit_answer circuit_solve(circuit *c) {
  Z3_lbool answer = Z3_solver_check(c->z3, c->goal);
  return answer == Z3_L_FALSE  ? CIRCUIT_REFUTED
         : answer == Z3_L_TRUE ? CIRCUIT_SOLVED
                               : CIRCUIT_UNDECIDED;
}

static bool read_value(circuit *c, Z3_model found, Z3_ast ast, wide *value) {
  uint64_t words[2] = {0};
  Z3_ast whole = resized(c, ast, 128);
  for (unsigned i = 0; i < 2; i++) {
    Z3_ast word = Z3_mk_extract(c->z3, 64 * i + 63, 64 * i, whole);
    if (!word || !Z3_model_eval(c->z3, found, word, true, &word) ||
        !Z3_get_numeral_uint64(c->z3, word, &words[i]))
      return false;
  }
  *value = (wide)((unsigned __int128)words[1] << 64 | words[0]);
  return true;
}

void circuit_read(circuit *c, model *values) {
  values->count = 0;
  for (size_t i = 0; i < c->terms.count; i++)
    if (c->terms.items[i]->symbol) SMEM_PUSH(c->arena, *values, (assignment){c->terms.items[i], 0});
  Z3_model found = Z3_solver_get_model(c->z3, c->goal);
  insist(c, found);
  Z3_model_inc_ref(c->z3, found);
  bool is_whole = true;
  for (size_t i = 0; i < values->count && is_whole; i++) {
    assignment *each = &values->items[i];
    is_whole = read_value(c, found, c->asts.items[each->unknown->slot], &each->value);
  }
  Z3_model_dec_ref(c->z3, found);
  insist(c, is_whole);
}
