// Where the shape of the code alone allows a fault that is left to runs.
#ifndef SMEM_CHECK_DOUBTS_H
#define SMEM_CHECK_DOUBTS_H

#include "base/finding.h"
#include "ir/addresses.h"

// Each adds to `doubts`, which has bit N for smem_tag N for each instruction, and returns the union
// of what it added.

// SMEM_TAG_MISALIGNED. `doubtful` is as in ir/alignment.h.
uint32_t doubt_alignments(const smem_addresses *all, const uint8_t *doubtful, uint32_t *doubts);
// SMEM_TAG_MASK, and with `barriers` SMEM_TAG_DIVERGENCE.
uint32_t doubt_meetings(smem_arena *arena, const smem_kernel *kernel, bool barriers,
                        uint32_t *doubts);

#endif
