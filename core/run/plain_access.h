// The short way through the commonest step: a load or store that stays inside a shared object,
// reads only what was written, and rests on no guess. memory_access.c takes the rest.
#ifndef SMEM_RUN_PLAIN_ACCESS_H
#define SMEM_RUN_PLAIN_ACCESS_H

#include "run/cursor.h"

// Returns the lanes that it leaves alone.
lane_set run_access_plainly(cursor *c, lane_set lanes);

#endif
