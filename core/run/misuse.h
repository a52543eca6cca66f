// Addresses that are off their alignment, and masks that do not fit the lanes that make a call.
#ifndef SMEM_RUN_MISUSE_H
#define SMEM_RUN_MISUSE_H

#include "run/locate.h"

static inline bool run_doubts_address(const cursor *c) {
  const uint8_t *doubtful = c->m->code->goal.doubtful_addresses;
  return doubtful && doubtful[c->at->id];
}

void run_check_alignment(cursor *c, unsigned lane, const target *to, access_kind kind);

// For lanes that arrive at a call with a mask.
void run_check_own_bits(cursor *c);
// Called when no lane can run. Returns whether a call waits for a lane that can never come.
bool run_find_absent_lanes(interpreter *m);

#endif
