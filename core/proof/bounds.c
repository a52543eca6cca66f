// Decides which run-time checks a kernel needs: one wherever an access is not proved to be inside
// its object and its claim, or a precondition is not proved to hold.
#include "proof/bounds.h"

#include "trace/arithmetic.h"

typedef struct {
  smem_arena *arena;
  inquiry *in;
  trace *tr;
  terms *t;
  ledger *ledger;
  check_plan *plan;
  const pipeline *signals; // null unless it can be relied on
} planner;

static term *inside_object(const planner *p, const event *e) {
  const smem_object *object = &p->tr->kernel->objects[e->object];
  term *limit = object->dynamic ? p->tr->dynamic_bytes : term_constant(p->t, object->bytes);
  term *offset = term_plus(p->t, e->offset, -(wide)object->shift);
  smem_arithmetic in = term_arithmetic(p->t);
  term *inside =
      smem_fits(&in, (smem_number){offset}, (smem_number){e->size}, (smem_number){limit}).pointer;
  return e->unwrapped ? term_and(p->t, inside, e->unwrapped) : inside;
}

// The library tests an index just before it uses it.
static smem_id object_named(const planner *p, const event *e) {
  const smem_inst *inst = &p->tr->kernel->insts[e->inst];
  bool tests_index = inst->op == SMEM_OP_CHECK && inst->imm == SMEM_CHECK_BOUNDS;
  if (tests_index && index_of(p->tr, e) + 1 < p->tr->events.count) e++;
  return e->offset ? e->object : SMEM_NONE;
}

static smem_runtime_check *check_for(planner *p, const event *e, size_t *known) {
  runtime_checks *checks = &p->plan->checks;
  if (!*known) {
    SMEM_PUSH(p->arena, *checks,
              (smem_runtime_check){.inst = e->inst,
                                   .operand = e->operand,
                                   .object = e->kind == EVENT_ACCESS ? e->object : SMEM_NONE,
                                   .named = object_named(p, e),
                                   .place = p->tr->kernel->insts[e->inst].place});
    *known = checks->count;
  }
  return &checks->items[*known - 1];
}

static bool stays_in_object(const planner *p, const event *e) {
  return (p->signals && !p->signals->may_overrun[e->inst]) ||
         (!e->descriptor && always_holds(p->in, p->tr, e, inside_object(p, e)));
}

// The address of such an access does not tell what it reaches, so there is no check for it.
static void prove_inside(planner *p, const event *e) {
  if (!p->tr->overruns_trap || stays_in_object(p, e)) {
    discharge(p->ledger, e, OWES_BOUNDS, RULE_ALWAYS_HOLDS);
    return;
  }
  const suspect s = describe_suspect(p->in, SMEM_TAG_BOUNDS, e, NULL);
  leave_open(p->ledger, e, OWES_BOUNDS, &s);
}

static void plan_access(planner *p, const event *e, size_t *known) {
  const smem_runtime_check *old = *known ? &p->plan->checks.items[*known - 1] : NULL;
  bool leaves_object =
      e->kind == EVENT_ACCESS && !(old && old->in_object) && !stays_in_object(p, e);
  bool leaves_claim =
      e->on_claim && !(old && old->on_claim) && !always_holds(p->in, p->tr, e, e->on_claim);
  if (leaves_object) check_for(p, e, known)->in_object = true;
  if (leaves_claim) check_for(p, e, known)->on_claim = true;
  discharge(p->ledger, e, OWES_BOUNDS, *known ? RULE_CHECKED_AT_RUN_TIME : RULE_ALWAYS_HOLDS);
}

// A load that races may get anything, and the pipeline then go another way.
static bool bounds_accesses(const trace *tr, const pipeline *signals) {
  for (smem_id id = 0; is_complete(signals) && id < tr->kernel->inst_count; id++)
    if (signals->is_posted[id] && signals->is_racy[id]) return false;
  return is_complete(signals) && tr->overruns_trap;
}

void plan_checks(smem_arena *arena, inquiry *in, const pipeline *signals, ledger *l,
                 check_plan *plan) {
  planner *p = &(planner){
      arena, in, in->tr, in->t, l, plan, bounds_accesses(in->tr, signals) ? signals : NULL};
  const smem_kernel *kernel = p->tr->kernel;
  // For each operand of each instruction: one more than the number of its check, or 0.
  size_t *planned = SMEM_NEW(p->t->arena, size_t, 2 * (size_t)kernel->inst_count);
  const event *events = p->tr->events.items, *end = events + p->tr->events.count;
  for (const event *e = events; e < end; e++) {
    size_t *known = &planned[2 * e->inst + e->operand];
    if (owes(l, e, OWES_BOUNDS) && is_detached(e)) prove_inside(p, e);
    if (owes(l, e, OWES_BOUNDS)) plan_access(p, e, known);
    p->plan->loses_pointer |=
        e->kind == EVENT_UNMODELLED && smem_op_addresses(kernel->insts[e->inst].op);
    if (!owes(l, e, OWES_CONDITION)) continue;
    bool is_planned = *known && plan->checks.items[*known - 1].of_condition;
    if (!is_planned && (e->is_open || !always_holds(p->in, p->tr, e, e->condition)))
      check_for(p, e, known)->of_condition = true;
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

// How far the offset moves from one thread to the next along the axis, if it is linear in the
// thread's indices and in nothing else; else 0.
static wide step_along(const trace *tr, term *offset, int axis) {
  wide step = 0;
  for (uint32_t i = 0; i < addend_count(offset); i++) {
    const term *x = addend(offset, i);
    if (x != tr->thread[0] && x != tr->thread[1] && x != tr->thread[2]) return 0;
    if (x == tr->thread[axis]) step = coefficient(offset, i);
  }
  return step;
}

unsigned widest_block_in_bounds(const trace *tr, int axis) {
  wide widest = SMEM_MAX_THREADS;
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    if (e->kind != EVENT_ACCESS || !e->offset || !tr->checked[e->region] ||
        !step_along(tr, e->offset, axis) || tr->kernel->objects[e->object].dynamic ||
        !term_is_constant(e->size) || !always_happens(tr, e))
      continue;
    wide step = step_along(tr, e->offset, axis), first = constant_part(e->offset);
    wide room = step > 0 ? (wide)tr->kernel->objects[e->object].bytes - e->size->lo - first : first;
    widest = wide_min(widest, wide_floor(wide_max(room, 0), wide_abs(step)) + 1);
  }
  return (unsigned)widest;
}

// The end of the last thread's access, or the bytes that a check asks for; else null.
static term *bytes_for(const trace *tr, const event *e) {
  terms *t = tr->t;
  if (e->kind == EVENT_CHECK) {
    term *bound = NULL;
    for (uint32_t i = 0; i < conjunct_count(e->condition); i++) {
      const term *part = conjunct(e->condition, i);
      if (part->kind == TERM_AT_LEAST && part->args[0] == tr->dynamic_bytes)
        bound = term_constant(t, part->value);
    }
    return bound;
  }
  if (e->kind != EVENT_ACCESS || !e->offset || !tr->checked[e->region] ||
      !tr->kernel->objects[e->object].dynamic || e->unwrapped)
    return NULL;
  term *end =
      term_plus(t, term_add(t, e->offset, e->size), -(wide)tr->kernel->objects[e->object].shift);
  for (int axis = 0; axis < 3; axis++)
    end = term_replace(t, end, tr->thread[axis], term_plus(t, tr->block[axis], -1));
  return end;
}

byte_count bytes_always_needed(const trace *tr) {
  byte_count most = {0};
  for (const event *e = tr->events.items; e < tr->events.items + tr->events.count; e++) {
    term *bytes = e->frame || e->guard != tr->t->truth ? NULL : bytes_for(tr, e);
    if (!bytes || bytes->lo < 0 || bytes->hi > MAX_DYNAMIC_BYTES) continue;
    byte_count own = {.fixed = (int32_t)bytes->lo};
    if (!term_is_constant(bytes)) {
      if (addend_count(bytes) != 1 || addend(bytes, 0) != tr->block[0]) continue;
      own = (byte_count){(int32_t)constant_part(bytes), (int32_t)coefficient(bytes, 0)};
    }
    if (own.per_thread > most.per_thread ||
        (own.per_thread == most.per_thread && own.fixed > most.fixed))
      most = own;
  }
  return most;
}
