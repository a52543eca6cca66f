// Checks that a kernel is what kernel.h and opcodes.def promise, so that no analysis has to.
#ifndef SMEM_IR_VERIFY_H
#define SMEM_IR_VERIFY_H

#include "base/arena.h"
#include "ir/kernel.h"

// Returns only if it is; else it calls smem_fail, so the arena must be guarded. Takes linear time.
void smem_verify_kernel(smem_arena *arena, const smem_kernel *kernel);

#endif
