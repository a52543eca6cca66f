#include "run/marks.h"

#include "run/branch.h"
#include "run/fault_log.h"
#include "run/race_detector.h"
#include "run/releases.h"
#include "run/scheduler.h"

enum { UNIFORM_SLOTS = 1024, MAX_CLAIM_FACTOR = 1 << 20 };

typedef struct {
  uint64_t key;
  uint32_t run;
  unsigned thread;
  scalar value;
} uniform_value;

struct uniform_table {
  uniform_value *slots; // null until a value is marked uniform
};

struct uniform_table *run_new_uniform_table(smem_arena *arena) {
  return SMEM_NEW(arena, struct uniform_table, 1);
}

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
    run_break_condition(c->m, c->inst->operands[0], condition.rests | c->w->control[lane]);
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
  const uint64_t tile = c->inst->imm ? thread / c->inst->imm : c->w->block;
  const uint64_t key = mix_bits(mix_bits(run_instance(c, lane) + c->at->id) + tile);
  if (!m->uniforms->slots) m->uniforms->slots = SMEM_NEW(m->arena, uniform_value, UNIFORM_SLOTS);
  uniform_value *first = &m->uniforms->slots[key % UNIFORM_SLOTS];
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

// Elements beyond the object are left to the accesses that reach them.
static void compare_claims(cursor *c, unsigned lane, target element, const region *claim) {
  const region *object = run_object_region(c->m, element.object);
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
  target first;
  run_locate(c, lane, pointer, c->inst->flags & SMEM_SHARED_SPACE, 0, ACCESS_CLAIM, &first);
  if (first.kind == REGION_SHARED && c->inst->imm) {
    first.rests |= operand(c, 1, lane).rests | operand(c, 2, lane).rests;
    region made = {.kind = REGION_CLAIM,
                   .index = c->at->id,
                   .base = (uint64_t)first.offset,
                   .bytes = c->inst->imm,
                   .parent = first.origin,
                   .rests = first.rests,
                   .count = signed_operand(c, 1, lane),
                   .stride = signed_operand(c, 2, lane)};
    // With one element or none, the stride means nothing.
    if (made.count <= 1) made.stride = 1;
    if (made.stride <= 0 && !(made.rests & RESTS_GUESS)) {
      const fault found = mark_fault(c, lane, FAULT_FAILED_CHECK,
                                     operand(c, 1, lane).rests | operand(c, 2, lane).rests);
      run_add_fault(m, &found);
    }
    const bool followed =
        made.stride > 0 && made.count <= MAX_CLAIM_FACTOR && made.stride <= MAX_CLAIM_FACTOR;
    pointer.origin = followed ? run_add_claim(m, made) : 0;
    if (!pointer.origin) {
      run_give_up(c, LANE_BIT(lane));
      return;
    }
    if (m->code->goal.races && !(made.rests & RESTS_GUESS)) compare_claims(c, lane, first, &made);
  }
  set_lane(m, c->w, c->at->to, lane, pointer);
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
    case SMEM_OP_RELEASE: run_release(c, lane); break;
    default: run_give_up(c, LANE_BIT(lane));
    }
  }
}
