// Ordinary runs for an observer: round and ragged sizes first, then random changes of them.
#include "witness/hunt.h"

#include <string.h>

// The seeds in an order in which the first few differ most.
static const uint8_t SEED_ORDER[SEED_COUNT] = {1, 3, 4, 7, 0, 13, 6, 11, 2, 12, 8, 5, 9, 10, 14};

static choice next_inputs(hunt *h, unsigned attempt) {
  if (attempt >= 2 && h->shape_count)
    memcpy(h->shape, h->shapes[attempt % h->shape_count], sizeof h->shape);
  choice inputs = witness_seed(h, SEED_ORDER[attempt % SEED_COUNT]);
  if (attempt >= SEED_COUNT) witness_mutate(h, &inputs);
  inputs.idle_warps = 0;
  return inputs;
}

void smem_observe_runs(smem_arena *arena, const smem_search *search,
                       const smem_observer *observer) {
  enum { REPAIR_SHARE = 16 };
  if (search->kernel->refusal || search->kernel->block_count == 0) return;
  hunt *h = SMEM_NEW(arena, hunt, 1);
  witness_begin_hunt(h, arena, search, SMEM_NEW(arena, smem_findings, 1),
                     &(program_goal){.races = true, .observed = observer->wanted});
  h->run_limit = observer->step_limit;
  witness_choose_shape(h);
  const unsigned attempts = SEED_COUNT + 2 * observer->runs;
  uint64_t *tried = SMEM_NEW(arena, uint64_t, attempts);
  for (unsigned attempt = 0, made = 0; attempt < attempts && made < observer->runs; attempt++) {
    choice inputs = next_inputs(h, attempt);
    if (!witness_try_nearby(h, &inputs, h->run_limit / REPAIR_SHARE)) continue;
    tried[attempt] = witness_fingerprint(h, &h->setup);
    bool fresh = true;
    for (unsigned i = 0; i < attempt; i++) fresh &= tried[i] != tried[attempt];
    if (!fresh) continue;
    h->setup.step_limit = h->run_limit;
    h->setup.observer = observer;
    const run_result *run = witness_run(h->machine, &h->setup);
    if (!run->announced) continue;
    made++;
    if (observer->ends)
      observer->ends(observer->context, run->end, run->faults.items, run->faults.count);
  }
}
