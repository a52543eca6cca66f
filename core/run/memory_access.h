// Loads, stores, atomics and copies, in all the address spaces.
#ifndef SMEM_RUN_MEMORY_ACCESS_H
#define SMEM_RUN_MEMORY_ACCESS_H

#include "run/cursor.h"

// Any operation of SMEM_KIND_ACCESS.
void run_access(cursor *c);

#endif
