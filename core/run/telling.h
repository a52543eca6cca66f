// Tells the observer, if there is one, what the lanes have done. Only its program has such steps.
#ifndef SMEM_RUN_TELLING_H
#define SMEM_RUN_TELLING_H

#include "run/cursor.h"

// False if the observer refuses the run.
bool run_tell_start(interpreter *m);
void run_tell(const cursor *c);
void run_tell_end(const interpreter *m);

// Fills in the time.
void run_tell_signal(const interpreter *m, run_signal signal);

#endif
