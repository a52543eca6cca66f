// Loads whose value the trace has modelled although nothing else proves them free of races.
#ifndef SMEM_PROOF_TRUSTED_LOADS_H
#define SMEM_PROOF_TRUSTED_LOADS_H

#include "order/gaps.h"

typedef struct {
  bool any;             // the trace has to be made again
  bool other_blocks;    // are why, for one of them
  bool relies_on_types; // a load is trusted only since the kernel stores another type
} distrust;

// Marks those as `racy` that a write of the kernel may run beside, in any block.
distrust distrust_contested_loads(inquiry *in, barrier_index *index);

#endif
