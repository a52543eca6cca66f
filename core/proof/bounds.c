// Decides which run-time checks a kernel needs: one wherever an access is not proved to be inside
// its object and its claim, or a precondition is not proved to hold.
#include "proof/bounds.h"

typedef struct {
  smem_arena *arena;
  inquiry *in;
  trace *tr;
  terms *t;
  ledger *ledger;
  check_plan *plan;
} planner;

static term *inside_object(const planner *p, const event *e) {
  const smem_object *object = &p->tr->kernel->objects[e->object];
  term *limit = object->dynamic ? p->tr->dynamic_bytes : term_constant(p->t, object->bytes);
  term *offset = term_plus(p->t, e->offset, -(wide)object->shift);
  term *inside = term_and(p->t, term_at_least(p->t, offset, 0),
                          term_le(p->t, term_add(p->t, offset, e->size), limit));
  return e->unwrapped ? term_and(p->t, inside, e->unwrapped) : inside;
}

static const char *subject_of(const planner *p, const event *e) {
  static const char *const LIBRARY[] = {
      [SMEM_CHECK_BOUNDS] = "an index into a chunk, slice or array",
      [SMEM_CHECK_MAP] = "the parameters of a chunk map",
      [SMEM_CHECK_SHAPE] = "the block shape that a chunk map needs",
      [SMEM_CHECK_ARENA] = "the room left in the arena",
      [SMEM_CHECK_RETYPE] = "the address and size of a slice that is viewed as another type"};
  const smem_inst *inst = &p->tr->kernel->insts[e->inst];
  if (e->kind == EVENT_ACCESS)
    return smem_format(p->arena, "the index into '%s'", p->tr->kernel->objects[e->object].name);
  const event *next = e + 1;
  if (inst->op == SMEM_OP_CHECK && inst->imm == SMEM_CHECK_BOUNDS &&
      next < p->tr->events.items + p->tr->events.count && next->offset)
    return smem_format(p->arena, "an index into a chunk, slice or array of '%s'",
                       p->tr->kernel->objects[next->object].name);
  if (inst->op == SMEM_OP_CLAIM) return "the count and stride of a claim";
  if (inst->op == SMEM_OP_CHECK && inst->imm <= SMEM_CHECK_RETYPE) return LIBRARY[inst->imm];
  return inst->imm ? "a precondition" : "an assumption";
}

static smem_runtime_check *check_for(planner *p, const event *e, size_t *known) {
  runtime_checks *checks = &p->plan->checks;
  if (!*known) {
    SMEM_PUSH(p->arena, *checks,
              (smem_runtime_check){.inst = e->inst,
                                   .operand = e->operand,
                                   .object = e->kind == EVENT_ACCESS ? e->object : SMEM_NONE,
                                   .claim = SMEM_NONE,
                                   .place = p->tr->kernel->insts[e->inst].place,
                                   .text = subject_of(p, e)});
    *known = checks->count;
  }
  return &checks->items[*known - 1];
}

static void plan_access(planner *p, const event *e, size_t *known) {
  const smem_runtime_check *old = *known ? &p->plan->checks.items[*known - 1] : NULL;
  bool leaves_object =
      !(old && old->in_object) && !always_holds(p->in, p->tr, e, inside_object(p, e));
  bool leaves_claim = e->on_claim && !(old && old->claim != SMEM_NONE) &&
                      !always_holds(p->in, p->tr, e, e->on_claim);
  smem_id address = p->tr->kernel->insts[e->inst].operands[e->operand];
  if (leaves_object) check_for(p, e, known)->in_object = true;
  if (leaves_claim) check_for(p, e, known)->claim = p->tr->slice->addresses->of[address].claim;
  discharge(p->ledger, e, OWES_BOUNDS, *known ? RULE_CHECKED_AT_RUN_TIME : RULE_ALWAYS_HOLDS);
}

void plan_checks(smem_arena *arena, inquiry *in, ledger *l, check_plan *plan) {
  planner *p = &(planner){arena, in, in->tr, in->t, l, plan};
  const smem_kernel *kernel = p->tr->kernel;
  // For each operand of each instruction: one more than the number of its check, or 0.
  size_t *planned = SMEM_NEW(p->t->arena, size_t, 2 * (size_t)kernel->inst_count);
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  for (const event *e = events; e < end; e++) {
    size_t *known = &planned[2 * e->inst + e->operand];
    if (owes(l, e, OWES_BOUNDS)) plan_access(p, e, known);
    p->plan->loses_pointer |=
        e->kind == EVENT_UNMODELLED && smem_op_addresses(kernel->insts[e->inst].op);
    if (!owes(l, e, OWES_CONDITION)) continue;
    if (!*known && (e->is_open || !always_holds(p->in, p->tr, e, e->condition)))
      check_for(p, e, known);
    discharge(l, e, OWES_CONDITION, *known ? RULE_CHECKED_AT_RUN_TIME : RULE_ALWAYS_HOLDS);
  }
  for (const event *e = events; e < end; e++) {
    size_t known = planned[2 * e->inst + e->operand];
    smem_runtime_check *check = known ? &p->plan->checks.items[known - 1] : NULL;
    if (check && check->object != SMEM_NONE &&
        (!e->offset || e->region != region_of(kernel, check->object)))
      check->object = SMEM_NONE;
  }
}

// In every thread of every launch, at least in the first iteration of each loop.
static bool always_happens(const trace *tr, const event *e) {
  viewpoint first = {0};
  for (const frame *f = e->frame; f; f = f->parent)
    view_iteration(&first, f, term_constant(tr->t, 0));
  return seen_from(tr, &first, e->guard) == tr->t->truth;
}

unsigned widest_block_in_bounds(const trace *tr) {
  wide widest = SMEM_MAX_THREADS;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || !e->offset || !tr->checked[e->region] ||
        addend_count(e->offset) != 1 || addend(e->offset, 0) != tr->thread[0] ||
        tr->kernel->objects[e->object].dynamic || !term_is_constant(e->size) ||
        !always_happens(tr, e))
      continue;
    wide step = coefficient(e->offset, 0), first = constant_part(e->offset);
    wide room = step > 0 ? (wide)tr->kernel->objects[e->object].bytes - e->size->lo - first : first;
    widest = wide_min(widest, wide_floor(wide_max(room, 0), wide_abs(step)) + 1);
  }
  return (unsigned)widest;
}
