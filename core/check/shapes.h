// Simple conditions on the block shape, for kernels whose launches do not settle it.
#ifndef SMEM_CHECK_SHAPES_H
#define SMEM_CHECK_SHAPES_H

#include "check/attempt.h"

// Every shape that the kernel's attributes allow.
smem_condition any_launch(const smem_kernel *kernel);

// Narrower versions of `base` that the kernel's author may have meant, the weakest first.
conditions shape_candidates(const task *task, const smem_condition *base);

// `base` with the axes that the kernel never reads set to 1, where it allows that.
smem_condition flattened(const task *task, const smem_condition *base);

bool shape_is_fixed(const smem_condition *c);
smem_condition with_block(smem_condition c, const unsigned block[3]);

#endif
