// The dynamic bytes of a kernel's launches, against the host's opt-in and against the GPU.
#ifndef SMEM_LAYOUT_LAUNCH_LIMIT_H
#define SMEM_LAYOUT_LAUNCH_LIMIT_H

#include "layout/placement.h"

void smem_check_launch_limits(smem_arena *arena, const smem_kernel *kernel,
                              const smem_placement *placement, smem_findings *findings);

#endif
