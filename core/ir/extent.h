// Which bytes an access covers, and what it means for them to be in bounds. The proof reads these
// definitions as terms and a run-time check as code, so that the two cannot differ.
#ifndef SMEM_IR_EXTENT_H
#define SMEM_IR_EXTENT_H

#include "ir/kernel.h"

typedef struct {
  smem_id inst; // that gives it, or SMEM_NONE if it is `constant`
  uint64_t constant;
} smem_quantity;

// `rows` runs of `bytes` bytes, which start `pitch` bytes apart. Only `bytes` is unsigned.
typedef struct {
  smem_quantity bytes, rows, pitch;
} smem_extent;

smem_extent smem_extent_of(const smem_kernel *kernel, const smem_inst *access);

// A number or a truth value, in the caller's own form.
typedef union {
  void *pointer;
  smem_id id;
} smem_number;

// Integers without overflow. `apply` gets SMEM_OP_ADD, SUB, MUL, SREM, SLE, AND and OR. A remainder
// counts only where its dividend is not negative and its divisor is positive.
typedef struct {
  void *context;
  smem_number (*constant)(void *context, int64_t value);
  smem_number (*apply)(void *context, smem_op op, smem_number a, smem_number b);
} smem_arithmetic;

// The elements of a claim. With more than one, the stride is positive.
typedef struct {
  smem_number count, stride, bytes;
} smem_elements;

// Whether `size` bytes, `distance` from the start of `room` bytes, lie among those.
smem_number smem_fits(const smem_arithmetic *in, smem_number distance, smem_number size,
                      smem_number room);
// The same for a claim's elements. Only where they touch may one access cover several.
smem_number smem_lies_on(const smem_arithmetic *in, smem_number distance, smem_number size,
                         smem_elements claim);
// Whether each element of `part`, which has some, lies on the claim.
smem_number smem_part_lies_on(const smem_arithmetic *in, smem_number distance, smem_elements part,
                              smem_elements claim);
// What a claim needs of its own count and stride. One of no elements is fine.
smem_number smem_is_valid_claim(const smem_arithmetic *in, smem_elements claim);

#endif
