// Decides which of a run's faults become findings: those that are definite, asked for, confirmed by
// further runs, and not the effect of a cause that is already reported.
#include "witness/hunt.h"

#include <string.h>

enum { MAX_DISMISSALS = 3 };

static bool is_race_tag(smem_tag tag) { return tag >= SMEM_TAG_RACE && tag <= SMEM_TAG_LOCKSTEP; }

static bool lockstep_explains(const fault *race) {
  const bool special =
      race->access >= ACCESS_ASYNC_WRITE || race->other_access >= ACCESS_ASYNC_WRITE;
  return !race->across_warps && !race->same_instant && !special;
}

smem_tag witness_tag_of(const hunt *h, const fault *found) {
  const smem_inst *inst = &h->kernel->insts[found->inst];
  switch (found->kind) {
  case FAULT_RACE:
    if (!found->values_differ) return SMEM_TAG_SAME_VALUE;
    return lockstep_explains(found) ? SMEM_TAG_LOCKSTEP : SMEM_TAG_RACE;
  case FAULT_OTHER_BARRIER:
  case FAULT_SKIPPED_BARRIER:
  case FAULT_STUCK: return SMEM_TAG_DIVERGENCE;
  case FAULT_UNWRITTEN: return SMEM_TAG_UNINIT;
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

// Where a run-time check is added, only what fails whatever the inputs is an error. Elsewhere an
// overrun counts unless it takes data that the kernel has no reason to expect.
bool witness_is_definite(const hunt *h, const fault *found) {
  uint32_t excuses = RESTS_GUESS;
  if (found->kind != FAULT_OUTSIDE_OBJECT && found->kind != FAULT_OUTSIDE_CLAIM &&
      found->kind != FAULT_FAILED_CHECK)
    return !(found->rests & excuses);
  const smem_inst *inst = &h->kernel->insts[found->inst];
  const smem_object *object =
      found->kind == FAULT_OUTSIDE_OBJECT ? &h->kernel->objects[found->object] : NULL;
  excuses |= RESTS_RAW_DATA | (object && object->dynamic && found->offset >= 0 && !object->annotated
                                   ? 0
                                   : RESTS_OPAQUE_HOST);
  if (!object || object->annotated || !h->search->checked[found->object]) {
    const bool about_bytes =
        object ? object->dynamic : inst->op == SMEM_OP_CHECK && inst->imm == SMEM_CHECK_ARENA;
    excuses |=
        RESTS_DATA | RESTS_ARGUMENT | RESTS_LAUNCH | (about_bytes ? 0 : RESTS_FIXED_ARGUMENT);
  }
  return !(found->rests & excuses);
}

bool witness_is_telling(const hunt *h, const fault *found) {
  return witness_is_definite(h, found) ||
         (h->accepts_checks && found->kind == FAULT_OUTSIDE_OBJECT &&
          !(found->rests & (RESTS_GUESS | RESTS_RAW_DATA | RESTS_OPAQUE_HOST)));
}

static bool is_wanted(const hunt *h, const fault *found) {
  const smem_tag tag = witness_tag_of(h, found);
  const bool *checked = h->search->checked;
  if (found->object != SMEM_NONE && !checked[found->object] &&
      !(found->kind == FAULT_RACE && checked[found->other_object]))
    return false;
  return (h->search->tags >> tag & 1) && h->dismissals[found->inst] < MAX_DISMISSALS;
}

static bool is_silenced(const hunt *h, const smem_finding *finding) {
  const smem_options *options = h->search->options;
  if (finding->silenced || (options->allowed >> finding->tag & 1)) return true;
  if (!options->line_silences) return false;
  bool silenced =
      finding->place && options->line_silences(options->context, finding->place, finding->tag);
  for (size_t i = 0; i < finding->notes.count && !silenced; i++) {
    const smem_place *place = finding->notes.items[i].place;
    silenced = place && options->line_silences(options->context, place, finding->tag);
  }
  return silenced;
}

static const smem_place *user_place_of(const hunt *h, smem_id inst) {
  return inst == SMEM_NONE ? NULL : smem_user_place(h->kernel->insts[inst].place);
}

static bool same_storage(const hunt *h, smem_id a, smem_id b) {
  if (a == SMEM_NONE || b == SMEM_NONE) return false;
  return a == b || (h->kernel->objects[a].dynamic && h->kernel->objects[b].dynamic);
}

static bool same_line(const smem_place *a, const smem_place *b) {
  return a && b && a->line == b->line && strcmp(a->file, b->file) == 0;
}

static bool was_cured(const hunt *h, const smem_finding *finding) {
  bool inserts = false;
  for (size_t i = 0; i < finding->notes.count; i++)
    inserts |= finding->notes.items[i].insertion != NULL;
  return inserts && (size_t)(finding - h->findings->items) >= h->earlier_findings;
}

// A silenced finding answers for its own places alone, so that all else stays checked. So does one
// whose barrier the runs now include, since what is left then has another cause.
static bool has_same_cause(const hunt *h, const smem_finding *finding, const fault *found) {
  const smem_tag tag = witness_tag_of(h, found);
  if (finding->tag != tag && !(is_race_tag(tag) && is_race_tag(finding->tag))) return false;
  const smem_place *place = user_place_of(h, found->inst), *other = user_place_of(h, found->other);
  bool same_places = smem_same_place(finding->place, place);
  if (found->kind == FAULT_RACE)
    same_places =
        (same_places && smem_same_place(finding->other_place, other)) ||
        (smem_same_place(finding->place, other) && smem_same_place(finding->other_place, place));
  const bool same_object = same_storage(h, finding->object, found->object);
  if (!same_places && !same_object && found->object != SMEM_NONE && found->kind != FAULT_RACE)
    return false;
  if (is_silenced(h, finding))
    return same_places && (finding->tag == tag || finding->tag == SMEM_TAG_RACE);
  if (same_places) return true;
  switch (found->kind) {
  case FAULT_RACE:
    if (was_cured(h, finding) ||
        (finding->tag == SMEM_TAG_SAME_VALUE && tag != SMEM_TAG_SAME_VALUE))
      return false;
    return same_object || (size_t)(finding - h->findings->items) < h->earlier_findings ||
           (found->rests & RESTS_SHARED);
  case FAULT_OUTSIDE_OBJECT:
  case FAULT_OUTSIDE_CLAIM:
    return found->rests || h->kernel->objects[found->object].dynamic ||
           same_line(finding->place, place) || finding->offset == found->offset;
  case FAULT_FAILED_CHECK: return same_line(finding->place, place);
  default: return true;
  }
}

static bool is_covered(const hunt *h, const fault *found) {
  if (found->kind == FAULT_RACE && found->same_instant &&
      h->flow->block_of[found->inst] == h->collision)
    return true;
  for (size_t i = 0; i < h->findings->count; i++)
    if (has_same_cause(h, &h->findings->items[i], found)) return true;
  return false;
}

// Whether `found` may be no more than an effect of `cause`, in the same run.
static bool may_follow_from(const hunt *h, const fault *found, const fault *cause) {
  if (cause->phase > found->phase || witness_same_fault(found, cause)) return false;
  if (found->kind == FAULT_STUCK) return cause->kind != FAULT_UNWRITTEN;
  switch (cause->kind) {
  case FAULT_RACE:
    if (found->kind == FAULT_UNWRITTEN)
      return cause->values_differ &&
             (same_storage(h, found->object, cause->object) || (found->rests & RESTS_SHARED));
    return found->kind != FAULT_RACE && witness_tag_of(h, found) != SMEM_TAG_DIVERGENCE &&
           (found->rests & RESTS_SHARED) && cause->values_differ;
  case FAULT_OTHER_BARRIER:
  case FAULT_SKIPPED_BARRIER:
    // Threads that part over a value from shared memory may have raced for it.
    return (found->kind == FAULT_RACE && !(cause->rests & RESTS_SHARED)) ||
           found->kind == FAULT_UNWRITTEN;
  case FAULT_NOT_UNIFORM:
  case FAULT_PARTIAL_RELEASE:
    return found->kind != FAULT_NOT_UNIFORM && found->kind != FAULT_PARTIAL_RELEASE;
  case FAULT_OUTSIDE_OBJECT:
  case FAULT_OUTSIDE_CLAIM:
  case FAULT_FAILED_CHECK:
    // A check would have trapped, or the inputs are not ones that the kernel is meant for.
    if (witness_tag_of(h, found) == SMEM_TAG_BOUNDS || witness_tag_of(h, found) == SMEM_TAG_MAP ||
        found->kind == FAULT_NOT_UNIFORM)
      return false;
    return !witness_is_telling(h, cause) || found->kind == FAULT_UNWRITTEN;
  default: return false;
  }
}

static bool is_primary(const hunt *h, const fault *found, const fault *faults, size_t count) {
  for (size_t i = 0; i < count; i++) {
    fault cause = faults[i];
    // A skipped barrier comes to light one phase late.
    if (cause.kind == FAULT_SKIPPED_BARRIER && cause.phase) cause.phase--;
    if (may_follow_from(h, found, &cause)) return false;
  }
  return true;
}

// Returns whether the runs now include a barrier that cures it.
static bool report(hunt *h, sighting *seen) {
  const sighting original = *seen;
  witness_shrink(h, seen);
  // The runs so far ended early, and a later assertion may reject their inputs.
  if (h->asserts_late && !witness_try(h, &seen->inputs, h->run_limit)) {
    *seen = original;
    if (!witness_try(h, &seen->inputs, h->run_limit)) return false;
  }
  const smem_tag tag = witness_tag_of(h, &seen->fault);
  barrier_cure cure = {0};
  if (tag == SMEM_TAG_RACE || tag == SMEM_TAG_LOCKSTEP)
    cure = witness_find_cure(h, seen, tag == SMEM_TAG_LOCKSTEP);
  const circumstances when = witness_explain(h, seen, cure.place || tag == SMEM_TAG_LOCKSTEP);
  if (is_silenced(h, witness_word(h, seen, &when, &cure))) return false;
  // The count that hangs one schedule often lets another race.
  h->reported += tag != SMEM_TAG_UNINIT && (tag != SMEM_TAG_BOUNDS || !h->search->thorough) &&
                 seen->fault.kind != FAULT_STUCK;
  if (seen->fault.kind == FAULT_RACE && seen->fault.same_instant && tag == SMEM_TAG_RACE)
    h->collision = h->flow->block_of[seen->fault.inst];
  if (!cure.place) return false;
  program_goal goal = h->goal;
  goal.barriers[goal.barrier_count++] = cure.barrier;
  witness_set_goal(h, &goal);
  return true;
}

static bool is_calculated(const hunt *h, smem_id id, unsigned depth) {
  const smem_inst *inst = &h->kernel->insts[id];
  if (inst->op == SMEM_OP_LOAD) return witness_reads(h->flow, id) & LOCAL_MEMORY;
  bool calculated = inst->op == SMEM_OP_FLOAT || inst->op == SMEM_OP_UNKNOWN;
  for (uint32_t i = 0; depth && i < inst->operand_count && i < 3; i++)
    calculated |= is_calculated(h, inst->operands[i], depth - 1);
  return calculated;
}

// Computing values can make a run ten times as long. Two different calculations seldom agree, and
// `smem-race` is true of them even then.
static bool may_store_same(const hunt *h, const fault *race) {
  enum { DEPTH = 3 };
  if (race->kind != FAULT_RACE ||
      (race->access != ACCESS_WRITE && race->access != ACCESS_ASYNC_WRITE) ||
      (race->other_access != ACCESS_WRITE && race->other_access != ACCESS_ASYNC_WRITE))
    return false;
  const smem_id a = h->kernel->insts[race->inst].operands[1];
  const smem_id b = h->kernel->insts[race->other].operands[1];
  return a == b || (!is_calculated(h, a, DEPTH) && !is_calculated(h, b, DEPTH));
}

// Where the run then no longer gets to the store, the race goes without the milder tag.
static void compute_values(hunt *h, smem_id store, const choice *inputs) {
  const program_goal before = h->goal;
  program_goal goal = before;
  goal.stored_values |= witness_writes(h->flow, store) & SHARED_MEMORY;
  witness_set_goal(h, &goal);
  h->ends_at_race = true;
  const run_result *run = witness_try(h, inputs, h->run_limit / 4);
  h->ends_at_race = false;
  h->values_cost_too_much = run && run->out_of_steps && !run->faults.count;
  if (h->values_cost_too_much) witness_set_goal(h, &before);
}

// The graver tag of a cause goes first, and then answers for the milder ones. A divergence that a
// race may cause comes last, so that the race's cure can remove it.
static int turn_of(const hunt *h, const fault *found) {
  const smem_tag tag = witness_tag_of(h, found);
  if (tag == SMEM_TAG_SAME_VALUE || (tag == SMEM_TAG_DIVERGENCE && (found->rests & RESTS_SHARED)))
    return 2;
  return tag == SMEM_TAG_LOCKSTEP;
}

bool witness_judge(hunt *h, const run_result *run, const choice *inputs) {
  const size_t count = run->faults.count;
  const uint64_t steps = run->steps;
  bool any_new = false;
  for (size_t i = 0; i < count; i++) {
    const fault *found = &run->faults.items[i];
    if (may_store_same(h, found) && !h->values_cost_too_much &&
        (witness_writes(h->flow, found->inst) & SHARED_MEMORY & ~h->goal.stored_values)) {
      compute_values(h, found->inst, inputs);
      return true;
    }
    const fault whole = witness_in_context(run, found);
    any_new |= is_wanted(h, &whole) && witness_is_definite(h, &whole) && !is_covered(h, &whole);
  }
  h->steps += count * (1 + count / 16 + h->findings->count);
  if (!any_new) return false;
  fault *faults = SMEM_NEW(h->arena, fault, count);
  for (size_t i = 0; i < count; i++) faults[i] = witness_in_context(run, &run->faults.items[i]);
  for (int turn = 0; turn < 3; turn++)
    for (size_t i = 0; i < count; i++) {
      sighting seen = {.fault = faults[i], .inputs = *inputs, .steps = steps};
      if (turn_of(h, &seen.fault) != turn || !is_wanted(h, &seen.fault) ||
          !witness_is_definite(h, &seen.fault) || is_covered(h, &seen.fault) ||
          !is_primary(h, &seen.fault, faults, count))
        continue;
      if (witness_confirm(h, &seen) && !is_covered(h, &seen.fault) && report(h, &seen)) return true;
    }
  return false;
}
