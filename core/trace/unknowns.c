// Values that are not computed. Each is an unknown function of what it can depend on: the loops'
// iterations, and the thread, its warp, or neither. Leaving out the thread is a claim that the
// value is uniform, so each such place says why.
#include "trace/unknowns.h"

#include "trace/integers.h"
#include "trace/question.h"

symbol *symbol_for(thread_state *here, smem_id id, const char *guess) {
  const smem_kernel *kernel = here->tr->kernel;
  bool is_hidden = id >= kernel->inst_count;
  unsigned bits = bits_of(here, id), uses = guess ? USES_GUESS : 0;
  if (!is_hidden && here->tr->slice->addresses->of[id].shared) uses |= USES_WILD;
  wide lo = bits < 32 || is_hidden ? 0 : -wide_power(bits - 1);
  symbol *s = symbol_new(here->t, lo, lo + wide_power(bits - is_hidden) - 1, uses);
  s->guess = guess;
  if (is_hidden) return s;
  s->origin = kernel->insts[id].op;
  s->index = id;
  s->place = kernel->insts[id].place;
  return s;
}

term *apply_in_scope(thread_state *here, symbol *function, scope within, term *extra) {
  term *args[MAX_FRAME_DEPTH + 5];
  uint32_t count = 0;
  for (const frame *f = here->frame; f; f = f->parent) args[count++] = f->counter;
  if (extra) args[count++] = extra;
  if ((function->guess || function->origin == SMEM_OP_BARRIER) &&
      !term_is_constant(here->tr->cluster_rank))
    args[count++] = here->tr->cluster_rank;
  if (within == SCOPE_WARP) args[count++] = here->tr->warp;
  for (int axis = 0; axis < 3 && within == SCOPE_THREAD; axis++)
    args[count++] = here->tr->thread[axis];
  function->per_thread = within == SCOPE_THREAD;
  return term_apply(here->t, function, args, count);
}

value unknown_value(thread_state *here, smem_id id, scope within, const char *guess) {
  return value_of(here, apply_in_scope(here, symbol_for(here, id, guess), within, NULL),
                  bits_of(here, id));
}

// A compiler may fuse a product into a sum in one place and not in another, or approximate a
// function in two ways. Only these have one right answer.
static bool is_exact(smem_float_op op) {
  switch (op) {
  case SMEM_FLOAT_FLOOR:
  case SMEM_FLOAT_CEIL:
  case SMEM_FLOAT_LESS:
  case SMEM_FLOAT_LESS_EQUAL:
  case SMEM_FLOAT_EQUAL:
  case SMEM_FLOAT_FROM_SIGNED:
  case SMEM_FLOAT_FROM_UNSIGNED:
  case SMEM_FLOAT_TO_SIGNED:
  case SMEM_FLOAT_TO_UNSIGNED: return true;
  default: return false;
  }
}

static bool same_function(const smem_kernel *kernel, smem_id first, smem_id second) {
  const smem_inst *a = &kernel->insts[first], *b = &kernel->insts[second];
  if (a->op != b->op || a->imm != b->imm || a->bits != b->bits ||
      a->operand_count != b->operand_count)
    return false;
  for (uint32_t i = 0; i < a->operand_count; i++)
    if (kernel->insts[a->operands[i]].bits != kernel->insts[b->operands[i]].bits) return false;
  // An unknown's name is for people, and need not tell two functions apart.
  return first == second || a->op == SMEM_OP_BOX ||
         (a->op == SMEM_OP_UNKNOWN && a->imm > SMEM_FUNCTION_ELECTED) ||
         (a->op == SMEM_OP_FLOAT && is_exact((smem_float_op)a->imm));
}

value pure_value(thread_state *here, function_table *known, smem_id id, term **args,
                 uint32_t count) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  symbol *function = NULL;
  for (size_t i = 0; i < known->count && !function; i++)
    if (same_function(here->tr->kernel, known->items[i].inst, id))
      function = known->items[i].function;
  terms_spend(here->t, (int64_t)known->count / 4);
  if (!function) {
    function =
        symbol_for(here, id, inst->op == SMEM_OP_FLOAT ? "floating-point arithmetic" : inst->name);
    SMEM_PUSH(here->t->arena, *known, (pure_function){id, function});
  }
  if (here->tr->slice->addresses->of[id].shared) function->uses |= USES_WILD;
  return value_of(here, term_apply(here->t, function, args, count), inst->bits);
}

// From the PTX ISA.
term *source_lane(thread_state *here, const smem_inst *inst) {
  terms *t = here->t;
  term *control = here->values[inst->operands[3]].x;
  if (!term_is_constant(control) || (control->lo & 31) != 31) return NULL;
  wide segment = control->lo >> 8 & 31;
  term *lane = term_mod_by(t, here->tr->rank, SMEM_WARP_SIZE);
  return term_add(
      t, term_bit_and(t, lane, term_constant(t, segment)),
      term_bit_and(t, here->values[inst->operands[2]].x, term_constant(t, 31 & ~segment)));
}

// In a stepwise trace these stand for what the thread itself has.
static bool is_bound_in_steps(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->per_thread &&
         (x->symbol->origin == SMEM_OP_PHI || smem_op_addresses(x->symbol->origin));
}

// What another thread of a one-dimensional block computes is this thread's term with its index.
// The source has to exist and be here too: lane 0 does exist, and any lane of whole warps.
static term *value_in_lane(thread_state *here, term *x, term *lane) {
  const trace *tr = here->tr;
  terms *t = here->t;
  bool exists = lane->hi == 0 || (term_is_constant(tr->block[0]) && tr->block[0]->lo % 32 == 0);
  if (tr->rank != tr->thread[0] || !exists ||
      (tr->is_stepwise && term_find(t, x, is_bound_in_steps, NULL)))
    return NULL;
  term *source = term_add(t, term_times(t, tr->warp, 32), lane);
  if (!is_uniform(here->guard) &&
      !(tr->slice->has_split_barriers &&
        holds_here(here, t->truth, term_replace(t, here->guard, tr->thread[0], source))))
    return NULL;
  return term_replace(t, x, tr->thread[0], source);
}

// The lanes that one mask names get one result from a vote, and from a shuffle of one source lane.
// That needs them to meet at this very instruction, which is checked once the trace is complete.
value collective_value(thread_state *here, smem_id id) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  const char *guess = inst->op == SMEM_OP_VOTE ? "the result of a vote" : "a shuffled value";
  if (!may_agree_across_lanes(inst) || here->tr->lessons->collectives_diverge)
    return unknown_value(here, id, SCOPE_THREAD, guess);
  term *key = as_unsigned(here, here->values[inst->operands[0]], 32);
  if (inst->op == SMEM_OP_SHUFFLE) {
    term *lane = source_lane(here, inst);
    if (!lane) return unknown_value(here, id, SCOPE_THREAD, guess);
    value source = here->values[inst->operands[1]];
    term *moved = key->lo == UINT32_MAX ? value_in_lane(here, source.x, lane) : NULL;
    if (moved) return (value){moved, source.exact};
    key = term_add(here->t, term_times(here->t, key, 32), lane);
  }
  return value_of(here, apply_in_scope(here, symbol_for(here, id, guess), SCOPE_WARP, key),
                  inst->bits);
}

static bool agrees(thread_state *here, term *x, term *among) {
  viewpoint view = other_thread(here->tr);
  event now = {.guard = here->guard, .facts = here->facts};
  inquiry in = {0};
  inquiry_start(&in, here->tr);
  inquiry_goal(&in, term_ne(here->t, x, seen_from(here->tr, &view, x)));
  inquiry_goal(&in, among);
  inquiry_happens(&in, &now, NULL);
  inquiry_happens(&in, &now, &view);
  return inquiry_refuted(&in, EFFORT_QUICK, NULL);
}

scope scope_of(thread_state *here, term *x, scope widest) {
  if (is_uniform(x) || widest == SCOPE_THREAD) return widest;
  bool worth_asking = here->tr->slice->has_warp_operations && !here->probing;
  return worth_asking && agrees(here, x, same_warp(here->tr)) ? SCOPE_WARP : SCOPE_THREAD;
}
