// Chooses inputs: a few seeds that expose most faults, the solver's leads, random changes near
// the kernel's own constants, and repairs where a launch or an assertion rejects a choice. The
// sampler holds the random numbers, which are seeded, and the shape to use where that is guessed.
#ifndef SMEM_WITNESS_SAMPLING_H
#define SMEM_WITNESS_SAMPLING_H

#include "witness/context.h"

// Of the seeds, one has sizes that are multiples of the block, and one has sizes that are not.
enum { SEED_COUNT = 15, ROUND_SEED = 3, RAGGED_SEED = 1 };

struct sampler *witness_new_sampler(smem_arena *arena);
void witness_prefer_shape(const search_context *cx, const unsigned block[3]);
const unsigned *witness_preferred_shape(const search_context *cx);
// Below `bound`.
uint64_t witness_random(const search_context *cx, uint64_t bound);

// What these give need not be possible.
choice witness_seed(const search_context *cx, unsigned number);
choice witness_sized_seed(const search_context *cx, int64_t size);
choice witness_follow_lead(const search_context *cx, const smem_hints *lead);
void witness_mutate(const search_context *cx, choice *inputs);

// Tries the inputs, and changes them as little as it can until they are possible; else null.
const run_result *witness_try_nearby(const search_context *cx, choice *inputs,
                                     run_controls controls);

#endif
