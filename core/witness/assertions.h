// A launch that breaks an assertion or an assumption is no witness, even if it does so after the
// fault, or in another block.
#ifndef SMEM_WITNESS_ASSERTIONS_H
#define SMEM_WITNESS_ASSERTIONS_H

#include "witness/sightings.h"

// What the run that showed a fault may have missed.
typedef struct {
  bool are_late;        // one follows a shared access
  bool differ_by_block; // the block's index may decide one, or whether it is reached
} assertions;

assertions witness_find_assertions(const search_context *cx);

bool witness_passes_assertions(const search_context *cx, assertions all, const sighting *seen);

#endif
