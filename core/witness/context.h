// What stays fixed through one search. All that changes belongs to the runner or to the sampler,
// and is reached only through their headers.
#ifndef SMEM_WITNESS_CONTEXT_H
#define SMEM_WITNESS_CONTEXT_H

#include "witness/runner.h"

enum { MAX_SHAPES = 32 };

typedef struct {
  unsigned count, items[MAX_SHAPES][3];
} block_shapes;

typedef struct {
  smem_arena *arena;
  const smem_search *search;
  const smem_kernel *kernel;
  const kernel_facts *facts;
  input_space *space;
  uint64_t run_limit;  // the steps of the longest run that is worth making
  block_shapes shapes; // the plausible ones, where the shape is guessed; else none
  runner *runner;
  struct sampler *sampler;
} search_context;

// For each instruction: whether a suspicion names it.
const bool *witness_suspected(smem_arena *arena, const smem_search *search);

// The kernel must have code. Guessing the block's shape takes some runs.
const search_context *witness_new_context(smem_arena *arena, const smem_search *search,
                                          const program_goal *goal, uint64_t run_limit);

#endif
