// The operations that only compute a value. Each result carries what its operands rest on, and an
// address keeps its region through the arithmetic that can be done on it as an integer.
#ifndef SMEM_RUN_COMPUTE_H
#define SMEM_RUN_COMPUTE_H

#include "run/cursor.h"

void run_compute(cursor *c);

#endif
