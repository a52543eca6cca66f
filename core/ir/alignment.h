// Which accesses the arithmetic of their addresses alone shows to be aligned.
#ifndef SMEM_IR_ALIGNMENT_H
#define SMEM_IR_ALIGNMENT_H

#include "base/arena.h"
#include "ir/kernel.h"

// For each instruction: bit N is set if operand N may be off its alignment. Objects and buffers are
// taken to start at a multiple of 16 bytes.
const uint8_t *smem_doubtful_addresses(smem_arena *arena, const smem_kernel *kernel);

#endif
