// What the proof tells the search for a witness.
#ifndef SMEM_IR_HINT_H
#define SMEM_IR_HINT_H

#include "base/finding.h"
#include "ir/kernel.h"

// A value that the solver believes to lead to a fault.
typedef struct {
  // SMEM_OP_BLOCK_DIM, _BLOCK_IDX, _GRID_DIM: `index` is the axis. SMEM_OP_PARAM: the parameter.
  // SMEM_OP_INPUT: an instruction of the launch. SMEM_OP_LOAD: a load from global memory.
  smem_op op;
  smem_id index;
  smem_id thread; // for a load, the rank of the thread that gets the value; SMEM_NONE for all
  uint64_t value;
} smem_hint;

typedef SMEM_LIST(smem_hint) smem_hints;

// A fault that the proof could not exclude.
typedef struct {
  smem_tag tag;
  smem_id inst, other; // `other` is a race's other access or what follows a barrier; or SMEM_NONE
  smem_hints lead;     // may be empty
} smem_suspicion;

#endif
