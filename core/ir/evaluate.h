// The values of the kernel IR's pure operations on constants. Values are zero-extended to 64 bits.
#ifndef SMEM_IR_EVALUATE_H
#define SMEM_IR_EVALUATE_H

#include "ir/integer_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

// False for a width other than 32 or 64, and for a conversion to an integer that is out of range.
bool smem_evaluate_float(smem_float_op op, unsigned bits, unsigned operand_bits, uint64_t a,
                         uint64_t b, uint64_t *result);

// The bit pattern of `value` as a floating-point number of 32 or 64 bits, and back.
uint64_t smem_float_bits(double value, unsigned bits);
double smem_float_value(uint64_t pattern, unsigned bits);

// An integer operation, a select, a floating-point operation or a constant, whose operands index
// `insts` and `values`. False as above, and for any other instruction.
bool smem_evaluate_inst(const smem_inst *insts, smem_id id, const uint64_t *values,
                        uint64_t *result);

#ifdef __cplusplus
}
#endif

#endif
