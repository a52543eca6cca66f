// Ordinary runs for an observer: round and ragged sizes first, then random changes of them.
#include "witness/sampling.h"

// The seeds in an order in which the first few differ most.
static const uint8_t SEED_ORDER[SEED_COUNT] = {1, 3, 4, 7, 0, 13, 6, 11, 2, 12, 8, 5, 9, 10, 14};

static choice next_inputs(const search_context *cx, unsigned attempt) {
  if (attempt >= 2 && cx->shapes.count)
    witness_prefer_shape(cx, cx->shapes.items[attempt % cx->shapes.count]);
  choice inputs = witness_seed(cx, SEED_ORDER[attempt % SEED_COUNT]);
  if (attempt >= SEED_COUNT) witness_mutate(cx, &inputs);
  inputs.idle_warps = 0;
  return inputs;
}

void smem_observe_runs(smem_arena *arena, const smem_search *search,
                       const smem_observer *observer) {
  enum { REPAIR_SHARE = 16 };
  if (search->kernel->refusal || search->kernel->block_count == 0) return;
  const program_goal goal = {.races = true, .observed = observer->wanted};
  const search_context *cx = witness_new_context(arena, search, &goal, observer->step_limit);
  run_controls observed = run_for(observer->step_limit);
  observed.observer = observer;
  const unsigned attempts = SEED_COUNT + 2 * observer->runs;
  uint64_t *tried = SMEM_NEW(arena, uint64_t, attempts);
  for (unsigned attempt = 0, made = 0; attempt < attempts && made < observer->runs; attempt++) {
    choice inputs = next_inputs(cx, attempt);
    if (!witness_try_nearby(cx, &inputs, run_for(cx->run_limit / REPAIR_SHARE))) continue;
    tried[attempt] = runner_fingerprint(cx->runner, &inputs);
    bool fresh = true;
    for (unsigned i = 0; i < attempt; i++) fresh &= tried[i] != tried[attempt];
    if (!fresh) continue;
    bool announced = false;
    observed.announced = &announced;
    runner_try(cx->runner, &inputs, observed);
    made += announced;
  }
}
