// What a load gets from global memory that nothing has written, by the run's setup.
#ifndef SMEM_RUN_MADE_UP_DATA_H
#define SMEM_RUN_MADE_UP_DATA_H

#include "run/cursor.h"

uint64_t run_made_up_value(const cursor *c, unsigned lane, uint64_t address, unsigned bytes);

#endif
