// Where a kernel's shared objects lie.
#ifndef SMEM_LAYOUT_PLACEMENT_H
#define SMEM_LAYOUT_PLACEMENT_H

#include "base/finding.h"
#include "ir/kernel.h"

typedef struct {
  uint64_t *offsets;  // for each object; the dynamic ones start after the static ones
  uint64_t total;     // static bytes, with padding
  uint64_t least;     // the same, under the luckiest order that the optimiser may lead to
  uint64_t alignment; // of the whole
  uint64_t limit;     // the most bytes, static and dynamic, that a block can have on `gpu`
  unsigned gpu;
  bool overlaps; // some objects take the bytes of released ones
} smem_placement;

// Fills `placement`, and adds a SMEM_TAG_LIMIT finding if the static objects, or they and a
// launch's constant dynamic bytes, surely exceed the limit of `gpu`. `may_share[a * object_count +
// b]` says that two objects' lives are disjoint; null if none are. `arena` is guarded.
void smem_place_objects(smem_arena *arena, const smem_kernel *kernel, unsigned gpu,
                        const bool *may_share, smem_placement *placement, smem_findings *findings);

// A copy whose dynamic objects have the `shift` that they get if the optimiser drops no object.
const smem_kernel *smem_with_extern_shifts(smem_arena *arena, const smem_kernel *kernel);

// Adds a SMEM_TAG_UNPROVEN finding unless the `checked` dynamic objects surely start together. No
// proof may rest on a shift without it.
void smem_report_unsure_starts(smem_arena *arena, const smem_kernel *kernel, const bool *checked,
                               smem_findings *findings);

#endif
