#include "witness/sightings.h"

static bool lockstep_explains(const fault *race) {
  const bool special =
      race->access >= ACCESS_ASYNC_WRITE || race->other_access >= ACCESS_ASYNC_WRITE;
  return !race->across_warps && !race->same_instant && !special;
}

smem_tag witness_tag_of(const search_context *cx, const fault *found) {
  const smem_inst *inst = &cx->kernel->insts[found->inst];
  switch (found->kind) {
  case FAULT_RACE:
    if (!found->values_differ) return SMEM_TAG_SAME_VALUE;
    return lockstep_explains(found) ? SMEM_TAG_LOCKSTEP : SMEM_TAG_RACE;
  case FAULT_OTHER_BARRIER:
  case FAULT_SKIPPED_BARRIER: return SMEM_TAG_DIVERGENCE;
  case FAULT_STUCK:
  case FAULT_MISSED_PHASE:
  case FAULT_ARRIVES_TWICE: return SMEM_TAG_DEADLOCK;
  case FAULT_UNFENCED:
    return access_writes(found->other_access) ? SMEM_TAG_PROXY : SMEM_TAG_PROXY_REUSE;
  case FAULT_ABSENT_PEER: return SMEM_TAG_RACE;
  case FAULT_UNWRITTEN: return SMEM_TAG_UNINIT;
  case FAULT_MISALIGNED: return SMEM_TAG_MISALIGNED;
  case FAULT_OUTSIDE_MASK:
  case FAULT_ABSENT_LANE: return SMEM_TAG_MASK;
  case FAULT_RELEASED: return SMEM_TAG_RELEASED;
  case FAULT_PARTIAL_RELEASE:
  case FAULT_NOT_UNIFORM: return SMEM_TAG_UNIFORM;
  case FAULT_FAILED_CHECK:
    return inst->op == SMEM_OP_CHECK &&
                   (inst->imm == SMEM_CHECK_BOUNDS || inst->imm == SMEM_CHECK_ARENA)
               ? SMEM_TAG_BOUNDS
               : SMEM_TAG_MAP;
  default: return SMEM_TAG_BOUNDS;
  }
}

bool witness_collides_by_data(const search_context *cx, const fault *found) {
  return found->kind == FAULT_RACE && found->same_instant && (found->rests & RESTS_DATA) &&
         cx->facts->block_of[found->inst] != cx->facts->block_of[found->other];
}

bool witness_same_fault(const fault *a, const fault *b) {
  if (a->kind != b->kind) return false;
  if (a->kind == FAULT_UNFENCED && a->other != b->other) return false;
  if (a->kind != FAULT_RACE) return a->inst == b->inst;
  return (a->inst == b->inst && a->other == b->other && a->object == b->object) ||
         (a->inst == b->other && a->other == b->inst && a->object == b->other_object);
}

// Where a run-time check is added, only what fails whatever the inputs is an error. Elsewhere an
// overrun counts unless it takes data that the kernel has no reason to expect.
static uint32_t excuses_of(const search_context *cx, const fault *found) {
  uint32_t excuses = RESTS_GUESS;
  if (found->kind != FAULT_OUTSIDE_OBJECT && found->kind != FAULT_OUTSIDE_CLAIM &&
      found->kind != FAULT_FAILED_CHECK)
    return found->rests & excuses;
  const smem_inst *inst = &cx->kernel->insts[found->inst];
  const smem_object *object =
      found->kind == FAULT_OUTSIDE_OBJECT ? &cx->kernel->objects[found->object] : NULL;
  excuses |= RESTS_RAW_DATA | (object && object->dynamic && found->offset >= 0 && !object->annotated
                                   ? 0
                                   : RESTS_OPAQUE_HOST);
  if (!object || object->annotated || !cx->search->checked[found->object]) {
    const bool about_bytes =
        object ? object->dynamic : inst->op == SMEM_OP_CHECK && inst->imm == SMEM_CHECK_ARENA;
    excuses |=
        RESTS_DATA | RESTS_ARGUMENT | RESTS_LAUNCH | (about_bytes ? 0 : RESTS_FIXED_ARGUMENT);
  }
  return found->rests & excuses;
}

bool witness_is_definite(const search_context *cx, const fault *found) {
  return !excuses_of(cx, found);
}

bool witness_discredits(const search_context *cx, const fault *earlier, const fault *later,
                        bool accepts_checks) {
  // The proof has that thread trap.
  if (cx->search->checks_proof && earlier->kind == FAULT_OUTSIDE_OBJECT &&
      cx->kernel->objects[earlier->object].annotated)
    return true;
  const uint32_t excuses = excuses_of(cx, earlier);
  if (!excuses || earlier->kind == FAULT_UNWRITTEN) return false;
  if (earlier->kind != FAULT_OUTSIDE_OBJECT) return true;
  if (accepts_checks && !(earlier->rests & (RESTS_GUESS | RESTS_RAW_DATA | RESTS_OPAQUE_HOST)))
    return false;
  if (cx->kernel->objects[earlier->object].annotated || later->kind != FAULT_RACE) return true;
  // Nothing traps on a plain object, and a race that the excuse has no part in shows without it.
  uint32_t unusual = earlier->rests;
  if (!(excuses & ~(uint32_t)(RESTS_RAW_DATA | RESTS_OPAQUE_HOST)))
    unusual = excuses | (excuses & RESTS_RAW_DATA ? RESTS_DATA : 0);
  return later->rests & unusual;
}

presence witness_retry(const search_context *cx, const sighting *known, const choice *inputs,
                       sighting *again) {
  enum { SLACK_STEPS = 20000 };
  run_controls controls = run_for(2 * known->steps + SLACK_STEPS);
  controls.sought = known->fault.inst;
  const run_result *result = known->in_full ? runner_recall(cx->runner, inputs, controls.step_limit)
                                            : runner_try(cx->runner, inputs, controls);
  if (!result) return INCONCLUSIVE;
  const fault *best = NULL;
  for (size_t i = 0; i < result->faults.count; i++) {
    const fault *found = &result->faults.items[i];
    const bool is_checked = found->kind == FAULT_RACE || found->object == SMEM_NONE ||
                            cx->search->checked[found->object];
    if (witness_same_fault(found, &known->fault) && is_checked &&
        (!best || witness_tag_of(cx, found) == SMEM_TAG_RACE))
      best = found;
  }
  for (size_t i = 0; i < result->faults.count; i++) {
    const fault *other = &result->faults.items[i];
    if ((!best || other->phase <= best->phase) &&
        witness_discredits(cx, other, best ? best : &known->fault, known->accepts_checks))
      return INCONCLUSIVE;
  }
  if (!best) return result->end == RUN_FINISHED && !result->abridged ? ABSENT : INCONCLUSIVE;
  if (again)
    *again = (sighting){*best, *inputs, result->steps, known->in_full, known->accepts_checks};
  return PRESENT;
}

bool witness_same_storage(const smem_kernel *kernel, smem_id a, smem_id b) {
  if (a == SMEM_NONE || b == SMEM_NONE) return false;
  return a == b || (kernel->objects[a].dynamic && kernel->objects[b].dynamic);
}

bool witness_same_calls(const smem_place *a, const smem_place *b) {
  for (; a && b && a != b; a = a->caller, b = b->caller)
    if (!smem_same_place(a, b)) return false;
  return a == b;
}
