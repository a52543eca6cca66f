// Asks a trace about the faults that no proof excludes, so that runs look only where one can be.
#ifndef SMEM_PROOF_LEADS_H
#define SMEM_PROOF_LEADS_H

#include "proof/suspect.h"

typedef SMEM_LIST(smem_suspicion) suspicions;

// `doubts` has, for each instruction, bit N set to ask about smem_tag N: _MISALIGNED, _MASK or
// _DIVERGENCE. Adds a suspicion for each that is not refuted. The slice has SLICE_MASKS.
void find_leads(smem_arena *arena, trace *tr, const uint32_t *doubts, bool wants_values,
                suspicions *found);

#endif
