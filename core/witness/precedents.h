// What the searches of a template's earlier instantiations have found. The same inputs mostly show
// the same fault in the next one, and a run that shows it needs no more runs to be believed.
#ifndef SMEM_WITNESS_PRECEDENTS_H
#define SMEM_WITNESS_PRECEDENTS_H

#include "witness/context.h"

// The inputs of a witness. It holds no pointer, and its padding is zero.
typedef struct smem_recipe {
  uint64_t variables[MAX_VARIABLES]; // a digest of each
  choice inputs;
} smem_recipe;

// Null if the inputs would mean nothing in another kernel.
const smem_recipe *witness_recipe_of(const search_context *cx, const choice *inputs);
// False if this search has doubts of its own, which the recipe's has not settled.
bool witness_follow_recipe(const search_context *cx, const smem_recipe *recipe, choice *inputs);
bool witness_same_recipe(const smem_recipe *a, const smem_recipe *b);

// One with the fault's places and tag that was shown by these very inputs, or folded; else null.
const smem_precedent *witness_precedent_of(const search_context *cx, const fault *found,
                                           const smem_recipe *followed);

#endif
