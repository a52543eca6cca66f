// Further runs that decide whether a fault is the kernel's, or only that of unusual inputs.
#include "witness/hunt.h"

#include <string.h>

enum { ESCALATION_STEPS = 400000 };

// False if there is no such variation worth a run.
static bool vary(hunt *h, choice *inputs, unsigned number) {
  static const data_pattern PATTERNS[] = {DATA_WIDE, DATA_ASCENDING};
  const bool has_data = h->space.reads_data || h->goal.stored_values;
  inputs->lead = NULL;
  if (number == 0) {
    inputs->idle_warps = 0;
  } else if (number <= 2) {
    inputs->pattern = PATTERNS[number - 1];
    return has_data;
  } else if (number < 3 + SEED_COUNT) {
    *inputs = witness_seed(h, number - 3);
    return (h->space.count || has_data) && witness_try_nearby(h, inputs, 0);
  } else {
    witness_mutate(h, inputs);
  }
  return number == 0 || h->space.count || has_data;
}

// A race that looks harmless or local may be a full one later in the run, or on other inputs.
static void escalate(hunt *h, sighting *seen) {
  enum { CERTAIN_TRIES = 3, TRIES = CERTAIN_TRIES + SEED_COUNT + 12 };
  const uint64_t give_up = h->steps + ESCALATION_STEPS;
  sighting first = *seen;
  first.in_full = true;
  first.steps += ESCALATION_STEPS / 16;
  for (unsigned i = 0; i < TRIES && (i < CERTAIN_TRIES || h->steps < give_up); i++) {
    const smem_tag tag = witness_tag_of(h, &seen->fault);
    if (tag == SMEM_TAG_RACE) return;
    choice inputs = first.inputs;
    sighting again;
    if (!vary(h, &inputs, i) || witness_retry(h, &first, &inputs, &again) != PRESENT) continue;
    const smem_tag found = witness_tag_of(h, &again.fault);
    if (found == SMEM_TAG_RACE || (found == SMEM_TAG_LOCKSTEP && tag == SMEM_TAG_SAME_VALUE))
      *seen = again;
  }
}

// A guessed shape or block is not to blame if the others that are plausible show the fault too.
static bool holds_for_other_launches(hunt *h, sighting *seen) {
  if (!h->space.launch &&
      (seen->inputs.block_index[0] | seen->inputs.block_index[1] | seen->inputs.block_index[2])) {
    choice inputs = seen->inputs;
    memset(inputs.block_index, 0, sizeof inputs.block_index);
    if (witness_retry(h, seen, &inputs, seen) != PRESENT) return false;
  }
  for (unsigned i = 0; i < h->shape_count; i++) {
    choice inputs = seen->inputs;
    if (!witness_set_shape(&h->space, &inputs, h->shapes[i])) continue;
    const run_result *run = witness_try(h, &inputs, 2 * seen->steps + h->run_limit);
    if (run && run->faults.count == 0) return false;
  }
  return true;
}

// What unmodelled host code gives is unknown, so the fault must show for all usual values of it. A
// missing barrier only shows from the second tile on, which the small ones would not reach.
static bool holds_for_opaque_values(hunt *h, const sighting *seen) {
  static const int64_t USUAL[] = {1024, 1000, 256, 128, 64, 32, 16};
  const fault *found = &seen->fault;
  const bool needs_size = found->kind == FAULT_RACE &&
                          access_writes(found->access) != access_writes(found->other_access);
  const variable_set doubtful =
      h->space.doubtful & ~(h->space.shape_is_guessed ? h->space.shaping : 0);
  if (!doubtful) return true;
  bool confirmed = false;
  for (size_t i = 0; i < (needs_size ? 4 : sizeof USUAL / sizeof *USUAL); i++) {
    choice inputs = seen->inputs;
    for (unsigned v = 0; v < h->space.count; v++)
      if (doubtful & VARIABLE_BIT(v))
        inputs.values[v] = h->space.variables[v].bits == 1 ? (int64_t)i % 2 : USUAL[i];
    const presence shown = witness_retry(h, seen, &inputs, NULL);
    if (shown == ABSENT) return false;
    confirmed |= shown == PRESENT;
  }
  return confirmed;
}

// A read does no harm if the kernel does the same whatever it gets: zero, NaN or -1, or a huge
// value of either sign.
static bool unwritten_matters(hunt *h, const sighting *seen) {
  enum { STEP_LIMIT = 800000 };
  static const uint8_t GARBAGE[] = {0, 0xff, 0x7e, 0xfe};
  const program_goal goal = h->goal;
  program_goal whole = goal;
  whole.uses = true;
  whole.races = false;
  witness_set_goal(h, &whole);
  bool matters = false;
  uint64_t first = 0;
  for (size_t i = 0; i < sizeof GARBAGE && !matters; i++) {
    if (!witness_realise(&h->space, &seen->inputs, &h->setup, &h->why)) break;
    h->setup.followed = seen->fault.inst;
    h->setup.garbage = GARBAGE[i];
    h->setup.step_limit = STEP_LIMIT;
    const run_result *run = witness_run(h->machine, &h->setup);
    h->steps += run->steps;
    if (i == 0) first = run->effects;
    matters = run->end != RUN_FINISHED || run->effects != first;
  }
  witness_set_goal(h, &goal);
  return matters;
}

// An empty or negative size is a contract's fault more often than a kernel's.
static bool has_ordinary_sizes(hunt *h, sighting *seen) {
  for (unsigned v = 0; v < h->space.count; v++) {
    const input_variable *variable = &h->space.variables[v];
    if (seen->inputs.values[v] > 0 || variable->bits <= 8 || variable->pointer ||
        variable->floating || !(h->space.sizes & VARIABLE_BIT(v)))
      continue;
    choice inputs = seen->inputs;
    inputs.values[v] = 1;
    if (witness_retry(h, seen, &inputs, seen) != PRESENT) return false;
  }
  return true;
}

// Loaded lengths and offsets obey rules that the kernel does not state.
static bool has_ordinary_data(hunt *h, sighting *seen) {
  if (!(seen->fault.rests & RESTS_RAW_DATA)) return true;
  choice inputs = seen->inputs;
  inputs.lead = NULL;
  inputs.pattern = DATA_FROM_ONE;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  return witness_retry(h, seen, &inputs, seen) == PRESENT;
}

bool witness_confirm(hunt *h, sighting *seen) {
  const fault_kind kind = seen->fault.kind;
  if (kind == FAULT_RACE) escalate(h, seen);
  const bool plain_overrun =
      kind == FAULT_OUTSIDE_OBJECT && !h->kernel->objects[seen->fault.object].annotated;
  if (kind == FAULT_UNWRITTEN || plain_overrun) {
    if (!has_ordinary_sizes(h, seen) || !has_ordinary_data(h, seen)) return false;
    if (!holds_for_other_launches(h, seen)) {
      h->dismissals[seen->fault.inst]++;
      return false;
    }
  }
  if (holds_for_opaque_values(h, seen) && (kind != FAULT_UNWRITTEN || unwritten_matters(h, seen)))
    return true;
  h->dismissals[seen->fault.inst]++;
  return false;
}
