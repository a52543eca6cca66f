// Finds the simplest condition under which a kernel is proved, where its launch is not known.
#ifndef SMEM_CHECK_INFERENCE_H
#define SMEM_CHECK_INFERENCE_H

#include "check/evidence.h"

// Set the first three fields, and zero the rest.
typedef struct {
  const launch_runs *runs;
  scenario base;         // to be narrowed
  const outcome *failed; // under `base`
  smem_rehearsal *rehearsal;
} inference;

// Only that the block has no axis that the kernel never reads.
bool infer_flat(inference *in, proof *result);

// Both give the weakest condition that they find, and none that is degenerate.
bool infer_shape(inference *in, proof *result);
// It narrows the shape too if `with_shape`, and if that is needed.
bool infer_requirement(inference *in, bool with_shape, proof *result);

// Whether a run shows that no proof exists under that condition.
bool is_hopeless(inference *in, const smem_condition *given);

// Leaves out the blocks that would overrun an object in any case.
void narrow_to_bounds(const task *task, proof *p);

// Roles hang if they take a first round for granted, or that their cluster has the same rounds.
// Where no run shows that, it asks for a positive size, or for blocks that agree. `result` is left
// alone on failure.
bool infer_rounds(inference *in, proof *result);

#endif
