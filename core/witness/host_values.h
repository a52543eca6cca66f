// The values of a launch as functions of the host's free ones, and the way back: which free values
// give a wanted one.
#ifndef SMEM_WITNESS_HOST_VALUES_H
#define SMEM_WITNESS_HOST_VALUES_H

#include "witness/inputs.h"

// Fills `node_values` and `node_defined`.
void witness_evaluate_launch(input_space *space, const choice *chosen);

// Changes one variable so that the launch's `node` has the value. False if it finds none.
bool witness_solve(input_space *space, choice *chosen, smem_id node, uint64_t value);

// Changes variables until the host makes the launch, and it meets the search's condition. False if
// it finds none; `*work` grows by the nodes that were evaluated.
bool witness_reach_launch(input_space *space, choice *chosen, uint64_t *work);

#endif
