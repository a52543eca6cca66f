// What the generated code says of a kernel's instructions besides their meaning: which values a
// run-time check can get at, and what the source has promised the optimiser.
#ifndef SMEM_IR_GENERATED_H
#define SMEM_IR_GENERATED_H

#include "ir/kernel.h"

typedef enum {
  SMEM_PROMISE_RESTRICT, // on a parameter
  SMEM_PROMISE_PURE,
  SMEM_PROMISE_CONST,
} smem_promise_kind;

// A helper's promise about memory, for one call. The optimiser takes it to cover other threads.
typedef struct {
  smem_promise_kind kind;
  const char *function, *symbol;
  uint32_t parameter;
  bool is_traced; // else the helper has no places, and may hold any instruction
} smem_promise;

typedef enum { SMEM_MAYBE_THROUGH, SMEM_THROUGH, SMEM_NOT_THROUGH } smem_parameter_use;

typedef struct {
  smem_id promise;
  smem_parameter_use use; // of the promise's parameter, by an access
} smem_promise_use;

typedef struct {
  smem_id statement;    // the same for all that were made from one; SMEM_NONE for none
  bool is_result;       // its value is there once the statement has run
  const char *assembly; // the statement's text, or null
  bool is_volatile, clobbers_memory;
  uint32_t promise_count; // of the calls that an effect is inside
  const smem_promise_use *promises;
} smem_generated_inst;

typedef struct smem_generated {
  const smem_generated_inst *insts;
  uint32_t promise_count;
  const smem_promise *promises;
} smem_generated;

#endif
