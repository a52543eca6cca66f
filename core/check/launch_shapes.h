// The block shapes that a launch can give.
#ifndef SMEM_CHECK_LAUNCH_SHAPES_H
#define SMEM_CHECK_LAUNCH_SHAPES_H

#include "check/shapes.h"

// Sets the shapes, for a launch that may be null. False if it can never succeed; if that is for the
// declared block, it adds a finding.
bool read_launch(const task *task, const smem_launch *launch, scenario *shapes,
                 smem_findings *findings);

// For a kernel with nothing to prove: adds the launches that contradict its declared block.
void check_launches(const task *task, smem_findings *findings);

#endif
