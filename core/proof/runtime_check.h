// What the proof leaves to be tested while the kernel runs.
#ifndef SMEM_PROOF_RUNTIME_CHECK_H
#define SMEM_PROOF_RUNTIME_CHECK_H

#include "base/place.h"

// A run-time check to put before an instruction. On an access it keeps the address operand inside
// its object and its claim; on SMEM_OP_ASSUME and SMEM_OP_CHECK it tests the condition; on
// SMEM_OP_CLAIM it tests that the count and the stride are positive.
typedef struct {
  smem_id inst;
  uint32_t operand; // which operand is the address
  // The object that the address is in. SMEM_NONE if that depends on the path: the check then has
  // to follow the pointer's origin, and passes for memory that is not an annotated object.
  smem_id object;
  bool in_object; // whether the object's bounds need checking
  smem_id claim;  // the SMEM_OP_CLAIM whose elements it must stay on, or SMEM_NONE
  const smem_place *place;
  const char *text; // what is checked: "the index into 'table'"
} smem_runtime_check;

#endif
