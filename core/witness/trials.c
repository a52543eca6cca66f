// Runs on chosen inputs, counted against the search's budget.
#include "witness/hunt.h"

enum { LAUNCH_STEPS = 4 };

static bool asserts_late(const kernel_flow *flow) {
  const smem_kernel *kernel = flow->kernel;
  bool late = false;
  for (smem_id b = 0; b < kernel->block_count; b++) {
    const smem_block *block = &kernel->blocks[b];
    const bool repeats = block->loop != SMEM_NONE;
    for (smem_id id = block->first; id < block->end; id++) {
      if (kernel->insts[id].op == SMEM_OP_ASSUME && (late || repeats)) return true;
      late |= ((witness_reads(flow, id) | witness_writes(flow, id)) & SHARED_MEMORY) != 0;
    }
    for (unsigned i = 0; i < successor_count(block); i++)
      if (flow->blocks[block->successors[i]].doomed && (late || repeats)) return true;
  }
  return false;
}

void witness_begin_hunt(hunt *h, smem_arena *arena, const smem_search *search,
                        smem_findings *findings, const program_goal *goal) {
  *h = (hunt){.arena = arena,
              .search = search,
              .kernel = search->kernel,
              .flow = witness_analyse(arena, search->kernel),
              .findings = findings,
              .earlier_findings = findings->count,
              .collision = SMEM_NONE,
              .dismissals = SMEM_NEW(arena, uint8_t, search->kernel->inst_count)};
  h->asserts_late = asserts_late(h->flow);
  h->code = witness_new_program(arena, h->flow);
  witness_set_goal(h, goal);
  h->machine = witness_new_machine(arena, h->code);
  witness_find_inputs(&h->space, arena, search, h->code);
}

void witness_set_goal(hunt *h, const program_goal *goal) {
  h->goal = *goal;
  witness_plan(h->code, &h->goal);
  h->steps += h->kernel->inst_count;
}

static const run_result *run(hunt *h, const choice *inputs, uint64_t step_limit, smem_id sought) {
  h->steps += LAUNCH_STEPS + (h->space.launch ? h->space.launch->code.count / 2 : 0);
  if (!witness_realise(&h->space, inputs, &h->setup, &h->why)) return NULL;
  h->setup.step_limit = step_limit;
  h->setup.sought = sought;
  h->setup.ends_at_race = h->ends_at_race && sought == SMEM_NONE;
  const run_result *result = witness_run(h->machine, &h->setup);
  h->steps += result->steps;
  if (result->end != RUN_IMPOSSIBLE) return result;
  h->why.inst = result->broken;
  if (result->broken != SMEM_NONE) h->why.progress += result->broken;
  return NULL;
}

const run_result *witness_try(hunt *h, const choice *inputs, uint64_t step_limit) {
  return run(h, inputs, step_limit, SMEM_NONE);
}

uint64_t witness_fingerprint(const hunt *h, const run_setup *setup) {
  const input_space *space = &h->space;
  uint64_t key = mix_bits(setup->dynamic_bytes.bits + (h->goal.races ? setup->order : 0));
  key = mix_bits(key + !setup->idle_warps);
  for (int axis = 0; axis < 3; axis++) {
    key = mix_bits(key + setup->block[axis].bits);
    if (space->reads_block_index)
      key = mix_bits(key + (setup->grid[axis].bits << 32) + setup->block_index[axis].bits);
  }
  for (smem_id p = 0; p < space->kernel->param_count; p++)
    if (space->param_matters[p]) key = mix_bits(key + setup->params[p].bits);
  if (space->reads_data || h->goal.stored_values)
    key = mix_bits(key + setup->pattern + (setup->data_value << 8));
  return key;
}

bool witness_same_fault(const fault *a, const fault *b) {
  if (a->kind != b->kind) return false;
  if (a->inst == b->inst && a->other == b->other && a->object == b->object) return true;
  return a->kind == FAULT_RACE && a->inst == b->other && a->other == b->inst &&
         a->object == b->other_object;
}

// No barrier between two accesses helps while the lanes collide in one of them.
fault witness_in_context(const run_result *result, const fault *found) {
  fault whole = *found;
  for (size_t i = 0; found->kind == FAULT_RACE && found->values_differ && i < result->faults.count;
       i++) {
    const fault *other = &result->faults.items[i];
    whole.same_instant |= other->kind == FAULT_RACE && other->same_instant &&
                          (other->inst == found->inst || other->inst == found->other);
  }
  return whole;
}

presence witness_retry(hunt *h, const sighting *known, const choice *inputs, sighting *again) {
  enum { SLACK_STEPS = 20000 };
  const run_result *result = run(h, inputs, 2 * known->steps + SLACK_STEPS,
                                 known->in_full ? SMEM_NONE : known->fault.inst);
  if (!result) return INCONCLUSIVE;
  fault best = {.inst = SMEM_NONE};
  for (size_t i = 0; i < result->faults.count; i++) {
    const fault *found = &result->faults.items[i];
    if (!witness_is_telling(h, found) && found->kind != FAULT_UNWRITTEN &&
        (best.inst == SMEM_NONE || found->phase <= best.phase))
      return INCONCLUSIVE;
    if (!witness_same_fault(found, &known->fault)) continue;
    const fault whole = witness_in_context(result, found);
    if (best.inst == SMEM_NONE || witness_tag_of(h, &whole) == SMEM_TAG_RACE) best = whole;
  }
  if (best.inst == SMEM_NONE) return result->end == RUN_FINISHED ? ABSENT : INCONCLUSIVE;
  if (again) *again = (sighting){best, *inputs, result->steps, known->in_full};
  return PRESENT;
}
