#include "witness/confirm.h"

#include "witness/byte_limits.h"
#include "witness/footprint.h"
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

// Looks for the race on data without repeats.
static void prefer_distinct_data(const search_context *cx, sighting *seen) {
  enum { BLOCKS = 3, STEPS = 100000 };
  static const data_pattern DISTINCT[] = {DATA_ASCENDING, DATA_WIDE};
  const uint64_t give_up = runner_steps(cx->runner) + STEPS;
  const sighting first = *seen;
  choice inputs = seen->inputs;
  inputs.lead = NULL;
  for (uint32_t block = 0; block < (cx->space->reads_block_index ? BLOCKS : 1); block++)
    for (size_t i = 0; i < sizeof DISTINCT / sizeof *DISTINCT; i++) {
      inputs.pattern = DISTINCT[i];
      inputs.block_index[0] = block;
      sighting again;
      if (runner_steps(cx->runner) > give_up ||
          witness_retry(cx, &first, &inputs, &again) != PRESENT || again.fault.same_instant)
        continue;
      *seen = again;
      return;
    }
}

void witness_escalate(const search_context *cx, sighting *seen) {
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
    if (witness_collides_by_data(cx, &again.fault)) continue;
    const smem_tag found = witness_tag_of(cx, &again.fault);
    if (found == SMEM_TAG_RACE || (found == SMEM_TAG_LOCKSTEP && tag == SMEM_TAG_SAME_VALUE))
      *seen = again;
  }
}

// Whether a run on `inputs` has only faults that the witness has too, and not the witness's own.
static bool fares_better(const search_context *cx, const sighting *seen, const choice *inputs,
                         uint64_t step_limit) {
  const run_result *run = runner_recall(cx->runner, inputs, step_limit);
  if (!run || run->faults.count == 0) return run;
  SMEM_LIST(fault) theirs = {0};
  for (size_t i = 0; i < run->faults.count; i++) {
    if (witness_same_fault(&run->faults.items[i], &seen->fault)) return false;
    SMEM_PUSH(cx->arena, theirs, run->faults.items[i]);
  }
  const run_result *own = runner_recall(cx->runner, &seen->inputs, step_limit);
  for (size_t i = 0; own && i < theirs.count; i++) {
    bool is_shared = false;
    for (size_t k = 0; k < own->faults.count; k++)
      is_shared |= witness_same_fault(&theirs.items[i], &own->faults.items[k]);
    if (!is_shared) return false;
  }
  return own;
}

static bool holds_for_first_block(const search_context *cx, sighting *seen) {
  choice inputs = seen->inputs;
  if (cx->space->launch || !(inputs.block_index[0] | inputs.block_index[1] | inputs.block_index[2]))
    return true;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  return witness_retry(cx, seen, &inputs, seen) == PRESENT;
}

// A guessed shape is not to blame if the others that are plausible show the fault too.
static bool holds_for_other_shapes(const search_context *cx, const sighting *seen) {
  for (unsigned i = 0; i < cx->shapes.count; i++) {
    choice inputs = seen->inputs;
    if (!witness_set_shape(cx->space, &inputs, cx->shapes.items[i])) continue;
    if (fares_better(cx, seen, &inputs, 2 * seen->steps + cx->run_limit)) return false;
  }
  return true;
}

static variable_set doubtful_variables(const input_space *space) {
  return space->doubtful & ~(space->shape_is_guessed ? space->shaping : 0);
}

// What other inputs say about a fault.
typedef enum {
  SAYS_NOTHING,
  NOT_LAUNCHED, // the host allows only small values
  SHOWS_IT,
  SKIPS_IT,       // they leave out the code that has it, or the trips that it needs
  SHARES_NOTHING, // each thread reads only what it wrote itself
  AVOIDS_IT,
} testimony;

typedef struct {
  const search_context *cx;
  const sighting *seen;
  footprint *witness, *other; // null until they are needed
} hearing;

static bool is_of_signals(const search_context *cx, const fault *found) {
  return found->kind == FAULT_UNFENCED || witness_tag_of(cx, found) == SMEM_TAG_DEADLOCK;
}

// With a small size, the first block is also the ragged one.
static bool shows_in_last_block(const hearing *h, choice inputs) {
  for (int axis = 0; axis < 3; axis++) inputs.block_index[axis] = LAST_BLOCK;
  return h->cx->space->launch && h->cx->space->reads_block_index &&
         witness_retry(h->cx, h->seen, &inputs, NULL) == PRESENT;
}

static testimony hear(hearing *h, choice inputs) {
  const search_context *cx = h->cx;
  const fault *found = &h->seen->fault;
  if (!witness_try_nearby(cx, &inputs, run_for(0))) return SAYS_NOTHING;
  const presence shown = witness_retry(cx, h->seen, &inputs, NULL);
  if (shown != ABSENT) return shown == PRESENT ? SHOWS_IT : SAYS_NOTHING;
  if (found->kind == FAULT_RACE && shows_in_last_block(h, inputs)) return SHOWS_IT;
  if (found->kind != FAULT_RACE && !is_of_signals(cx, found) &&
      witness_tag_of(cx, found) != SMEM_TAG_DIVERGENCE)
    return AVOIDS_IT;
  if (!h->witness) {
    h->witness = witness_new_footprint(cx);
    h->other = witness_new_footprint(cx);
    witness_track_run(h->witness, &h->seen->inputs, run_for(cx->run_limit));
  }
  witness_clear_footprint(h->other);
  witness_track_run(h->other, &inputs, run_for(cx->run_limit));
  const smem_id other = found->other == SMEM_NONE ? found->inst : found->other;
  if (witness_skips(h->witness, h->other, found->inst) ||
      witness_skips(h->witness, h->other, other))
    return SKIPS_IT;
  return witness_stops_sharing(h->witness, h->other, found->inst) ||
                 witness_stops_sharing(h->witness, h->other, other)
             ? SHARES_NOTHING
             : AVOIDS_IT;
}

// Such as a number of rounds that is the logarithm of a size.
static bool needs_large_unknown(hearing *h) {
  enum { SMALL = 3 };
  const input_space *space = h->cx->space;
  for (unsigned v = 0; v < space->count; v++) {
    choice inputs = h->seen->inputs;
    inputs.values[v] = SMALL;
    if ((space->entangled & space->opaque & doubtful_variables(space) & VARIABLE_BIT(v)) &&
        hear(h, inputs) == AVOIDS_IT)
      return true;
  }
  return false;
}

// False if the host's own tests leave each of the variables just a few small values.
static bool is_launched(const search_context *cx, choice inputs, variable_set variables) {
  enum { FEW = 8 };
  if (!witness_try_nearby(cx, &inputs, run_for(0))) return true;
  for (unsigned v = 0; v < cx->space->count; v++)
    if ((variables & VARIABLE_BIT(v)) &&
        (inputs.values[v] > FEW || cx->space->variables[v].bits == 1))
      return true;
  return !cx->space->launch;
}

// A race between rounds may come far later at a usual size than at the witness's.
static bool shows_in_long_run(const hearing *h, choice inputs) {
  sighting patient = *h->seen;
  patient.steps = h->cx->run_limit / 2;
  return patient.fault.kind == FAULT_RACE && patient.steps > h->seen->steps &&
         witness_try_nearby(h->cx, &inputs, run_for(0)) &&
         witness_retry(h->cx, &patient, &inputs, NULL) == PRESENT;
}

// It is not known which of their values the doubtful variables really take, so no usual one may
// avoid the fault. A missing barrier may need a large size, so there the small ones only stand in
// for those that give no run. A size that nothing constrains is not always round. A host that
// allows only a few values expects each of them.
static bool holds_for_usual_values(hearing *h) {
  static const int64_t USUAL[] = {1000, 1024, 256, 128, 100, 64, 32, 16};
  enum { LARGE_COUNT = 4 };
  const search_context *cx = h->cx;
  const fault *found = &h->seen->fault;
  const bool needs_size = found->kind == FAULT_RACE &&
                          access_writes(found->access) != access_writes(found->other_access);
  const bool may_be_ragged = witness_tag_of(cx, found) == SMEM_TAG_DIVERGENCE &&
                             cx->space->launch && !cx->space->entangled;
  const variable_set doubtful =
      doubtful_variables(cx->space) & ~witness_clear_of_limits(cx->space, &h->seen->inputs);
  if (!doubtful) return true;
  bool said[AVOIDS_IT + 1] = {false};
  choice inputs = h->seen->inputs;
  for (size_t i = 0; i < sizeof USUAL / sizeof *USUAL && !said[AVOIDS_IT]; i++) {
    if (said[SHOWS_IT] && needs_size && i >= LARGE_COUNT) break;
    if (may_be_ragged && USUAL[i] % 16 == 0) continue;
    inputs = h->seen->inputs;
    for (unsigned v = 0; v < cx->space->count; v++)
      if (doubtful & VARIABLE_BIT(v))
        inputs.values[v] = cx->space->variables[v].bits == 1 ? (int64_t)i % 2 : USUAL[i];
    said[is_launched(cx, inputs, doubtful) ? hear(h, inputs) : NOT_LAUNCHED] = true;
  }
  if (said[SAYS_NOTHING] && !said[SHOWS_IT] && !said[SKIPS_IT] && !said[AVOIDS_IT])
    said[SHOWS_IT] = shows_in_long_run(h, inputs);
  if (said[NOT_LAUNCHED] && !said[SAYS_NOTHING] && !said[AVOIDS_IT] && !cx->space->entangled)
    return true;
  return !said[AVOIDS_IT] && (said[SHOWS_IT] || (said[SKIPS_IT] && !said[SHARES_NOTHING])) &&
         !needs_large_unknown(h);
}

// A race that a plausible block of several warps avoids, with no fault of its own, is that of the
// guess. Writes that collide are what a wrong block mostly gives, so for those it is enough that
// the other block does not show them as far as its run gets.
static bool holds_for_usual_blocks(hearing *h) {
  const search_context *cx = h->cx;
  const fault *found = &h->seen->fault;
  const bool both_write = found->kind == FAULT_RACE && access_writes(found->access) &&
                          access_writes(found->other_access);
  for (unsigned i = 0; i < cx->shapes.count && !witness_checks_annotated(cx->search); i++) {
    const unsigned *shape = cx->shapes.items[i];
    choice inputs = h->seen->inputs;
    if (shape[0] * shape[1] * shape[2] <= SMEM_WARP_SIZE ||
        !witness_set_shape(cx->space, &inputs, shape))
      continue;
    const testimony said = hear(h, inputs);
    if ((said == AVOIDS_IT || (said == SAYS_NOTHING && both_write)) &&
        fares_better(cx, h->seen, &inputs, cx->run_limit))
      return false;
  }
  return true;
}

// A read does no harm if the kernel does the same whatever it gets: zero, NaN or -1, or a huge
// value of either sign. A run that is too long is judged as far as it gets, on the first two,
// and not at all if it gets to no write.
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
    matters = (run->end != RUN_FINISHED && !run->out_of_steps) || run->effects != first;
    if (run->out_of_steps && (i || !run->effects)) break;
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
  return found->kind == FAULT_UNWRITTEN || found->kind == FAULT_MISALIGNED ||
         witness_tag_of(cx, found) == SMEM_TAG_MASK ||
         (found->kind == FAULT_OUTSIDE_OBJECT && !cx->kernel->objects[found->object].annotated);
}

bool witness_needs_confirming(const search_context *cx, const fault *found) {
  return (found->kind == FAULT_RACE && witness_tag_of(cx, found) != SMEM_TAG_RACE) ||
         needs_ordinary_inputs(cx, found) || doubtful_variables(cx->space) || cx->shapes.count;
}

confirmation witness_confirm(const search_context *cx, sighting *seen) {
  const fault_kind kind = seen->fault.kind;
  if (witness_collides_by_data(cx, &seen->fault)) prefer_distinct_data(cx, seen);
  if (kind == FAULT_RACE) witness_escalate(cx, seen);
  hearing h = {.cx = cx, .seen = seen};
  if (needs_ordinary_inputs(cx, &seen->fault)) {
    if (!has_ordinary_sizes(cx, seen) || !has_ordinary_data(cx, seen)) return UNUSUAL;
    if (!holds_for_first_block(cx, seen) ||
        (kind == FAULT_UNWRITTEN && !unwritten_matters(cx, seen)) ||
        !holds_for_other_shapes(cx, seen))
      return DISMISSED;
  } else if (!holds_for_usual_blocks(&h)) {
    return DISMISSED;
  }
  return holds_for_usual_values(&h) ? CONFIRMED : DISMISSED;
}
