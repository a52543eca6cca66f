// Locations in global memory that the blocks of a grid share on purpose: the kernel loads and
// writes them through one expression, in which neither the thread nor the block has a part. Blocks
// that meet anywhere else may do so only because of inputs that the kernel is not meant for.
#ifndef SMEM_WITNESS_GRID_FLAGS_H
#define SMEM_WITNESS_GRID_FLAGS_H

#include "run/program.h"

// For each instruction: whether it loads a flag that the blocks along that axis share, and the
// program uses the value. Null if there is none.
const bool *witness_find_grid_flags(smem_arena *arena, const program *code, unsigned axis);

#endif
