// The start of a trace: variables for the thread, the block and the arguments, and what the
// scenario and its launch say about them.
#include "trace/start.h"

#include "ir/evaluate.h"
#include "launch/enumerations.h"
#include "trace/integers.h"

static term *launch_variable(trace *tr, wide lo, wide hi, smem_op origin, smem_id index) {
  term *x = term_variable(tr->t, lo, hi, 0);
  x->symbol->origin = origin;
  x->symbol->index = index;
  return x;
}

static term *param_variable(trace *tr, smem_id index) {
  const smem_param *p = &tr->kernel->params[index];
  wide lo = p->is_signed && p->bits > 1 ? -wide_power(p->bits - 1) : 0;
  wide hi = lo + wide_power(p->bits) - 1;
  // Any address will do for a pointer that is only followed, and a low one keeps sums from
  // wrapping.
  if (p->is_pointer && tr->slice && !tr->slice->is_inspected[index]) hi = SHARED_WINDOW / 4;
  return launch_variable(tr, lo, hi, SMEM_OP_PARAM, index);
}

// The product of the extents is bounded, and a thread's index lies below its extent.
static void narrow_threads(trace *tr) {
  wide most = tr->kernel->max_threads ? tr->kernel->max_threads : SMEM_MAX_THREADS;
  for (int axis = 0; axis < 3; axis++) {
    term *extent = tr->block[axis];
    wide room = wide_min(most, SMEM_MAX_THREADS) /
                (tr->block[(axis + 1) % 3]->lo * tr->block[(axis + 2) % 3]->lo);
    tr->infeasible |= room < extent->lo;
    term_narrow(tr->t, extent, 1, wide_max(room, extent->lo));
    term_narrow(tr->t, tr->thread[axis], 0, extent->hi - 1);
    term_narrow(tr->t, tr->other[axis], 0, extent->hi - 1);
  }
  terms *t = tr->t;
  term *row = term_add(t, tr->thread[1], term_mul(t, tr->block[1], tr->thread[2]));
  tr->rank = term_add(t, tr->thread[0], term_mul(t, tr->block[0], row));
  tr->warp = term_div_by(t, tr->rank, SMEM_WARP_SIZE);
}

static bool narrow_variable(trace *tr, term *formula) {
  if (!term_is_comparison(formula) || formula->kind == TERM_UNEQUAL) return false;
  term *x = formula->args[0];
  if (x->kind != TERM_SYMBOL || x->count || x->uses & (USES_OBJECT | USES_COUNTER)) return false;
  wide lo = 0, hi = 0;
  term_range_given(tr->t, x, formula, &lo, &hi);
  // What holds for every thread bounds the block.
  for (int axis = 0; axis < 3; axis++)
    if (x == tr->thread[axis]) {
      if (formula->kind != TERM_BELOW) return false;
      x = tr->block[axis];
      lo = x->lo;
      hi++;
    }
  tr->infeasible |= lo > hi;
  if (lo > hi) return false;
  term_narrow(tr->t, x, lo, hi);
  return true;
}

term *narrow_launch(trace *tr, term *formula) {
  term *rest = tr->t->truth;
  for (uint32_t i = 0; i < conjunct_count(formula); i++)
    if (!narrow_variable(tr, conjunct(formula, i)))
      rest = term_and(tr->t, rest, conjunct(formula, i));
  narrow_threads(tr);
  tr->infeasible |= rest == tr->t->falsity;
  return rest;
}

static void add_fact(trace *tr, term *holds) {
  if (holds == tr->t->truth) return;
  fact *f = SMEM_NEW(tr->t->arena, fact, 1);
  *f = (fact){tr->t->truth, holds, tr->facts};
  tr->facts = f;
}

typedef struct {
  thread_state here;
  const scenario *s;
  value *values;
  term **inputs; // for each instruction that the host is free to choose
  term_list facts;
} host;

static term *reading_for(host *h, term *variable, value v, unsigned bits) {
  return variable->lo < 0 ? as_signed(&h->here, v, bits) : as_unsigned(&h->here, v, bits);
}

static void host_fact(host *h, term *holds) {
  SMEM_PUSH(h->here.t->arena, h->facts, narrow_launch(h->here.tr, holds));
}

// From here on the kernel's variable stands for the host's value, so that what else the host
// computes from it is in terms that the kernel knows too.
static void bind_variable(host *h, smem_id id, term *variable) {
  terms *t = h->here.t;
  unsigned bits = h->s->launch->code.insts[id].bits;
  if (h->values[id].x) {
    term *x = reading_for(h, variable, h->values[id], bits);
    host_fact(h, term_between(t, variable, x->lo, x->hi));
    host_fact(h, term_eq(t, variable, x));
    if (x->kind == TERM_SYMBOL && !(x->uses & USES_HOST)) return;
  }
  h->values[id] = value_of(&h->here, variable, bits);
}

static void bind_uses(host *h, smem_id id) {
  trace *tr = h->here.tr;
  const smem_launch *launch = h->s->launch;
  for (int axis = 0; axis < 3; axis++)
    if (launch->block[axis] == id) bind_variable(h, id, tr->block[axis]);
  for (uint32_t i = 0; i < launch->argument_count; i++) {
    const smem_argument *given = &launch->arguments[i];
    for (smem_id p = 0; given->value == id && p < tr->kernel->param_count; p++) {
      const smem_param *param = &tr->kernel->params[p];
      if (param->index == given->index && param->offset == given->offset &&
          param->bits == launch->code.insts[id].bits && !param->is_pointer &&
          (h->s->uses_arguments || !h->values[id].x))
        bind_variable(h, id, tr->params[p]);
    }
  }
  for (int axis = 0; axis < 3 && h->s->uses_grid; axis++)
    if (launch->grid[axis] == id) bind_variable(h, id, tr->grid[axis]);
}

static value host_input(host *h, smem_id id) {
  const smem_inst *inst = &h->s->launch->code.insts[id];
  if (!h->inputs[id]) {
    wide lo = inst->bits > 1 ? -wide_power(inst->bits - 1) : 0;
    h->inputs[id] = term_variable(h->here.t, lo, lo + wide_power(inst->bits) - 1, USES_HOST);
    h->inputs[id]->symbol->origin = inst->op;
    h->inputs[id]->symbol->index = id;
  }
  return value_of(&h->here, h->inputs[id], inst->bits);
}

static bool is_argument(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->origin == SMEM_OP_PARAM;
}

// The range is said apart, since it lets the host's tests narrow the value.
static void assume_enumerator(host *h, smem_id id, smem_expression all) {
  terms *t = h->here.t;
  const unsigned bits = all.insts->bits;
  term *x = as_signed(&h->here, h->values[id], bits), *is_one = t->falsity;
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (uint32_t i = 0; i < all.count; i++) {
    const int64_t named = smem_signed_value(all.insts[i].imm, bits);
    is_one = term_or(t, is_one, term_eq(t, x, term_constant(t, named)));
    if (named < least) least = named;
    if (named > most) most = named;
  }
  host_fact(h, term_between(t, x, least, most));
  host_fact(h, is_one);
}

static void assume_enumerators(host *h) {
  const smem_expression *code = &h->s->launch->code;
  uint64_t left = h->s->enumerated;
  for (smem_id id = 0; id < code->count && left; id++) {
    const smem_expression all = smem_enumerators_of(code, id);
    if (all.count && left & 1) assume_enumerator(h, id, all);
    left >>= all.count > 0;
  }
}

static void evaluate_launch(host *h) {
  const smem_launch *launch = h->s->launch;
  h->facts.count = 0;
  for (smem_id id = 0; id < launch->code.count; id++) {
    smem_op op = launch->code.insts[id].op;
    bool is_free = op == SMEM_OP_INPUT || op == SMEM_OP_UNKNOWN;
    h->values[id] = is_free ? (value){0} : compute(&h->here, launch->code.insts, h->values, id);
    bind_uses(h, id);
    if (!h->values[id].x) h->values[id] = host_input(h, id);
  }
  assume_enumerators(h);
  term *condition = h->values[launch->condition].x;
  for (uint32_t i = 0; i < conjunct_count(condition); i++)
    if (h->s->uses_arguments || !term_find(h->here.t, conjunct(condition, i), is_argument, NULL))
      host_fact(h, conjunct(condition, i));
  term *bytes = as_unsigned(&h->here, h->values[launch->dynamic_bytes], 64);
  if (h->s->uses_bytes) host_fact(h, term_le(h->here.t, bytes, h->here.tr->dynamic_bytes));
}

// An entry check computes in 64 bits, with plain arithmetic.
static bool is_beyond_checking(term *x, void *unused) {
  (void)unused;
  bool is_division = x->kind == TERM_DIV || x->kind == TERM_MOD;
  return x->uses & USES_HOST || wide_abs(x->lo) >= wide_power(62) ||
         wide_abs(x->hi) >= wide_power(62) || x->kind == TERM_POWER || x->kind == TERM_BIT_COUNT ||
         (is_division && !has_constant_divisor(x, x->kind));
}

static void use_launch(trace *tr, const scenario *s) {
  host h = {.here = {.tr = tr, .t = tr->t, .guard = tr->t->truth},
            .s = s,
            .values = SMEM_NEW(tr->t->arena, value, s->launch->code.count),
            .inputs = SMEM_NEW(tr->t->arena, term *, s->launch->code.count)};
  // The second round computes with the ranges that the first has narrowed.
  evaluate_launch(&h);
  evaluate_launch(&h);
  for (size_t i = 0; i < h.facts.count; i++)
    for (uint32_t j = 0; j < conjunct_count(h.facts.items[i]); j++) {
      term *part = conjunct(h.facts.items[i], j);
      if (!s->enforceable || !term_find(tr->t, part, is_beyond_checking, NULL)) add_fact(tr, part);
    }
}

static term *is_power_of_two(terms *t, term *x) {
  term *is_power = t->falsity;
  for (wide power = 1; power <= x->hi; power *= 2)
    is_power = term_or(t, is_power, term_eq(t, x, term_constant(t, power)));
  return is_power;
}

static term *requirement_formula(const trace *tr, const smem_requirement *r) {
  terms *t = tr->t;
  if (!r->relation) return t->truth;
  term *x = tr->params[r->param], *bound = term_constant(t, r->factor);
  if (r->unit == SMEM_UNIT_WIDTH) bound = term_mul(t, bound, tr->block[0]);
  if (r->unit == SMEM_UNIT_PARAM) bound = tr->params[r->other];
  switch (r->relation) {
  case SMEM_AT_LEAST: return term_le(t, bound, x);
  case SMEM_AT_MOST: return term_le(t, x, bound);
  case SMEM_EXACTLY: return term_eq(t, x, bound);
  case SMEM_MULTIPLE_OF: return term_at_most(t, term_mod(t, x, bound), 0);
  default:
    return term_and(t, term_at_least(t, x, 1),
                    term_at_most(t, term_bit_and(t, x, term_plus(t, x, -1)), 0));
  }
}

static term *condition_formula(const trace *tr, const smem_condition *c) {
  terms *t = tr->t;
  term *const *block = tr->block, *all = requirement_formula(tr, &c->argument);
  for (int axis = 0; axis < 3; axis++)
    all = term_and(t, all, term_between(t, block[axis], c->lo[axis], c->hi[axis]));
  if (c->whole_warps)
    all = term_and(t, all, term_at_most(t, term_mod_by(t, block[0], SMEM_WARP_SIZE), 0));
  if (c->power_of_two) all = term_and(t, all, is_power_of_two(t, block[0]));
  if (c->square) all = term_and(t, all, term_eq(t, block[0], block[1]));
  if (!c->most_threads) return all;
  term *threads = term_mul(t, block[0], term_mul(t, block[1], block[2]));
  return term_and(t, all, term_at_most(t, threads, c->most_threads));
}

term *any_condition_holds(const trace *tr, const conditions *all) {
  term *any = tr->t->falsity;
  for (size_t i = 0; i < all->count; i++)
    any = term_or(tr->t, any, condition_formula(tr, &all->items[i]));
  return any;
}

static void assume(trace *tr, term *condition) {
  term *rest = narrow_launch(tr, condition);
  for (uint32_t i = 0; i < conjunct_count(rest); i++) add_fact(tr, conjunct(rest, i));
}

lessons *new_lessons(smem_arena *arena, const smem_kernel *kernel) {
  lessons *none = SMEM_NEW(arena, lessons, 1);
  *none = (lessons){.insts = SMEM_NEW(arena, scope, kernel->inst_count + 2),
                    .loops = SMEM_NEW(arena, scope, kernel->loop_count),
                    .racy = SMEM_NEW(arena, bool, kernel->inst_count),
                    .raced = SMEM_NEW(arena, bool, kernel->inst_count),
                    .read_unwritten = SMEM_NEW(arena, bool, kernel->object_count)};
  return none;
}

void trace_start(trace *tr, const scenario *s) {
  static const wide MAX_GRID[] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  tr->facts = NULL;
  tr->events.count = 0;
  tr->has_lost_write = false;
  tr->first_stray = NULL;
  if (tr->derived) *tr->derived = (derivations){0};
  for (smem_id axis = 0; axis < 3; axis++)
    tr->block[axis] =
        launch_variable(tr, s->given.lo[axis], s->given.hi[axis], SMEM_OP_BLOCK_DIM, axis);
  for (smem_id axis = 0; axis < 3; axis++) {
    tr->thread[axis] = term_variable(tr->t, 0, SMEM_MAX_THREADS - 1, USES_THREAD);
    tr->other[axis] = term_variable(tr->t, 0, SMEM_MAX_THREADS - 1, USES_OTHER_THREAD);
    term_set_axis(tr->t, tr->block[axis], axis);
    term_set_axis(tr->t, tr->thread[axis], axis);
    term_set_axis(tr->t, tr->other[axis], axis);
    tr->grid[axis] = launch_variable(tr, 1, MAX_GRID[axis], SMEM_OP_GRID_DIM, axis);
    tr->block_index[axis] = launch_variable(tr, 0, MAX_GRID[axis] - 1, SMEM_OP_BLOCK_IDX, axis);
  }
  tr->cluster_rank = term_constant(tr->t, 0);
  for (int axis = 2; axis >= 0 && smem_cluster_size(tr->kernel) > 1; axis--) {
    const wide extent = tr->kernel->cluster[axis];
    tr->cluster_rank = term_add(tr->t, term_times(tr->t, tr->cluster_rank, extent),
                                term_mod_by(tr->t, tr->block_index[axis], extent));
  }
  tr->dynamic_bytes = launch_variable(tr, 0, MAX_DYNAMIC_BYTES, SMEM_OP_DYNAMIC_BYTES, 0);
  tr->params = SMEM_NEW(tr->t->arena, term *, tr->kernel->param_count);
  for (smem_id i = 0; i < tr->kernel->param_count; i++) tr->params[i] = param_variable(tr, i);
  narrow_threads(tr);
  if (s->launch) use_launch(tr, s);
  assume(tr, condition_formula(tr, &s->given));
  term *bytes = term_times(tr->t, tr->block[0], s->least_bytes.per_thread);
  assume(tr, term_le(tr->t, term_plus(tr->t, bytes, s->least_bytes.fixed), tr->dynamic_bytes));
  if (s->any_of.count) assume(tr, any_condition_holds(tr, &s->any_of));
  tr->launch_facts = tr->facts;
  for (int axis = 0; axis < 3; axis++) {
    add_fact(tr, term_lt(tr->t, tr->thread[axis], tr->block[axis]));
    if (s->uses_grid) add_fact(tr, term_lt(tr->t, tr->block_index[axis], tr->grid[axis]));
    if (tr->grid[axis]->hi < MAX_GRID[axis])
      term_narrow(tr->t, tr->block_index[axis], 0, tr->grid[axis]->hi - 1);
  }
}
