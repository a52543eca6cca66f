#include "witness/shrink.h"

#include <string.h>

enum { SHRINK_STEPS = 120000, DEAR_RUN_STEPS = SHRINK_STEPS / 16 };

static bool still_shows(const search_context *cx, sighting *seen, const choice *inputs) {
  sighting again;
  if (witness_retry(cx, seen, inputs, &again) != PRESENT ||
      witness_tag_of(cx, &again.fault) != witness_tag_of(cx, &seen->fault) ||
      (witness_collides_by_data(cx, &again.fault) && !seen->fault.same_instant))
    return false;
  *seen = again;
  return true;
}

static bool shrinks_to(const search_context *cx, sighting *seen, unsigned variable, int64_t value) {
  choice inputs = seen->inputs;
  inputs.values[variable] = value;
  return still_shows(cx, seen, &inputs);
}

// A block of a few threads is a poor example, so its width only shrinks to whole warps.
static void shrink_variable(const search_context *cx, sighting *seen, unsigned variable,
                            uint64_t give_up) {
  const int64_t *value = &seen->inputs.values[variable];
  if (cx->space->shaping & VARIABLE_BIT(variable)) {
    const bool is_width = cx->space->support[cx->space->launch->block[0]] & VARIABLE_BIT(variable);
    for (int64_t threads = is_width ? SMEM_WARP_SIZE : 1;
         threads < *value && runner_steps(cx->runner) < give_up; threads *= 2)
      shrinks_to(cx, seen, variable, threads);
    return;
  }
  const uint64_t start = runner_steps(cx->runner);
  if (*value == 1 || shrinks_to(cx, seen, variable, 1)) return;
  // A run that shows the fault ends there. Where the others are long, halving makes only one more.
  if (*value > 1 && runner_steps(cx->runner) - start > DEAR_RUN_STEPS) {
    while (*value > 3 && runner_steps(cx->runner) < give_up &&
           shrinks_to(cx, seen, variable, *value / 2))
      continue;
    return;
  }
  if (*value < 0 && shrinks_to(cx, seen, variable, 0)) return;
  if (*value < -1) shrinks_to(cx, seen, variable, -1);
  int64_t fails = 1;
  for (int64_t next = 2; next < *value && next < INT32_MAX && runner_steps(cx->runner) < give_up;
       next *= 2)
    if (!shrinks_to(cx, seen, variable, next)) fails = next;
  while (*value > fails + 1 && runner_steps(cx->runner) < give_up) {
    const int64_t middle = fails + (*value - fails) / 2;
    if (!shrinks_to(cx, seen, variable, middle)) fails = middle;
  }
}

void witness_shrink(const search_context *cx, sighting *seen) {
  const uint64_t give_up = runner_steps(cx->runner) + SHRINK_STEPS;
  choice inputs = seen->inputs;
  memset(inputs.block_index, 0, sizeof inputs.block_index);
  still_shows(cx, seen, &inputs);
  inputs = seen->inputs;
  inputs.rival.exists = false;
  if (seen->inputs.rival.exists) still_shows(cx, seen, &inputs);
  // One value may only shrink once another has.
  for (int pass = 0; pass < 2; pass++) {
    inputs = seen->inputs;
    for (unsigned v = 0; v < cx->space->count && runner_steps(cx->runner) < give_up; v++)
      if (!is_guessed_extent(cx->space, v) &&
          !(cx->space->launch && (cx->space->doubtful & VARIABLE_BIT(v))))
        shrink_variable(cx, seen, v, give_up);
    if (cx->space->count < 2 ||
        memcmp(inputs.values, seen->inputs.values, sizeof inputs.values) == 0)
      break;
  }
  if (!(seen->fault.rests & RESTS_DATA) || seen->inputs.pattern == DATA_FROM_ONE) return;
  inputs = seen->inputs;
  inputs.lead = NULL;
  // Distinct values are the more plausible.
  inputs.pattern = DATA_ASCENDING;
  if (still_shows(cx, seen, &inputs)) return;
  inputs.pattern = DATA_EQUAL;
  for (inputs.data_value = 0; inputs.data_value < 2; inputs.data_value++)
    if (still_shows(cx, seen, &inputs)) return;
}
