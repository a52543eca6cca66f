// Finds a launch that the host can make with more dynamic bytes than it may.
#ifndef SMEM_LAYOUT_MOST_BYTES_H
#define SMEM_LAYOUT_MOST_BYTES_H

#include "base/arena.h"
#include "ir/kernel.h"

typedef struct {
  uint64_t bytes, allowed;
  const char *given; // the values that lead there, in words; or null
} smem_excess;

// `allowed` is a value of the launch, or SMEM_NONE for `fixed`. A size that nothing bounds is no
// excess, and neither is one that the host compares with a value that is not known. The arena must
// be guarded.
bool smem_find_excess(smem_arena *arena, const smem_launch *launch, smem_id allowed, uint64_t fixed,
                      smem_excess *found);

#endif
