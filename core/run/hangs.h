#ifndef SMEM_RUN_HANGS_H
#define SMEM_RUN_HANGS_H

#include "run/cursor.h"

// Called when no lane will ever run again. Blames one of the waits, if it is certain of them all.
void run_report_hang(interpreter *m);

#endif
