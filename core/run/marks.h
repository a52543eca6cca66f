// The marks of the language and the library: assumptions, checks, uniformity, claims and releases.
#ifndef SMEM_RUN_MARKS_H
#define SMEM_RUN_MARKS_H

#include "run/cursor.h"

// It needs no reset.
struct uniform_table *run_new_uniform_table(smem_arena *arena);

// The lanes are given up at any operation that is no mark.
void run_mark(cursor *c);

#endif
