// An address is a sum with one object's base in it, or a choice between such sums. Anything else
// that may be a shared address is lost.
#include "trace/targets.h"

#include "trace/integers.h"
#include "trace/unknowns.h"

enum { BLOCK_PITCH = 1 << 24, DESCRIPTOR_BITS = 18 };

struct region_bases {
  term **of;    // in units of the alignment
  symbol *away; // of a block's rank: how far its memory is from the thread's own
};

region_bases *region_bases_new(const trace *tr) {
  region_bases *bases = SMEM_NEW(tr->t->arena, region_bases, 1);
  bases->of = SMEM_NEW(tr->t->arena, term *, tr->kernel->object_count);
  return bases;
}

static wide region_residue(const smem_kernel *kernel, smem_id region) {
  return kernel->objects[region].dynamic ? kernel->start : 0;
}

static wide region_alignment(const smem_kernel *kernel, smem_id region) {
  if (kernel->objects[region].dynamic && kernel->knows_start) return SMEM_SWIZZLE_PERIOD;
  return wide_min(wide_max(kernel->objects[region].alignment, 1), MAX_DYNAMIC_BYTES);
}

term *object_address(thread_state *here, region_bases *bases, smem_id object) {
  const smem_kernel *kernel = here->tr->kernel;
  smem_id region = region_of(kernel, object);
  wide alignment = region_alignment(kernel, region);
  term **base = &bases->of[region];
  if (!*base) {
    *base = term_variable(here->t, 0, wide_power(24) / alignment, USES_OBJECT);
    (*base)->symbol->origin = SMEM_OP_OBJECT;
    (*base)->symbol->index = region;
  }
  return term_plus(here->t, term_times(here->t, *base, alignment),
                   region_residue(kernel, region) + kernel->objects[object].shift -
                       kernel->objects[region].shift);
}

static bool is_away(term *x, void *unused) {
  (void)unused;
  return x->symbol && x->symbol->origin == SMEM_OP_IN_BLOCK;
}

// Returns the rank of the block that the address has been moved to, or null.
static term *take_block(terms *t, term **address) {
  for (uint32_t i = 0; i < addend_count(*address); i++) {
    term *part = addend(*address, i);
    if (!is_away(part, NULL) || coefficient(*address, i) != BLOCK_PITCH) continue;
    *address = term_sub(t, *address, term_times(t, part, BLOCK_PITCH));
    return part->args[0];
  }
  return NULL;
}

// An address that is moved twice in a way that is not followed has two such terms, and is lost.
term *address_in_block(thread_state *here, region_bases *bases, term *address, term *rank) {
  terms *t = here->t;
  if (!bases->away) {
    bases->away = symbol_new(t, -SMEM_MAX_CLUSTER, SMEM_MAX_CLUSTER, USES_OBJECT);
    bases->away->origin = SMEM_OP_IN_BLOCK;
  }
  address = term_congruent(t, address, wide_power(32));
  term *before = take_block(t, &address);
  if (!rank) rank = term_times(t, term_div_by(t, before ? before : here->tr->cluster_rank, 2), 2);
  return term_add(t, address, term_times(t, term_apply(t, bases->away, &rank, 1), BLOCK_PITCH));
}

smem_id region_of(const smem_kernel *kernel, smem_id object) {
  for (smem_id first = 0; first < object && kernel->objects[object].dynamic; first++)
    if (kernel->objects[first].dynamic) return first;
  return object;
}

static void add_target(targets *all, target one) {
  if (all->count == MAX_CASES)
    all->overflowed = true;
  else
    all->items[all->count++] = one;
}

// The width of the integer that an address went through, if `factor` * x is such a wrap; else 0.
static unsigned wrap_width(const term *x, wide factor) {
  if (!has_constant_divisor(x, TERM_MOD) || !(x->uses & USES_OBJECT) ||
      !wide_is_power(x->args[1]->lo) || !wide_is_power(factor))
    return 0;
  unsigned width = wide_length(x->args[1]->lo) + wide_length(factor) - 2;
  return width >= 32 && width <= 64 ? width : 0;
}

// An address that went through `bits` bits is inside its object exactly if the rest of the sum is,
// read as a signed number of that width.
static void resolve(thread_state *here, term *address, unsigned bits, term *guard, targets *all);

static bool may_be_other_base(term *x, void *own) {
  return x->symbol && x != own && x->symbol->uses & (USES_OBJECT | USES_WILD);
}

static void resolve_from_base(thread_state *here, term *address, uint32_t at, unsigned bits,
                              term *guard, targets *all) {
  term *base = addend(address, at);
  smem_id region = base->symbol->index;
  wide alignment = region_alignment(here->tr->kernel, region);
  term *rest = term_sub(here->t, address, term_times(here->t, base, coefficient(address, at)));
  if (!all->in_shared_space) rest = term_plus(here->t, rest, -SHARED_WINDOW);
  rest =
      term_plus(here->t, rest,
                here->tr->kernel->objects[region].shift - region_residue(here->tr->kernel, region));
  term *block = take_block(here->t, &rest);
  bool lost = coefficient(address, at) != alignment ||
              (rest->uses & USES_OBJECT && term_find(here->t, rest, is_away, NULL));
  for (uint32_t i = 0; i < addend_count(rest); i++)
    lost |= addend(rest, i)->symbol && addend(rest, i)->symbol->origin == SMEM_OP_OBJECT;
  // As integers, `a + stage * (b - a)` is an address in b. An offset whose range is within a's
  // object leads nowhere else, whatever it is made from.
  const smem_object *object = &here->tr->kernel->objects[region];
  const bool is_inside = !object->dynamic && rest->lo >= 0 && rest->hi < (wide)object->bytes;
  const bool may_stray =
      !lost && all->mixed && !is_inside && term_find(here->t, rest, may_be_other_base, base);
  // A run-time check sees the offset as the hardware does, so one that has wrapped around passes
  // it.
  if (!bits && here->tr->overruns_trap && here->tr->checked[region]) bits = 64;
  term *offset = bits == DESCRIPTOR_BITS ? term_mod_by(here->t, rest, wide_power(bits))
                 : bits                  ? as_signed(here, (value){rest, 0}, bits)
                                         : rest;
  lost |= offset->lo > SHARED_WINDOW / 2 || offset->hi < -SHARED_WINDOW / 2;
  add_target(all, (target){guard, region, offset, lost || may_stray, block, may_stray});
}

// A descriptor keeps the low bits of an address, which tell apart all bytes of a block.
static term *without_field_wraps(terms *t, term *address) {
  for (term *before = NULL; address != before;) {
    before = address;
    address = term_congruent(t, address, wide_power(DESCRIPTOR_BITS));
  }
  return address;
}

static void resolve(thread_state *here, term *address, unsigned bits, term *guard, targets *all) {
  terms *t = here->t;
  if (guard == t->falsity || all->overflowed) return;
  for (uint32_t i = 0; i < addend_count(address); i++)
    if (addend(address, i)->symbol && addend(address, i)->symbol->origin == SMEM_OP_OBJECT) {
      resolve_from_base(here, address, i, bits, guard, all);
      return;
    }
  for (uint32_t i = 0; i < addend_count(address); i++) {
    term *part = addend(address, i);
    bool splits = part->kind == TERM_CHOICE &&
                  (part->uses & (USES_OBJECT | USES_WILD) || part->hi >= SHARED_WINDOW / 2);
    wide factor = coefficient(address, i);
    unsigned width = wrap_width(part, factor);
    if (!width && !(splits && (factor == 1 || bits == DESCRIPTOR_BITS))) continue;
    term *rest = term_sub(t, address, term_times(t, part, factor));
    if (splits) {
      for (int arm = 1; arm <= 2; arm++) {
        term *chosen = term_add(t, rest, term_times(t, part->args[arm], factor));
        resolve(here, bits == DESCRIPTOR_BITS ? without_field_wraps(t, chosen) : chosen, bits,
                term_and(t, guard, arm == 1 ? part->args[0] : term_not(t, part->args[0])), all);
      }
      return;
    }
    resolve(here, term_add(t, rest, term_times(t, part->args[0], factor)),
            bits && bits < width ? bits : width, guard, all);
    return;
  }
  bool lost = address->uses & (USES_OBJECT | USES_WILD) || all->in_shared_space ||
              constant_part(address) >= SHARED_WINDOW / 2;
  add_target(all, (target){.guard = guard, .region = REGION_ELSEWHERE, .lost = lost});
}

void find_targets(thread_state *here, smem_id id, unsigned operand, targets *all) {
  const smem_inst *inst = &here->tr->kernel->insts[id];
  all->count = 0;
  all->in_shared_space = smem_in_shared_space(inst, operand);
  all->mixed = here->tr->slice->addresses->of[inst->operands[operand]].mixed;
  all->overflowed = false;
  value address = here->values[inst->operands[operand]];
  if (inst->op == SMEM_OP_OPERAND_READ)
    resolve(here, without_field_wraps(here->t, address.x), DESCRIPTOR_BITS, here->guard, all);
  else if (smem_may_touch_shared(here->tr->slice->addresses, inst, operand))
    resolve(here, address.x, address.exact ? 0 : 64, here->guard, all);
  else
    add_target(all, (target){.guard = here->guard, .region = REGION_ELSEWHERE});
  if (all->overflowed)
    all->items[MAX_CASES - 1] =
        (target){.guard = here->guard, .region = REGION_ELSEWHERE, .lost = true};
}

term *is_shared(thread_state *here, smem_id id, term *address) {
  targets all = {0};
  term *shared = here->t->falsity;
  if (!here->tr->slice->addresses->of[here->tr->kernel->insts[id].operands[0]].shared)
    return shared;
  resolve(here, address, 64, here->t->truth, &all);
  for (unsigned i = 0; i < all.count; i++) {
    if (all.items[i].lost || all.items[i].block || all.overflowed)
      return unknown_value(here, id, SCOPE_THREAD, "an address").x;
    if (all.items[i].offset) shared = term_or(here->t, shared, all.items[i].guard);
  }
  return shared;
}

static term *address_if_known(const thread_state *here, smem_id id, unsigned operand) {
  smem_id address = here->tr->kernel->insts[id].operands[operand];
  return here->tr->slice->insts[address].matters ? here->values[address].x : NULL;
}

// The object that the user named, which for dynamic memory need not be the region's first.
static smem_id object_named(const thread_state *here, const smem_inst *inst, unsigned operand,
                            smem_id region) {
  const smem_kernel *kernel = here->tr->kernel;
  smem_id root = here->tr->slice->addresses->of[inst->operands[operand]].root;
  if (root >= SMEM_LOST || kernel->insts[root].op != SMEM_OP_OBJECT) return region;
  return region_of(kernel, (smem_id)kernel->insts[root].imm) == region
             ? (smem_id)kernel->insts[root].imm
             : region;
}

event *record_at(thread_state *here, event_kind kind, smem_id id, unsigned operand,
                 const targets *all, unsigned index) {
  const target *at = &all->items[index];
  event *e = record(here, at->lost ? EVENT_UNMODELLED : kind, id);
  e->operand = operand;
  e->guard = at->guard;
  e->what = at->may_stray
                ? "an index that has no known bound, and may be made from a shared address"
                : "a pointer that may be a shared address, but whose origin cannot be followed";
  e->path_decides = all->count > 1;
  if (!at->lost && !at->offset) e->address = address_if_known(here, id, operand);
  if (at->lost || !at->offset) return e;
  e->region = at->region;
  e->object = object_named(here, &here->tr->kernel->insts[id], operand, at->region);
  e->offset = at->offset;
  e->block = at->block;
  here->has_accessed = true;
  return e;
}

term *repeat_event(thread_state *here, term *count, term *pitch) {
  terms *t = here->t;
  if (count->lo == 1 && count->hi == 1) return term_constant(t, 0);
  frame *f = enter_frame(here, wide_min(wide_max(count->hi - 1, 1), MAX_DYNAMIC_BYTES));
  event *e = &here->tr->events.items[--f->first];
  e->frame = f;
  e->guard = term_and(t, e->guard, term_lt(t, f->counter, count));
  term *ahead = term_mul(t, f->counter, pitch);
  e->offset = term_add(t, e->offset, ahead);
  leave_frame(here);
  return ahead;
}
