#ifndef SMEM_RUN_NAMED_BARRIERS_H
#define SMEM_RUN_NAMED_BARRIERS_H

#include "run/cursor.h"

struct named_barriers *run_new_named_barriers(smem_arena *arena);
void run_reset_named_barriers(interpreter *m);
void run_keep_named_clocks(const interpreter *m);

void run_arrive_at_named(cursor *c);
// The threads that have come in the round in hand.
unsigned run_named_arrivals(const interpreter *m, unsigned block, uint64_t number);

#endif
