// Writes what a scenario assumes as code that the kernel can run on entry: the ranges of its
// variables, and its facts. Those compute in 64 bits without overflow wherever the ranges hold.
#include "check/entry.h"

typedef struct {
  smem_arena *arena;
  const trace *tr;
  SMEM_LIST(smem_inst) code;
  smem_id all; // the conjunction so far
} writer;

static smem_id emit(writer *w, smem_op op, unsigned bits, uint64_t imm, const smem_id *operands,
                    uint32_t count) {
  smem_id *copy = SMEM_NEW(w->arena, smem_id, count);
  for (uint32_t i = 0; i < count; i++) copy[i] = operands[i];
  SMEM_PUSH(w->arena, w->code,
            (smem_inst){.op = op,
                        .bits = (uint8_t)bits,
                        .imm = imm,
                        .operands = copy,
                        .operand_count = count,
                        .when = SMEM_NONE});
  return (smem_id)w->code.count - 1;
}

static smem_id number(writer *w, wide value) {
  return emit(w, SMEM_OP_CONST, 64, (uint64_t)value, NULL, 0);
}

static smem_id binary(writer *w, smem_op op, smem_id a, smem_id b) {
  return emit(w, op, smem_op_is(op, SMEM_KIND_COMPARISON) ? 1 : w->code.items[a].bits, 0,
              (smem_id[]){a, b}, 2);
}

static smem_id with_number(writer *w, smem_op op, smem_id a, wide b) {
  return binary(w, op, a, number(w, b));
}

static smem_id variable(writer *w, const symbol *s) {
  const smem_param *param = s->origin == SMEM_OP_PARAM ? &w->tr->kernel->params[s->index] : NULL;
  unsigned bits = param ? param->bits : 32;
  smem_id id = emit(w, s->origin, bits, s->index, NULL, 0);
  bool is_signed = param && param->is_signed && bits > 1;
  return bits == 64 ? id : emit(w, is_signed ? SMEM_OP_SEXT : SMEM_OP_ZEXT, 64, 0, &id, 1);
}

static smem_id write_term(writer *w, const term *x);

static smem_id write_division(writer *w, const term *x) {
  wide divisor = x->args[1]->lo;
  smem_id a = write_term(w, x->args[0]), rest = with_number(w, SMEM_OP_SREM, a, divisor);
  if (x->args[0]->lo < 0)
    rest = with_number(w, SMEM_OP_SREM, with_number(w, SMEM_OP_ADD, rest, divisor), divisor);
  if (x->kind == TERM_MOD) return rest;
  return with_number(w, SMEM_OP_SDIV, binary(w, SMEM_OP_SUB, a, rest), divisor);
}

static smem_id write_term(writer *w, const term *x) {
  static const smem_op OPS[] = {[TERM_PRODUCT] = SMEM_OP_MUL, [TERM_BIT_AND] = SMEM_OP_AND,
                                [TERM_BIT_XOR] = SMEM_OP_XOR, [TERM_ALL] = SMEM_OP_AND,
                                [TERM_ANY] = SMEM_OP_OR,      [TERM_BELOW] = SMEM_OP_SLT,
                                [TERM_EQUAL] = SMEM_OP_EQ,    [TERM_UNEQUAL] = SMEM_OP_NE};
  terms_spend(w->tr->t, 64);
  if (term_is_constant(x))
    return emit(w, SMEM_OP_CONST, term_is_formula(x) ? 1 : 64, (uint64_t)x->lo, NULL, 0);
  if (x->kind == TERM_SYMBOL) return variable(w, x->symbol);
  if (x->kind == TERM_DIV || x->kind == TERM_MOD) return write_division(w, x);
  smem_id result = x->kind == TERM_SUM ? number(w, x->value) : write_term(w, x->args[0]);
  if (x->kind == TERM_AT_LEAST) return binary(w, SMEM_OP_SLE, number(w, x->value), result);
  if (term_is_comparison(x)) return with_number(w, OPS[x->kind], result, x->value);
  if (x->kind == TERM_CHOICE) {
    smem_id chosen = write_term(w, x->args[1]), otherwise = write_term(w, x->args[2]);
    return emit(w, SMEM_OP_SELECT, 64, 0, (smem_id[]){result, chosen, otherwise}, 3);
  }
  for (uint32_t i = x->kind != TERM_SUM; i < x->count; i++) {
    smem_id part = write_term(w, x->args[i]);
    if (x->kind == TERM_SUM) part = with_number(w, SMEM_OP_MUL, part, x->coefficients[i]);
    result = binary(w, x->kind == TERM_SUM ? SMEM_OP_ADD : OPS[x->kind], result, part);
  }
  return result;
}

static void require(writer *w, smem_id condition) {
  w->all = w->all == SMEM_NONE ? condition : binary(w, SMEM_OP_AND, w->all, condition);
}

// `lo` and `hi` are what holds without any check.
static void require_range(writer *w, const term *x, wide lo, wide hi) {
  if (x->lo <= lo && x->hi >= hi) return;
  smem_id above = with_number(w, SMEM_OP_SUB, variable(w, x->symbol), x->lo);
  require(w, with_number(w, SMEM_OP_ULE, above, x->hi - x->lo));
}

static void require_shape(writer *w) {
  const smem_kernel *kernel = w->tr->kernel;
  wide most = kernel->max_threads ? kernel->max_threads : SMEM_MAX_THREADS;
  for (int axis = 0; axis < 3 && !kernel->declared_block[0]; axis++) {
    // The hardware bounds the product, given the other extents' least values.
    wide room = most / (w->tr->block[(axis + 1) % 3]->lo * w->tr->block[(axis + 2) % 3]->lo);
    require_range(w, w->tr->block[axis], 1, axis == 2 ? wide_min(room, SMEM_MAX_BLOCK_Z) : room);
  }
}

smem_expression entry_condition(smem_arena *arena, const trace *tr) {
  writer w = {.arena = arena, .tr = tr, .all = SMEM_NONE};
  require_shape(&w);
  for (int axis = 0; axis < 3; axis++)
    require_range(&w, tr->grid[axis], 1, axis ? UINT16_MAX : INT32_MAX);
  require_range(&w, tr->dynamic_bytes, 0, MAX_DYNAMIC_BYTES);
  for (smem_id i = 0; i < tr->kernel->param_count; i++) {
    const smem_param *param = &tr->kernel->params[i];
    wide lo = param->is_signed && param->bits > 1 ? -wide_power(param->bits - 1) : 0;
    if (!param->is_pointer) require_range(&w, tr->params[i], lo, lo + wide_power(param->bits) - 1);
  }
  for (const fact *f = tr->launch_facts; f; f = f->previous) require(&w, write_term(&w, f->holds));
  return (smem_expression){(uint32_t)w.code.count, w.code.items};
}

smem_expression either_expression(smem_arena *arena, smem_expression a, smem_expression b) {
  if (!a.count || !b.count) return (smem_expression){0};
  writer w = {.arena = arena};
  for (uint32_t i = 0; i < a.count + b.count; i++) {
    const smem_inst *inst = i < a.count ? &a.insts[i] : &b.insts[i - a.count];
    smem_id operands[3] = {0};
    for (uint32_t j = 0; j < inst->operand_count; j++)
      operands[j] = inst->operands[j] + (i < a.count ? 0 : a.count);
    emit(&w, inst->op, inst->bits, inst->imm, operands, inst->operand_count);
  }
  binary(&w, SMEM_OP_OR, a.count - 1, a.count + b.count - 1);
  return (smem_expression){(uint32_t)w.code.count, w.code.items};
}
