// The marks of the language and the library: assumptions, checks, uniformity, claims and releases.
#include "run/machine.h"

enum { UNIFORM_SLOTS = 1024, MAX_REGIONS = 1 << 18, MAX_CLAIM_FACTOR = 1 << 20 };

static fault mark_fault(const cursor *c, unsigned lane, fault_kind kind, uint32_t rests) {
  return (fault){.kind = kind,
                 .inst = c->at->id,
                 .other = SMEM_NONE,
                 .object = SMEM_NONE,
                 .thread = thread_of(c->w, lane),
                 .rests = rests | c->w->control[lane]};
}

static void require(cursor *c, unsigned lane) {
  const scalar condition = operand(c, 0, lane);
  if (condition.bits || (condition.rests & RESTS_GUESS)) return;
  if (c->w->control[lane] & RESTS_GUESS) {
    run_give_up(c, LANE_BIT(lane));
  } else if (c->inst->op == SMEM_OP_ASSUME) {
    run_break_condition(c->m, c->inst->operands[0]);
  } else {
    const fault found = mark_fault(c, lane, FAULT_FAILED_CHECK, condition.rests);
    run_add_fault(c->m, &found);
    run_give_up(c, LANE_BIT(lane));
  }
}

// The table forgets a value when another takes its slot, which can only hide a difference.
static void compare_uniform(cursor *c, unsigned lane) {
  interpreter *m = c->m;
  scalar value = operand(c, 0, lane);
  value.rests |= c->w->control[lane];
  if (value.rests & RESTS_GUESS) return;
  const unsigned thread = thread_of(c->w, lane);
  const uint64_t tile = c->inst->imm ? thread / c->inst->imm : 0;
  const uint64_t key = mix_bits(mix_bits(run_instance(c, lane) + c->at->id) + tile);
  uniform_value *table = run_reserve(m, &m->uniforms, UNIFORM_SLOTS * sizeof *table);
  uniform_value *first = &table[key % UNIFORM_SLOTS];
  if (first->run != m->run || first->key != key) {
    *first = (uniform_value){key, m->run, thread, value};
  } else if (first->value.bits != value.bits) {
    fault found = mark_fault(c, lane, FAULT_NOT_UNIFORM, value.rests | first->value.rests);
    found.value = value.bits;
    found.other_thread = first->thread;
    found.other_value = first->value.bits;
    run_add_fault(m, &found);
  }
}

static int64_t signed_operand(const cursor *c, unsigned index, unsigned lane) {
  return smem_signed_value(operand(c, index, lane).bits,
                           c->m->kernel->insts[c->inst->operands[index]].bits);
}

// Elements beyond the object are left to the accesses that reach them.
static void compare_claims(cursor *c, unsigned lane, target element, const region *claim) {
  const region *object = &c->m->regions.items[element.object + 1];
  const uint64_t pitch = (uint64_t)claim->stride * claim->bytes;
  for (int64_t i = 0; i < claim->count; i++) {
    if (element.offset < 0 || (uint64_t)element.offset + claim->bytes > object->bytes) break;
    run_check_races(c, LANE_BIT(lane), &element, claim->bytes, ACCESS_CLAIM, UINT64_MAX);
    c->m->result.steps++;
    element.address += pitch;
    element.offset += (int64_t)pitch;
  }
}

static void claim(cursor *c, unsigned lane) {
  interpreter *m = c->m;
  scalar pointer = operand(c, 0, lane);
  target first = run_locate(c, lane, pointer, c->inst->flags & SMEM_SHARED_SPACE, 0, ACCESS_CLAIM);
  if (first.kind == REGION_SHARED && c->inst->imm) {
    first.rests |= operand(c, 1, lane).rests | operand(c, 2, lane).rests;
    const region made = {.kind = REGION_CLAIM,
                         .index = c->at->id,
                         .base = (uint64_t)first.offset,
                         .bytes = c->inst->imm,
                         .parent = first.origin,
                         .rests = first.rests,
                         .count = signed_operand(c, 1, lane),
                         .stride = signed_operand(c, 2, lane)};
    const bool valid = made.count > 0 && made.stride > 0;
    if (!valid && !(made.rests & RESTS_GUESS)) {
      const fault found = mark_fault(c, lane, FAULT_FAILED_CHECK,
                                     operand(c, 1, lane).rests | operand(c, 2, lane).rests);
      run_add_fault(m, &found);
    }
    if (!valid || made.count > MAX_CLAIM_FACTOR || made.stride > MAX_CLAIM_FACTOR ||
        m->regions.count == MAX_REGIONS) {
      run_give_up(c, LANE_BIT(lane));
      return;
    }
    if (m->code->goal.races && !(made.rests & RESTS_GUESS)) compare_claims(c, lane, first, &made);
    pointer.origin = (uint32_t)m->regions.count;
    SMEM_PUSH(m->arena, m->regions, made);
  }
  set_lane(m, c->w, c->at->to, lane, pointer);
}

// Of the parts of dynamic memory that are released, only the first is followed.
static void release(cursor *c, unsigned lane) {
  interpreter *m = c->m;
  const target at =
      run_locate(c, lane, operand(c, 0, lane), c->inst->flags & SMEM_SHARED_SPACE, 0, ACCESS_CLAIM);
  if (at.kind != REGION_SHARED) return;
  release_state made = {c->at->id, thread_of(c->w, lane), m->phase, at.rests, 0, INT64_MAX};
  if (m->kernel->objects[at.object].dynamic) {
    made.rests |= operand(c, 1, lane).rests;
    made.start = at.offset;
    if (__builtin_add_overflow(at.offset, signed_operand(c, 1, lane), &made.end)) return;
  }
  release_state *first = &m->releases[at.object];
  if (first->inst == SMEM_NONE) *first = made;
  if (first->start != made.start || first->end != made.end) return;
  c->w->released[at.object] |= LANE_BIT(lane);
  m->any_released = true;
}

void run_check_releases(interpreter *m, smem_id barrier) {
  for (smem_id object = 0; object < m->kernel->object_count; object++) {
    const release_state *release = &m->releases[object];
    if (release->inst == SMEM_NONE || release->phase != m->phase) continue;
    for (unsigned i = 0; i < m->warp_count; i++) {
      const lane_set without = m->warps[i]->at_barrier & ~m->warps[i]->released[object];
      if (!without) continue;
      run_add_fault(m, &(fault){.kind = FAULT_PARTIAL_RELEASE,
                                .inst = release->inst,
                                .other = barrier,
                                .object = object,
                                .thread = release->thread,
                                .other_thread = thread_of(m->warps[i], first_lane(without)),
                                .rests = release->rests});
      break;
    }
  }
}

void run_mark(cursor *c) {
  c->m->result.steps += 4;
  FOR_LANES(lane, c->lanes) {
    switch (c->inst->op) {
    case SMEM_OP_ASSUME:
    case SMEM_OP_CHECK: require(c, lane); break;
    case SMEM_OP_UNIFORM: compare_uniform(c, lane); break;
    case SMEM_OP_CLAIM: claim(c, lane); break;
    case SMEM_OP_OWNED: set_lane(c->m, c->w, c->at->to, lane, operand(c, 0, lane)); break;
    case SMEM_OP_RELEASE: release(c, lane); break;
    default: run_give_up(c, LANE_BIT(lane));
    }
  }
}
