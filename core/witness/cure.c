// The candidates are the statements that hold or lead to either access; each is tried by running
// the kernel with the barrier there.
#include "witness/cure.h"

#include <string.h>

enum { MAX_CANDIDATES = 24, MAX_TRIALS = 10, MAX_DOMINATORS = 24, TRIAL_STEPS = 1000000 };

typedef struct {
  const search_context *cx;
  bool warp_only;
  barrier_cure items[MAX_CANDIDATES];
  unsigned count;
} candidates;

// The part of `place` that is on the line of `statement`, if the code is there or is called there.
static const smem_place *on_line_of(const smem_place *place, const smem_place *statement) {
  for (; place; place = place->caller)
    if (place->line == statement->line && strcmp(place->file, statement->file) == 0 &&
        witness_same_calls(place->caller, statement->caller))
      return place;
  return NULL;
}

// The start of the statement's line, going back from the instruction `before` of `block`. The line
// may begin with a condition or a loop, and the barrier's place in the source must move with it.
static barrier_cure start_of(const smem_kernel *kernel, smem_id block, smem_id before,
                             const smem_place *statement) {
  for (;;) {
    const smem_block *in = &kernel->blocks[block];
    for (; before > in->first; before--) {
      const smem_inst *inst = &kernel->insts[before - 1];
      if (!smem_op_has_effect(inst->op) || !inst->place) continue;
      const smem_place *earlier = on_line_of(inst->place, statement);
      if (!earlier || (inst->op == SMEM_OP_BARRIER && earlier == inst->place))
        return (barrier_cure){{.block = block, .before = before}, statement};
      if (earlier->column < statement->column) statement = earlier;
    }
    const smem_place *above = in->dominator == SMEM_NONE
                                  ? NULL
                                  : on_line_of(kernel->blocks[in->dominator].place, statement);
    if (!above) return (barrier_cure){{.block = block, .before = before}, statement};
    if (above->column < statement->column) statement = above;
    block = in->dominator;
    before = kernel->blocks[block].end;
  }
}

static bool same_controllers(const block_facts *a, const block_facts *b) {
  return a->controllers.count == b->controllers.count &&
         (!a->controllers.count || memcmp(a->controllers.items, b->controllers.items,
                                          a->controllers.count * sizeof(smem_id)) == 0);
}

// Where the kernel has a barrier already, as after an early return, another does no more harm.
static bool all_threads_come(const search_context *cx, smem_id block) {
  const block_facts *blocks = cx->facts->blocks;
  for (smem_id id = 0; id < cx->kernel->inst_count && blocks[block].varies; id++)
    if (cx->kernel->insts[id].op == SMEM_OP_BARRIER &&
        same_controllers(&blocks[block], &blocks[cx->facts->block_of[id]]))
      return true;
  return !blocks[block].varies;
}

// A barrier in a helper stands in each of its calls, so all threads must come to each.
static bool suits_every_call(const search_context *cx, const barrier_cure *cure) {
  const smem_kernel *kernel = cx->kernel;
  for (smem_id b = 0; b < kernel->block_count && cure->place->caller; b++) {
    const smem_block *block = &kernel->blocks[b];
    if (!cx->facts->blocks[b].varies || cx->facts->blocks[b].doomed) continue;
    bool has_statement = smem_same_place(block->place, cure->place);
    for (smem_id id = block->first; id < block->end; id++)
      has_statement |= smem_same_place(kernel->insts[id].place, cure->place);
    if (has_statement && !all_threads_come(cx, b)) return false;
  }
  return all_threads_come(cx, cure->barrier.block);
}

// The caller's statement comes first: a barrier there changes no other use of the helper.
static void add_statements(candidates *list, smem_id block, smem_id before,
                           const smem_place *place) {
  if (!place) return;
  add_statements(list, block, before, place->caller);
  if (place->in_library || !place->line || list->count == MAX_CANDIDATES) return;
  barrier_cure cure = start_of(list->cx->kernel, block, before, place);
  cure.barrier.warp_only = list->warp_only;
  for (unsigned i = 0; i < list->count; i++)
    if (list->items[i].barrier.block == cure.barrier.block &&
        list->items[i].barrier.before == cure.barrier.before)
      return;
  if (list->warp_only || suits_every_call(list->cx, &cure)) list->items[list->count++] = cure;
}

static void add_candidates(candidates *list, smem_id access) {
  const smem_kernel *kernel = list->cx->kernel;
  const unsigned most = list->count + MAX_CANDIDATES / 2;

  smem_id block = list->cx->facts->block_of[access];
  add_statements(list, block, access, kernel->insts[access].place);
  for (int i = 0; i < MAX_DOMINATORS && list->count < most; i++) {
    const smem_id above = kernel->blocks[block].dominator, loop = kernel->blocks[block].loop;
    if (above == SMEM_NONE) break;
    const smem_block *dominator = &kernel->blocks[above];
    if (loop != SMEM_NONE && kernel->loops[loop].header == block)
      add_statements(list, above, dominator->end, kernel->loops[loop].place);
    else if (dominator->exit == SMEM_EXIT_BRANCH && !run_leaves_loop(kernel, above))
      add_statements(list, above, dominator->end, dominator->place);
    block = above;
  }
}

static unsigned loop_depth(const smem_kernel *kernel, smem_id block) {
  unsigned depth = 0;
  for (smem_id loop = kernel->blocks[block].loop; loop != SMEM_NONE;
       loop = kernel->loops[loop].parent)
    depth++;
  return depth;
}

// The races that are left with the barrier in place; UINT32_MAX if it is no cure.
static uint32_t races_left(const search_context *cx, const sighting *seen, const program_goal *goal,
                           trial_barrier barrier) {
  program_goal trial = *goal;
  trial.barriers[trial.barrier_count++] = barrier;
  runner_set_goal(cx->runner, &trial);
  const run_result *run =
      runner_try(cx->runner, &seen->inputs, run_for(3 * seen->steps + TRIAL_STEPS / MAX_TRIALS));
  if (!run) return UINT32_MAX;
  uint32_t left = 0;
  for (size_t i = 0; i < run->faults.count; i++) {
    const fault *found = &run->faults.items[i];
    if (witness_same_fault(found, &seen->fault) ||
        witness_tag_of(cx, found) == SMEM_TAG_DIVERGENCE ||
        witness_tag_of(cx, found) == SMEM_TAG_DEADLOCK)
      return UINT32_MAX;
    left += found->kind == FAULT_RACE;
  }
  return left;
}

barrier_cure witness_find_cure(const search_context *cx, const sighting *seen, bool warp_only,
                               const smem_place *at) {
  const fault *race = &seen->fault;
  barrier_cure best = {0};
  if (race->same_instant || race->access == ACCESS_CLAIM || is_by_engine(race->other_access) ||
      runner_goal(cx->runner).barrier_count + 1 >= MAX_TRIAL_BARRIERS)
    return best;
  // Warps that hand work to each other are not meant to meet in each round.
  if (cx->space->counts_arrivals && !warp_only &&
      cx->kernel->blocks[cx->facts->block_of[race->inst]].loop != SMEM_NONE &&
      cx->kernel->insts[race->other].op != SMEM_OP_MBARRIER_INIT)
    return best;
  candidates list = {.cx = cx, .warp_only = warp_only};
  add_candidates(&list, race->inst > race->other ? race->inst : race->other);
  add_candidates(&list, race->inst > race->other ? race->other : race->inst);

  // A barrier outside a loop costs less than one inside, so those are tried first.
  const program_goal goal = runner_goal(cx->runner);
  const uint64_t give_up = runner_steps(cx->runner) + TRIAL_STEPS;
  uint32_t fewest = UINT32_MAX;
  unsigned trials = 0, deepest = 0;
  for (unsigned depth = 0; depth <= deepest; depth++)
    for (unsigned i = 0;
         i < list.count && fewest && trials < MAX_TRIALS && runner_steps(cx->runner) < give_up;
         i++) {
      const barrier_cure *cure = &list.items[i];
      const unsigned own = loop_depth(cx->kernel, cure->barrier.block);
      if (own > deepest) deepest = own;
      const smem_id first = race->inst < race->other ? race->inst : race->other;
      if (own != depth || (depth == 0 && cure->barrier.before <= first) ||
          (at && !smem_same_place(cure->place, at)))
        continue;
      trials++;
      const uint32_t left = races_left(cx, seen, &goal, cure->barrier);
      if (left >= fewest) continue;
      fewest = left;
      best = *cure;
    }
  runner_set_goal(cx->runner, &goal);
  return best;
}
