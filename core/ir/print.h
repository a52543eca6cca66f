// The kernel IR as text, for debugging and for tests.
#ifndef SMEM_IR_PRINT_H
#define SMEM_IR_PRINT_H

#include "base/arena.h"
#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

// Null if memory is exhausted.
const char *smem_print_kernel(smem_arena *arena, const smem_kernel *kernel);

#ifdef __cplusplus
}
#endif

#endif
