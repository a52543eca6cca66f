// The rules on chunks that only a trace can decide. Breaking one is certain, and needs no witness.
#ifndef SMEM_PROOF_OWNERSHIP_H
#define SMEM_PROOF_OWNERSHIP_H

#include "base/finding.h"
#include "trace/question.h"

typedef struct {
  // SMEM_TAG_DEREF_MUT for a write that is not through a chunk, and SMEM_TAG_SCOPE for a claim that
  // reaches outside the one that it is taken from.
  smem_tag tag;
  smem_id inst, object;
} breach;

typedef SMEM_LIST(breach) breaches;

// Both add to the list, in `arena`.
void find_direct_writes(smem_arena *arena, const trace *tr, breaches *found);
void find_growing_claims(smem_arena *arena, inquiry *in, breaches *found);

#endif
