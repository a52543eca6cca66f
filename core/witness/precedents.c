#include "witness/precedents.h"

#include "witness/sampling.h"
#include "witness/sightings.h"

#include <string.h>

// Variables of one name are told apart by their order.
static void digest_variables(const input_space *space, uint64_t *digests) {
  for (unsigned v = 0; v < space->count; v++) {
    uint64_t digest = space->variables[v].bits;
    for (const char *letter = space->variables[v].name; letter && *letter; letter++)
      digest = digest * 31 + (unsigned char)*letter;
    digest = mix_bits(digest + (space->doubtful >> v & 1));
    for (unsigned earlier = 0; earlier < v; earlier++) digest += digests[earlier] == digest;
    digests[v] = digest;
  }
}

// Of all guesses, only this one tells another instantiation's block.
static bool has_warp_rows(const search_context *cx, const choice *inputs) {
  const run_setup setup = witness_setup_of(cx->space, inputs);
  return cx->space->launch && setup.block[0].bits == SMEM_WARP_SIZE &&
         thread_count_of(&setup) == cx->kernel->max_threads;
}

const smem_recipe *witness_recipe_of(const search_context *cx, const choice *inputs) {
  if ((cx->space->shape_is_guessed && !has_warp_rows(cx, inputs)) || inputs->rival.exists)
    return NULL;
  smem_recipe *recipe = SMEM_NEW(cx->arena, smem_recipe, 1);
  choice *kept = &recipe->inputs;
  digest_variables(cx->space, recipe->variables);
  memcpy(kept->values, inputs->values, cx->space->count * sizeof *kept->values);
  memcpy(kept->grid, inputs->grid, sizeof kept->grid);
  memcpy(kept->block_index, inputs->block_index, sizeof kept->block_index);
  kept->pattern = inputs->pattern;
  kept->data_value = inputs->data_value;
  kept->order = inputs->order;
  kept->idle_warps = inputs->idle_warps;
  kept->abridges = inputs->abridges;
  return recipe;
}

bool witness_follow_recipe(const search_context *cx, const smem_recipe *recipe, choice *inputs) {
  input_space *space = cx->space;
  if (space->shape_is_guessed) return false;
  uint64_t own[MAX_VARIABLES];
  digest_variables(space, own);
  *inputs = recipe->inputs;
  for (unsigned v = 0; v < space->count; v++) {
    unsigned known = 0;
    while (known < MAX_VARIABLES && recipe->variables[known] != own[v]) known++;
    if (known == MAX_VARIABLES && (space->doubtful & VARIABLE_BIT(v))) return false;
    inputs->values[v] = known < MAX_VARIABLES ? recipe->inputs.values[known] : DEFAULT_VALUE;
  }
  witness_set_shape(space, inputs, space->fixed_block);
  return witness_try_nearby(cx, inputs, run_for(0));
}

bool witness_same_recipe(const smem_recipe *a, const smem_recipe *b) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): zero padding
  return a == b || (a && b && memcmp(a, b, sizeof *a) == 0);
}

static bool is_at(const search_context *cx, smem_id inst, const smem_place *place) {
  return inst != SMEM_NONE &&
         witness_same_calls(smem_user_place(cx->kernel->insts[inst].place), place);
}

const smem_precedent *witness_precedent_of(const search_context *cx, const fault *found,
                                           const smem_recipe *followed) {
  const smem_precedents *all = cx->search->precedents;
  const smem_tag tag = witness_tag_of(cx, found);
  for (const smem_precedent *p = all->items; p < all->items + all->count; p++) {
    if (p->tag != tag || !(p->folded || witness_same_recipe(p->recipe, followed))) continue;
    if (found->kind != FAULT_RACE
            ? is_at(cx, found->inst, p->place)
            : (is_at(cx, found->inst, p->place) && is_at(cx, found->other, p->other)) ||
                  (is_at(cx, found->inst, p->other) && is_at(cx, found->other, p->place)))
      return p;
  }
  return NULL;
}
