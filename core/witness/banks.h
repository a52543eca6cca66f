// Bank conflicts of recorded requests, and the layouts that remove them.
#ifndef SMEM_WITNESS_BANKS_H
#define SMEM_WITNESS_BANKS_H

#include "run/run.h"
#include "witness/picture.h"

// The requests of one access in the source.
typedef struct {
  SMEM_LIST(warp_request) requests;
  smem_id object;
  unsigned degree; // of the worst
  size_t worst;
} access_requests;

// How many turns the worst part of the request takes; 1 if it has no conflict. `words` gets the
// distinct words of each bank in that part, unless it is null.
unsigned witness_bank_degree(const warp_request *request, uint8_t words[SMEM_BANK_COUNT]);

// In words, a padding or swizzle under which `accesses[chosen]` has no conflict and no other
// access to its object gets worse; null if none is found.
const char *witness_bank_remedy(smem_arena *arena, const smem_object *object,
                                const access_requests *accesses, size_t count, size_t chosen);

#endif
