// Where no launch says which block shape a kernel is for, guesses the one its author meant: of the
// usual shapes and those that its arrays suggest, the one that fills them and does least harm.
#ifndef SMEM_WITNESS_BLOCK_GUESS_H
#define SMEM_WITNESS_BLOCK_GUESS_H

#include "witness/context.h"

block_shapes witness_plausible_shapes(const search_context *cx);

// Runs those of `cx->shapes` that it has time for, and has the sampler use the best.
void witness_prefer_best_shape(const search_context *cx);

#endif
