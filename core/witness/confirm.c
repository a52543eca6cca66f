#include "witness/confirm.h"

#include "witness/sampling.h"

#include <string.h>

enum { ESCALATION_STEPS = 400000 };

// False if there is no such variation worth a run.
static bool vary(const search_context *cx, choice *inputs, unsigned number) {
  static const data_pattern PATTERNS[] = {DATA_WIDE, DATA_ASCENDING};
  const bool has_data = cx->space->reads_data || runner_goal(cx->runner).stored_values;
  inputs->lead = NULL;
  if (number == 0) {
    inputs->idle_warps = 0;
  } else if (number <= 2) {
    inputs->pattern = PATTERNS[number - 1];
    return has_data;
  } else if (number < 3 + SEED_COUNT) {
    *inputs = witness_seed(cx, number - 3);
    return (cx->space->count || has_data) && witness_try_nearby(cx, inputs, run_for(0));
  } else {
    witness_mutate(cx, inputs);
  }
  return number == 0 || cx->space->count || has_data;
}

// A race that looks harmless or local may be a full one later in the run, or on other inputs.
static void escalate(const search_context *cx, sighting *seen) {
  enum { CERTAIN_TRIES = 3, MUTATIONS = 12 };
  const unsigned tries = CERTAIN_TRIES + SEED_COUNT + (seen->in_full ? 0 : MUTATIONS);
  const uint64_t give_up = runner_steps(cx->runner) + ESCALATION_STEPS;
  sighting first = *seen;
  first.in_full = true;
  first.steps += ESCALATION_STEPS / 16;
  for (unsigned i = 0; i < tries && (i < CERTAIN_TRIES || runner_steps(cx->runner) < give_up);
       i++) {
    const smem_tag tag = witness_tag_of(cx, &seen->fault);
    if (tag == SMEM_TAG_RACE) return;
    choice inputs = first.inputs;
    sighting again;
    if (!vary(cx, &inputs, i) || witness_retry(cx, &first, &inputs, &again) != PRESENT) continue;
    const smem_tag found = witness_tag_of(cx, &again.fault);
    if (found == SMEM_TAG_RACE || (found == SMEM_TAG_LOCKSTEP && tag == SMEM_TAG_SAME_VALUE))
      *seen = again;
  }
}

// A guessed shape or block is not to blame if the others that are plausible show the fault too.
static bool holds_for_other_launches(const search_context *cx, sighting *seen) {
  if (!cx->space->launch &&
      (seen->inputs.block_index[0] | seen->inputs.block_index[1] | seen->inputs.block_index[2])) {
    choice inputs = seen->inputs;
    memset(inputs.block_index, 0, sizeof inputs.block_index);
    if (witness_retry(cx, seen, &inputs, seen) != PRESENT) return false;
  }
  for (unsigned i = 0; i < cx->shapes.count; i++) {
    choice inputs = seen->inputs;
    if (!witness_set_shape(cx->space, &inputs, cx->shapes.items[i])) continue;
    const run_result *run = runner_recall(cx->runner, &inputs, 2 * seen->steps + cx->run_limit);
    if (run && run->faults.count == 0) return false;
  }
  return true;
}

static variable_set doubtful_variables(const input_space *space) {
  return space->doubtful & ~(space->shape_is_guessed ? space->shaping : 0);
}

// What unmodelled host code gives is unknown, so the fault must show for all usual values of it. A
// missing barrier only shows from the second tile on, which the small ones would not reach.
static bool holds_for_opaque_values(const search_context *cx, const sighting *seen) {
  static const int64_t USUAL[] = {1024, 1000, 256, 128, 64, 32, 16};
  const fault *found = &seen->fault;
  const bool needs_size = found->kind == FAULT_RACE &&
                          access_writes(found->access) != access_writes(found->other_access);
  const variable_set doubtful = doubtful_variables(cx->space);
  if (!doubtful) return true;
  bool confirmed = false;
  for (size_t i = 0; i < (needs_size ? 4 : sizeof USUAL / sizeof *USUAL); i++) {
    choice inputs = seen->inputs;
    for (unsigned v = 0; v < cx->space->count; v++)
      if (doubtful & VARIABLE_BIT(v))
        inputs.values[v] = cx->space->variables[v].bits == 1 ? (int64_t)i % 2 : USUAL[i];
    const presence shown = witness_retry(cx, seen, &inputs, NULL);
    if (shown == ABSENT) return false;
    confirmed |= shown == PRESENT;
  }
  return confirmed;
}

// A read does no harm if the kernel does the same whatever it gets: zero, NaN or -1, or a huge
// value of either sign.
static bool unwritten_matters(const search_context *cx, const sighting *seen) {
  enum { STEP_LIMIT = 800000 };
  static const uint8_t GARBAGE[] = {0, 0xff, 0x7e, 0xfe};
  const program_goal goal = runner_goal(cx->runner);
  program_goal whole = goal;
  whole.uses = true;
  whole.races = false;
  runner_set_goal(cx->runner, &whole);
  bool matters = false;
  uint64_t first = 0;
  for (size_t i = 0; i < sizeof GARBAGE && !matters; i++) {
    run_controls controls = run_for(STEP_LIMIT);
    controls.followed = seen->fault.inst;
    controls.garbage = GARBAGE[i];
    const run_result *run = runner_try(cx->runner, &seen->inputs, controls);
    matters = !run;
    if (!run) break;
    if (i == 0) first = run->effects;
    matters = run->end != RUN_FINISHED || run->effects != first;
  }
  runner_set_goal(cx->runner, &goal);
  return matters;
}

// An empty or negative size is a contract's fault more often than a kernel's.
static bool has_ordinary_sizes(const search_context *cx, sighting *seen) {
  for (unsigned v = 0; v < cx->space->count; v++) {
    const input_variable *variable = &cx->space->variables[v];
    if (seen->inputs.values[v] > 0 || variable->bits <= 8 || variable->pointer ||
        variable->floating || !(cx->space->sizes & VARIABLE_BIT(v)))
      continue;
    choice inputs = seen->inputs;
    inputs.values[v] = 1;
    if (witness_retry(cx, seen, &inputs, seen) != PRESENT) return false;
  }
  return true;
}

// Loaded lengths and offsets obey rules that the kernel does not state.
static bool has_ordinary_data(const search_context *cx, sighting *seen) {
  if (!(seen->fault.rests & RESTS_RAW_DATA)) return true;
  choice inputs = seen->inputs;
  inputs.lead = NULL;
  inputs.pattern = DATA_FROM_ONE;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  return witness_retry(cx, seen, &inputs, seen) == PRESENT;
}

// Such a fault is often that of sizes, data or a shape that the kernel is not meant for.
static bool needs_ordinary_inputs(const search_context *cx, const fault *found) {
  return found->kind == FAULT_UNWRITTEN ||
         (found->kind == FAULT_OUTSIDE_OBJECT && !cx->kernel->objects[found->object].annotated);
}

bool witness_needs_confirming(const search_context *cx, const fault *found) {
  return (found->kind == FAULT_RACE && witness_tag_of(cx, found) != SMEM_TAG_RACE) ||
         needs_ordinary_inputs(cx, found) || doubtful_variables(cx->space);
}

confirmation witness_confirm(const search_context *cx, sighting *seen) {
  const fault_kind kind = seen->fault.kind;
  if (kind == FAULT_RACE) escalate(cx, seen);
  if (needs_ordinary_inputs(cx, &seen->fault)) {
    if (!has_ordinary_sizes(cx, seen) || !has_ordinary_data(cx, seen)) return UNUSUAL;
    if (!holds_for_other_launches(cx, seen)) return DISMISSED;
  }
  if (!holds_for_opaque_values(cx, seen)) return DISMISSED;
  return kind != FAULT_UNWRITTEN || unwritten_matters(cx, seen) ? CONFIRMED : DISMISSED;
}
