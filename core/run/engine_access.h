// The bytes that an engine accesses for the cursor's instruction.
#ifndef SMEM_RUN_ENGINE_ACCESS_H
#define SMEM_RUN_ENGINE_ACCESS_H

#include "run/cursor.h"

void run_bulk_access(cursor *c, unsigned lane, scalar address, scalar bytes, unsigned engine);
void run_read_operand(cursor *c, unsigned lane, unsigned engine);

#endif
