// Simple conditions on the block shape, for kernels whose launches do not settle it.
#ifndef SMEM_CHECK_SHAPES_H
#define SMEM_CHECK_SHAPES_H

#include "check/attempt.h"

typedef SMEM_LIST(scenario) scenarios;

// Every shape that the kernel's attributes allow.
scenario any_launch(const smem_kernel *kernel);

// Narrower versions of `base` that the kernel's author may have meant, the weakest first.
scenarios shape_candidates(const task *task, const scenario *base);

// `base` with the axes that the kernel never reads set to 1, where it allows that.
scenario flattened(const task *task, const scenario *base);

bool shape_is_fixed(const scenario *s);
bool same_shapes(const scenario *a, const scenario *b);

// "the block is one-dimensional and blockDim.x <= 256": what `narrow` adds to `base`, or null.
const char *describe_shapes(smem_arena *arena, const scenario *narrow, const scenario *base);

#endif
