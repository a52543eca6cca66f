// The third tier, and the only file that knows Z3. Each term becomes a bit-vector just wide enough
// for its range, so nothing overflows and the encoding is exact. Z3 is limited by its own count of
// work and never by the clock, so that verdicts repeat.
#include "solver/lemmas.h"
#include "solver/solver.h"

#include <z3.h>

enum {
  QUESTION_LIMIT = 1000000,
  MAX_FAILURES = 2, // questions that it may fail to refute before it is left alone
  MAX_QUESTIONS = 400,
  MAX_GATES = 20000, // an estimate of the circuit, most of it multipliers and dividers
  SMALL_INPUT = 130,
};

typedef struct {
  term *x;
  Z3_ast ast;
} translation;

typedef struct smt {
  Z3_context z3;
  Z3_solver goal;
  terms *t;
  SMEM_LIST(translation) translations;
  unsigned gates, failures, questions;
} smt;

static unsigned width_of(const term *x) {
  return wide_length(wide_max(wide_abs(x->lo), wide_abs(x->hi))) + 1;
}

static Z3_ast resized(smt *s, Z3_ast a, unsigned width) {
  unsigned from = Z3_get_bv_sort_size(s->z3, Z3_get_sort(s->z3, a));
  if (from == width) return a;
  return from < width ? Z3_mk_sign_ext(s->z3, width - from, a)
                      : Z3_mk_extract(s->z3, width - 1, 0, a);
}

static Z3_ast number(smt *s, wide value, unsigned width) {
  bool bits[128];
  for (unsigned i = 0; i < 128; i++) bits[i] = value >> i & 1;
  return Z3_mk_bv_numeral(s->z3, width, bits);
}

static Z3_ast translate(smt *s, term *x);

static Z3_ast operand(smt *s, term *x, unsigned width) {
  return resized(s, translate(s, x), width);
}

static Z3_ast polynomial(smt *s, term *x, unsigned width) {
  bool is_sum = x->kind == TERM_SUM;
  Z3_ast result = number(s, is_sum ? x->value : 1, width);
  for (uint32_t i = 0; i < x->count; i++) {
    Z3_ast part = operand(s, x->args[i], width);
    s->gates += is_sum ? width : width * width_of(x->args[i]);
    if (!is_sum) {
      result = Z3_mk_bvmul(s->z3, result, part);
      continue;
    }
    part = Z3_mk_bvmul(s->z3, number(s, wide_abs(x->coefficients[i]), width), part);
    result = (x->coefficients[i] < 0 ? Z3_mk_bvsub : Z3_mk_bvadd)(s->z3, result, part);
  }
  return result;
}

static Z3_ast division(smt *s, term *x) {
  Z3_context z3 = s->z3;
  term *divisor = x->args[1];
  unsigned width = (unsigned)wide_max(width_of(x->args[0]), width_of(divisor)) + 1;
  Z3_ast a = operand(s, x->args[0], width), b = operand(s, divisor, width);
  if (term_is_constant(divisor) && wide_is_power(divisor->lo))
    return x->kind == TERM_DIV ? Z3_mk_bvashr(z3, a, number(s, wide_length(divisor->lo) - 1, width))
                               : Z3_mk_bvand(z3, a, number(s, divisor->lo - 1, width));
  s->gates += 2 * width * width_of(divisor);
  Z3_ast result = Z3_mk_bvsmod(z3, a, b), zero = number(s, 0, width);
  if (x->kind == TERM_DIV) result = Z3_mk_bvsdiv(z3, Z3_mk_bvsub(z3, a, result), b);
  return Z3_mk_ite(z3, Z3_mk_bvsgt(z3, b, zero), result, zero);
}

static Z3_ast power(smt *s, term *x, unsigned width) {
  unsigned reach = (unsigned)wide_max(wide_max(width, width_of(x->args[0])), 8);
  Z3_ast exponent = operand(s, x->args[0], reach), least = number(s, 0, reach);
  Z3_ast most = number(s, 63, reach);
  exponent = Z3_mk_ite(s->z3, Z3_mk_bvslt(s->z3, exponent, least), least, exponent);
  exponent = Z3_mk_ite(s->z3, Z3_mk_bvsgt(s->z3, exponent, most), most, exponent);
  return Z3_mk_bvshl(s->z3, number(s, 1, reach), exponent);
}

static Z3_ast bit_count(smt *s, term *x, unsigned width) {
  smem_op op = (smem_op)(x->value / 128);
  unsigned bits = (unsigned)(x->value % 128);
  bool counts_zeros = op == SMEM_OP_CTLZ || op == SMEM_OP_CTTZ;
  Z3_ast word = operand(s, x->args[0], bits), result = number(s, counts_zeros ? bits : 0, width);
  for (unsigned i = 0; i < bits; i++) {
    unsigned at = op == SMEM_OP_CTTZ ? bits - 1 - i : i;
    Z3_ast set = Z3_mk_eq(s->z3, Z3_mk_extract(s->z3, at, at, word), number(s, 1, 1));
    wide weight = op == SMEM_OP_POPCOUNT ? 1 : wide_power(bits - 1 - i);
    Z3_ast then = counts_zeros ? number(s, bits - 1 - i, width)
                               : Z3_mk_bvadd(s->z3, result, number(s, weight, width));
    result = Z3_mk_ite(s->z3, set, then, result);
  }
  return result;
}

static Z3_ast unknown(smt *s, term *x, unsigned width) {
  Z3_ast value =
      Z3_mk_const(s->z3, Z3_mk_int_symbol(s->z3, (int)x->id), Z3_mk_bv_sort(s->z3, width));
  Z3_solver_assert(s->z3, s->goal, Z3_mk_bvsge(s->z3, value, number(s, x->lo, width)));
  Z3_solver_assert(s->z3, s->goal, Z3_mk_bvsle(s->z3, value, number(s, x->hi, width)));
  return value;
}

static Z3_ast formula(smt *s, term *x) {
  if (!term_is_comparison(x)) {
    Z3_ast *parts = SMEM_NEW(s->t->arena, Z3_ast, x->count);
    for (uint32_t i = 0; i < x->count; i++) parts[i] = translate(s, x->args[i]);
    if (x->count == 0) return x->kind == TERM_ALL ? Z3_mk_true(s->z3) : Z3_mk_false(s->z3);
    return (x->kind == TERM_ALL ? Z3_mk_and : Z3_mk_or)(s->z3, x->count, parts);
  }
  unsigned width = (unsigned)wide_max(width_of(x->args[0]), wide_length(wide_abs(x->value)) + 1);
  Z3_ast a = operand(s, x->args[0], width), b = number(s, x->value, width);
  bool is_order = x->kind == TERM_AT_LEAST || x->kind == TERM_BELOW;
  Z3_ast holds = is_order ? Z3_mk_bvsge(s->z3, a, b) : Z3_mk_eq(s->z3, a, b);
  return x->kind == TERM_AT_LEAST || x->kind == TERM_EQUAL ? holds : Z3_mk_not(s->z3, holds);
}

static Z3_ast encode(smt *s, term *x) {
  unsigned width = width_of(x);
  switch (x->kind) {
  case TERM_SUM:
  case TERM_PRODUCT: return polynomial(s, x, width);
  case TERM_SYMBOL: return unknown(s, x, width);
  case TERM_DIV:
  case TERM_MOD: return resized(s, division(s, x), width);
  case TERM_POWER: return resized(s, power(s, x, width), width);
  case TERM_BIT_COUNT: return bit_count(s, x, width);
  case TERM_CHOICE: {
    Z3_ast condition = translate(s, x->args[0]), a = operand(s, x->args[1], width);
    return Z3_mk_ite(s->z3, condition, a, operand(s, x->args[2], width));
  }
  case TERM_BIT_AND:
  case TERM_BIT_XOR: {
    Z3_ast a = operand(s, x->args[0], width), b = operand(s, x->args[1], width);
    return (x->kind == TERM_BIT_AND ? Z3_mk_bvand : Z3_mk_bvxor)(s->z3, a, b);
  }
  default: return formula(s, x);
  }
}

static Z3_ast translate(smt *s, term *x) {
  if (x->slot < s->translations.count && s->translations.items[x->slot].x == x)
    return s->translations.items[x->slot].ast;
  terms_spend(s->t, 200);
  Z3_ast ast = encode(s, x);
  // After an error, such as running out of memory, Z3 hands back null.
  if (!ast) terms_give_up(s->t);
  x->slot = (uint32_t)s->translations.count;
  SMEM_PUSH(s->t->arena, s->translations, (translation){x, ast});
  return ast;
}

static void require(smt *s, term *x) { Z3_solver_assert(s->z3, s->goal, translate(s, x)); }

static void relate_applications(smt *s) {
  for (size_t i = 0; i < s->translations.count && s->gates <= MAX_GATES; i++) {
    term *a = s->translations.items[i].x;
    if (a->kind != TERM_SYMBOL || !a->count) continue;
    terms_spend(s->t, (int64_t)i / 4);
    for (size_t j = 0; j < i; j++)
      if (s->translations.items[j].x->symbol == a->symbol)
        require(s, lemma_relating(s->t, s->translations.items[j].x, a));
  }
}

static void read_model(smt *s, model *example) {
  Z3_model found = Z3_solver_get_model(s->z3, s->goal);
  if (!found) return;
  Z3_model_inc_ref(s->z3, found);
  example->count = 0;
  for (size_t i = 0; i < s->translations.count; i++) {
    translation each = s->translations.items[i];
    Z3_ast ast = NULL;
    uint64_t bits = 0;
    if (each.x->kind != TERM_SYMBOL ||
        !Z3_model_eval(s->z3, found, resized(s, each.ast, 64), true, &ast) ||
        !Z3_get_numeral_uint64(s->z3, ast, &bits))
      continue;
    SMEM_PUSH(s->t->arena, *example, (assignment){each.x, (int64_t)bits});
  }
  Z3_model_dec_ref(s->z3, found);
}

// A run has to follow the example, so small inputs are worth a second question.
static void prefer_small_values(smt *s, model *example) {
  for (size_t i = 0; i < example->count; i++) {
    term *x = example->items[i].unknown;
    if (x->hi - x->lo > SMEM_MAX_THREADS && x->lo <= SMALL_INPUT)
      require(s, term_between(s->t, x, 0, SMALL_INPUT));
  }
  if (Z3_solver_check(s->z3, s->goal) == Z3_L_TRUE) read_model(s, example);
}

static smt *started(solver *owner) {
  if (owner->smt) return owner->smt;
  smt *s = owner->smt = SMEM_NEW(owner->t->arena, smt, 1);
  s->t = owner->t;
  Z3_config config = Z3_mk_config();
  s->z3 = config ? Z3_mk_context(config) : NULL;
  if (config) Z3_del_config(config);
  if (!s->z3) terms_give_up(s->t);
  // The default handler exits.
  Z3_set_error_handler(s->z3, NULL);
  return s;
}

static void start_question(smt *s) {
  if (s->goal) Z3_solver_dec_ref(s->z3, s->goal);
  s->goal = Z3_mk_solver_for_logic(s->z3, Z3_mk_string_symbol(s->z3, "QF_FD"));
  if (!s->goal) terms_give_up(s->t);
  Z3_solver_inc_ref(s->z3, s->goal);
  Z3_params limits = Z3_mk_params(s->z3);
  Z3_params_inc_ref(s->z3, limits);
  Z3_params_set_uint(s->z3, limits, Z3_mk_string_symbol(s->z3, "rlimit"), QUESTION_LIMIT);
  // Else Z3 takes over the compiler's handler for Ctrl-C.
  Z3_params_set_bool(s->z3, limits, Z3_mk_string_symbol(s->z3, "ctrl_c"), false);
  Z3_solver_set_params(s->z3, s->goal, limits);
  Z3_params_dec_ref(s->z3, limits);
  s->translations.count = 0;
  s->gates = 0;
}

bool smt_refutes(solver *owner, const question *q, model *example) {
  smt *s = started(owner);
  if (s->failures >= MAX_FAILURES || s->questions++ >= MAX_QUESTIONS) return false;
  start_question(s);
  for (size_t i = 0; i < q->goals.count; i++) require(s, q->goals.items[i]);
  for (size_t i = 0; i < q->context.count; i++) require(s, q->context.items[i]);
  relate_applications(s);
  if (s->gates > MAX_GATES) return false;
  Z3_lbool answer = Z3_solver_check(s->z3, s->goal);
  s->failures += answer != Z3_L_FALSE;
  if (answer == Z3_L_TRUE && example) {
    read_model(s, example);
    prefer_small_values(s, example);
  }
  return answer == Z3_L_FALSE;
}

void solver_close(solver *owner) {
  smt *s = owner->smt;
  if (s && s->goal) Z3_solver_dec_ref(s->z3, s->goal);
  if (s && s->z3) Z3_del_context(s->z3);
  owner->smt = NULL;
}
