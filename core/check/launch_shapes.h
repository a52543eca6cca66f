// The block shapes that a launch can give.
#ifndef SMEM_CHECK_LAUNCH_SHAPES_H
#define SMEM_CHECK_LAUNCH_SHAPES_H

#include "check/shapes.h"

// Sets the shapes, for a launch that may be null. False if it can never succeed; if that is for the
// declared block, it adds a finding.
bool read_launch(const task *task, const smem_launch *launch, smem_condition *shapes,
                 smem_findings *findings);

// Whether the launch, which may be null, is shown to meet a condition whenever it has such a shape.
bool launch_meets(const task *task, const smem_launch *launch, const smem_condition *shapes,
                  const conditions *any_of);

// For a kernel whose launches can none of them happen: it is still meant for their block.
void keep_to_written_block(const smem_kernel *kernel, smem_condition *shapes);

// For a kernel with nothing to prove: adds the launches that contradict its declared block.
void check_launches(const task *task, smem_findings *findings);

enum { FEW_WIDTHS = 16 };

// A launch that passes its caller's block on gets a condition for that caller, as does one whose
// block is not followed. One that makes the shape itself, or admits just a few, is to blame for a
// shape that races.
bool chooses_block(smem_arena *arena, const smem_launch *launch, const smem_condition *shapes);

#endif
