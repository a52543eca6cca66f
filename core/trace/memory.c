// Accesses. An address is a sum with one object's base in it, or a choice between such sums; each
// case becomes an event. A load is an unknown function of its address and of the memory's version.
#include "trace/machine.h"
#include "trace/question.h"

enum { MAX_CASES = 32 };

typedef struct {
  term *guard;
  smem_id region;
  term *offset; // null elsewhere, and where the address is lost
  bool lost;
} target;

typedef struct {
  target items[MAX_CASES];
  unsigned count;
  bool in_shared_space;
} targets;

smem_id region_of(const smem_kernel *kernel, smem_id object) {
  for (smem_id first = 0; first < object && kernel->objects[object].dynamic; first++)
    if (kernel->objects[first].dynamic) return first;
  return object;
}

static void add_target(targets *all, target one) {
  if (all->count == MAX_CASES)
    all->items[0].lost = true;
  else
    all->items[all->count++] = one;
}

// The width of the integer that an address went through, if `factor` * x is such a wrap; else 0.
static unsigned wrap_width(const term *x, wide factor) {
  if (!term_is_wrap(x) || !(x->uses & USES_OBJECT) || !wide_is_power(x->args[1]->lo) ||
      !wide_is_power(factor))
    return 0;
  unsigned width = wide_length(x->args[1]->lo) + wide_length(factor) - 2;
  return width >= 32 && width <= 64 ? width : 0;
}

// An address that went through `bits` bits is inside its object exactly if the rest of the sum is,
// read as a signed number of that width.
static void resolve(machine *m, term *address, unsigned bits, term *guard, targets *all);

static void resolve_from_base(machine *m, term *address, uint32_t at, unsigned bits, term *guard,
                              targets *all) {
  term *base = addend(address, at);
  smem_id region = base->symbol->index;
  wide alignment = wide_max(m->tr->kernel->objects[region].alignment, 1);
  term *rest = term_sub(m->t, address, term_times(m->t, base, coefficient(address, at)));
  if (!all->in_shared_space) rest = term_plus(m->t, rest, -SHARED_WINDOW);
  bool lost = coefficient(address, at) != alignment;
  for (uint32_t i = 0; i < addend_count(rest); i++)
    lost |= addend(rest, i)->symbol && addend(rest, i)->symbol->origin == SMEM_OP_OBJECT;
  term *offset = bits ? as_signed(m, (value){rest, 0}, bits) : rest;
  lost |= offset->lo > SHARED_WINDOW / 2 || offset->hi < -SHARED_WINDOW / 2;
  add_target(all, (target){guard, region, offset, lost});
}

static void resolve(machine *m, term *address, unsigned bits, term *guard, targets *all) {
  terms *t = m->t;
  if (guard == t->falsity || (all->count && all->items[0].lost)) return;
  for (uint32_t i = 0; i < addend_count(address); i++)
    if (addend(address, i)->symbol && addend(address, i)->symbol->origin == SMEM_OP_OBJECT) {
      resolve_from_base(m, address, i, bits, guard, all);
      return;
    }
  for (uint32_t i = 0; i < addend_count(address); i++) {
    term *part = addend(address, i);
    bool splits = part->kind == TERM_CHOICE &&
                  (part->uses & (USES_OBJECT | USES_WILD) || part->hi >= SHARED_WINDOW / 2);
    wide factor = coefficient(address, i);
    unsigned width = wrap_width(part, factor);
    if (!width && !(splits && factor == 1)) continue;
    term *rest = term_sub(t, address, term_times(t, part, factor));
    if (splits) {
      resolve(m, term_add(t, rest, part->args[1]), bits, term_and(t, guard, part->args[0]), all);
      resolve(m, term_add(t, rest, part->args[2]), bits,
              term_and(t, guard, term_not(t, part->args[0])), all);
      return;
    }
    resolve(m, term_add(t, rest, term_times(t, part->args[0], factor)),
            bits && bits < width ? bits : width, guard, all);
    return;
  }
  bool lost = address->uses & (USES_OBJECT | USES_WILD) || all->in_shared_space ||
              constant_part(address) >= SHARED_WINDOW / 2;
  add_target(all, (target){guard, REGION_ELSEWHERE, NULL, lost});
}

static void find_targets(machine *m, smem_id id, unsigned operand, targets *all) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  all->count = 0;
  all->in_shared_space =
      inst->op == SMEM_OP_ASYNC_COPY || (operand == 0 && (inst->flags & SMEM_SHARED_SPACE));
  value address = m->values[inst->operands[operand]];
  if (smem_may_touch_shared(m->tr->flow->addresses, inst, operand))
    resolve(m, address.x, address.exact ? 0 : 64, m->guard, all);
  else
    add_target(all, (target){.guard = m->guard, .region = REGION_ELSEWHERE});
}

term *is_shared(machine *m, smem_id id, term *address) {
  targets all = {0};
  term *shared = m->t->falsity;
  if (!m->tr->flow->addresses->of[m->tr->kernel->insts[id].operands[0]].shared) return shared;
  resolve(m, address, 64, m->t->truth, &all);
  for (unsigned i = 0; i < all.count; i++) {
    if (all.items[i].lost) return unknown_value(m, id, SCOPE_THREAD, "an address").x;
    if (all.items[i].offset) shared = term_or(m->t, shared, all.items[i].guard);
  }
  return shared;
}

static memory_version *version_of(machine *m, smem_id region) {
  return &m->versions[region == REGION_ELSEWHERE ? m->tr->kernel->object_count : region];
}

void forget_writes(machine *m, smem_id loop) {
  const smem_kernel *kernel = m->tr->kernel;
  const flow *f = m->tr->flow;
  for (smem_id region = 0; f->loops[loop].writes_shared && region < kernel->object_count; region++)
    *version_of(m, region) = (memory_version){0};
  if (f->loops[loop].writes_elsewhere) *version_of(m, REGION_ELSEWHERE) = (memory_version){0};
  smem_id end = kernel->blocks[kernel->loops[loop].end - 1].end;
  for (smem_id id = kernel->blocks[kernel->loops[loop].header].first; id < end; id++) {
    const smem_inst *inst = &kernel->insts[id];
    if (!f->insts[id].matters || !smem_op_addresses(inst->op) || !smem_op_writes(inst->op, 0))
      continue;
    smem_id local = smem_private_local(f->addresses, inst->operands[0]);
    if (local != SMEM_NONE) forget_local(m, local);
  }
}

// The object that the user named, which for dynamic memory need not be the region's first.
static smem_id object_named(const machine *m, const smem_inst *inst, unsigned operand,
                            smem_id region) {
  const smem_kernel *kernel = m->tr->kernel;
  smem_id root = m->tr->flow->addresses->of[inst->operands[operand]].root;
  if (root >= SMEM_LOST || kernel->insts[root].op != SMEM_OP_OBJECT) return region;
  return region_of(kernel, (smem_id)kernel->insts[root].imm) == region
             ? (smem_id)kernel->insts[root].imm
             : region;
}

static event *record_at(machine *m, event_kind kind, smem_id id, unsigned operand,
                        const targets *all, unsigned index) {
  const target *at = &all->items[index];
  event *e = record(m, at->lost ? EVENT_UNMODELLED : kind, id);
  e->operand = operand;
  e->guard = at->guard;
  e->what = "a pointer that may be a shared address, but whose origin cannot be followed";
  e->path_decides = all->count > 1;
  if (at->lost || !at->offset) return e;
  e->region = at->region;
  e->object = object_named(m, &m->tr->kernel->insts[id], operand, at->region);
  e->offset = at->offset;
  m->has_accessed = true;
  return e;
}

static term *number_operand(machine *m, const smem_inst *inst, unsigned operand) {
  return as_signed(m, m->values[inst->operands[operand]], bits_of(m, inst->operands[operand]));
}

static term *access_size(machine *m, const smem_inst *inst) {
  if (inst->op == SMEM_OP_COPY || inst->op == SMEM_OP_FILL)
    return as_unsigned(m, m->values[inst->operands[2]], bits_of(m, inst->operands[2]));
  if (inst->op == SMEM_OP_ATOMIC) return term_constant(m->t, bits_of(m, inst->operands[1]) / 8);
  return term_constant(m->t, smem_op_is(inst->op, SMEM_KIND_MBARRIER) ? 8 : inst->imm);
}

static term *stays_on_claim(machine *m, smem_id id, unsigned operand, term *ahead, term *size) {
  terms *t = m->t;
  const smem_kernel *kernel = m->tr->kernel;
  smem_id address = kernel->insts[id].operands[operand],
          claim = m->tr->flow->addresses->of[address].claim;
  if (claim >= SMEM_LOST) return NULL;
  smem_id loop = kernel->blocks[m->tr->flow->insts[claim].block].loop;
  if (loop != SMEM_NONE && !loop_contains(&kernel->loops[loop], m->tr->flow->insts[id].block))
    return NULL;
  const claimed *c = &m->claims[claim];
  wide element = kernel->insts[claim].imm;
  term *distance = term_sub(t, term_add(t, m->values[address].x, ahead), c->start);
  if (kernel->insts[id].flags & SMEM_SHARED_SPACE) distance = term_plus(t, distance, SHARED_WINDOW);
  term *pitch = term_times(t, c->stride, element), *end = term_add(t, distance, size);
  term *last = term_mul(t, term_plus(t, c->count, -1), pitch);
  term *inside =
      term_and(t, term_at_least(t, distance, 0), term_le(t, end, term_plus(t, last, element)));
  term *on_element = term_at_most(t, term_add(t, term_mod(t, distance, pitch), size), element);
  return term_and(t, inside, term_or(t, term_at_most(t, c->stride, 1), on_element));
}

// Spreads the newest event over `count` places that lie `pitch` bytes apart. Returns how far each
// is from the first.
static term *repeat_event(machine *m, term *count, term *pitch) {
  terms *t = m->t;
  if (count->lo == 1 && count->hi == 1) return term_constant(t, 0);
  frame *f = enter_frame(m, wide_min(wide_max(count->hi - 1, 1), MAX_DYNAMIC_BYTES));
  event *e = &m->tr->events.items[--f->first];
  e->frame = f;
  e->guard = term_and(t, e->guard, term_lt(t, f->counter, count));
  term *ahead = term_mul(t, f->counter, pitch);
  e->offset = term_add(t, e->offset, ahead);
  leave_frame(m);
  return ahead;
}

static void describe_shared_access(machine *m, event *e) {
  const smem_inst *inst = &m->tr->kernel->insts[e->inst];
  e->size = access_size(m, inst);
  e->guard = term_and(m->t, e->guard, term_at_least(m->t, e->size, 1));

  bool has_value = inst->op == SMEM_OP_STORE || inst->op == SMEM_OP_ATOMIC;
  if (has_value && m->tr->flow->insts[inst->operands[1]].matters)
    e->value = number_operand(m, inst, 1);
  if (inst->op == SMEM_OP_ASYNC_COPY)
    e->group = m->values[m->tr->kernel->inst_count + GROUPS_COMMITTED].x;
  e->by_any_lane = smem_op_has(inst->op, SMEM_BY_ANY_LANE);
  term *ahead = e->by_any_lane
                    ? repeat_event(m, number_operand(m, inst, 2), number_operand(m, inst, 1))
                    : term_constant(m->t, 0);
  e->on_claim = stays_on_claim(m, e->inst, e->operand, ahead, e->size);
}

static bool may_be_written(const flow *f, smem_id address) {
  smem_id root = f->addresses->of[address].root;
  return root >= SMEM_LOST ? f->addresses->writes_elsewhere
                           : f->addresses->of[root].written || f->addresses->writes_anywhere;
}

// Without a race, every write that is before a load in the trace's order happens before it, and
// every other after it. So loads of one address with no write between them give one value, in any
// thread. On a checked object the proof excludes that race by itself: the first one could not yet
// have changed a value. Other loads are marked `trusted`, and are checked afterwards; so are all in
// a kernel with split barriers, which can order accesses against the trace.
static value loaded_value(machine *m, smem_id id, const targets *all) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  const flow *f = m->tr->flow;
  const target *at = &all->items[0];
  smem_id pointer = inst->operands[0], root = f->addresses->of[pointer].root;
  term *address = m->values[pointer].x;
  const char *guess =
      all->count && at->offset ? "a value loaded from shared memory" : "a loaded value";
  if (inst->op == SMEM_OP_ATOMIC) guess = "the result of an atomic operation";
  if (inst->op != SMEM_OP_LOAD || all->count != 1 || at->lost || inst->when != SMEM_NONE ||
      inst->flags & SMEM_ATOMIC_ACCESS || m->tr->lessons->insts[id] == SCOPE_THREAD)
    return unknown_value(m, id, SCOPE_THREAD, guess);
  bool contested = at->offset ? !m->tr->checked[at->region] || f->has_split_barriers
                              : may_be_written(f, pointer);
  if (!at->offset) {
    value constant = load_constant(m, id, root, address);
    if (constant.x) return constant;
    bool may_be_local = root >= SMEM_LOST ? f->addresses->local_escapes
                                          : m->tr->kernel->insts[root].op == SMEM_OP_LOCAL;
    if (may_be_local || inst->flags & SMEM_VOLATILE || (contested && !is_uniform(address)))
      return unknown_value(m, id, SCOPE_THREAD, guess);
  }
  m->tr->events.items[m->tr->events.count - 1].trusted = contested;

  symbol **known = &version_of(m, at->region)->by_size[inst->imm];
  bool is_plain = !f->addresses->of[id].shared && inst->bits == 8 * inst->imm;
  symbol *contents = *known && is_plain ? *known : symbol_for(m, id, guess);
  if (is_plain) *known = contents;
  term *args[MAX_FRAME_DEPTH + 1] = {at->offset ? at->offset : address};
  uint32_t count = 1;
  for (const frame *loop = m->frame; loop; loop = loop->parent)
    if (at->offset ? loop->writes_shared : loop->writes_elsewhere) args[count++] = loop->counter;
  return value_of(m, term_apply(m->t, contents, args, count), inst->bits);
}

void execute_access(machine *m, smem_id id) {
  const smem_inst *inst = &m->tr->kernel->insts[id];
  bool matters = m->tr->flow->insts[id].matters;
  targets all;
  for (unsigned operand = smem_op_addresses(inst->op); operand-- > 0;) {
    smem_id local = smem_private_local(m->tr->flow->addresses, inst->operands[operand]);
    bool writes = smem_op_writes(inst->op, operand);
    if (local != SMEM_NONE && !smem_may_touch_shared(m->tr->flow->addresses, inst, operand)) {
      if (matters && inst->bits) m->values[id] = load_local(m, id, local);
      if (matters && writes) write_local(m, id, local);
      continue;
    }
    find_targets(m, id, operand, &all);
    for (unsigned i = 0; i < all.count; i++) {
      event *e = record_at(m, EVENT_ACCESS, id, operand, &all, i);
      e->writes = writes;
      e->atomic = smem_op_has(inst->op, SMEM_IS_ATOMIC) || (inst->flags & SMEM_ATOMIC_ACCESS);
      if (writes) *version_of(m, e->region) = (memory_version){0};
      if (e->offset) describe_shared_access(m, e);
    }
    bool is_mbarrier = smem_op_is(inst->op, SMEM_KIND_MBARRIER) && all.count;
    if (is_mbarrier) execute_mbarrier(m, id);
    if (!matters || !inst->bits || is_mbarrier) continue;
    m->values[id] = loaded_value(m, id, &all);
    if (inst->op == SMEM_OP_ATOMIC && all.count == 1 && inst->bits >= 32)
      m->tr->events.items[m->tr->events.count - 1].result = m->values[id].x;
  }
}

void execute_claim(machine *m, smem_id id) {
  terms *t = m->t;
  const smem_inst *inst = &m->tr->kernel->insts[id];
  m->values[id] = m->values[inst->operands[0]];
  claimed *c = &m->claims[id];
  *c = (claimed){m->values[id].x, number_operand(m, inst, 1), number_operand(m, inst, 2)};
  term *positive = term_and(t, term_at_least(t, c->count, 1), term_at_least(t, c->stride, 1));
  require(m, id, positive);
  record(m, EVENT_UNIFORM, id)->value = c->count;
  record(m, EVENT_UNIFORM, id)->value = c->stride;
  targets all;
  find_targets(m, id, 0, &all);
  for (unsigned i = 0; i < all.count; i++) {
    if (!all.items[i].offset && !all.items[i].lost) continue;
    event *e = record_at(m, EVENT_CLAIM, id, 0, &all, i);
    if (!e->offset) continue;
    e->writes = true;
    e->size = term_constant(t, inst->imm);
    term *pitch = term_times(t, c->stride, inst->imm);
    e->on_claim = stays_on_claim(m, id, 0, term_mul(t, term_plus(t, c->count, -1), pitch), e->size);
    repeat_event(m, c->count, pitch);
  }
}

void execute_release(machine *m, smem_id id) {
  term *bytes = number_operand(m, &m->tr->kernel->insts[id], 1);
  targets all;
  find_targets(m, id, 0, &all);
  for (unsigned i = 0; i < all.count; i++)
    if (all.items[i].offset || all.items[i].lost)
      record_at(m, EVENT_RELEASE, id, 0, &all, i)->size = bytes;
}
