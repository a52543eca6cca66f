#include "witness/context.h"

#include "witness/block_guess.h"
#include "witness/sampling.h"

const search_context *witness_new_context(smem_arena *arena, const smem_search *search,
                                          const program_goal *goal, uint64_t run_limit) {
  SMEM_ASSERT(arena, !search->kernel->refusal && search->kernel->block_count);
  runner *runs = witness_new_runner(arena, search, goal);
  search_context *cx = SMEM_NEW(arena, search_context, 1);
  *cx = (search_context){.arena = arena,
                         .search = search,
                         .kernel = search->kernel,
                         .facts = runner_program(runs)->facts,
                         .space = runner_inputs(runs),
                         .run_limit = run_limit,
                         .runner = runs,
                         .sampler = witness_new_sampler(arena)};
  if (!cx->space->shape_is_guessed) return cx;
  cx->shapes = witness_plausible_shapes(cx);
  witness_prefer_best_shape(cx);
  return cx;
}

const bool *witness_suspected(smem_arena *arena, const smem_search *search) {
  bool *named = SMEM_NEW(arena, bool, search->kernel->inst_count);
  for (const smem_suspicion *s = search->suspicions;
       s < search->suspicions + search->suspicion_count; s++) {
    if (s->inst != SMEM_NONE) named[s->inst] = true;
    if (s->other != SMEM_NONE) named[s->other] = true;
  }
  return named;
}
