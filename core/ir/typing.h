// What each operation demands of its own width, flags and immediate, and of its operands' widths.
#ifndef SMEM_IR_TYPING_H
#define SMEM_IR_TYPING_H

#include "ir/kernel.h"

// Null if the instruction is well typed; else what is wrong, as a predicate: "has no name". Its
// operation and the number of its operands must be valid, and the operands index `insts`.
const char *smem_type_error(const smem_kernel *kernel, const smem_inst *insts,
                            const smem_inst *inst);

#endif
