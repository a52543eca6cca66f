// What the rest of the trace may still learn about the launch.
#ifndef SMEM_TRACE_START_H
#define SMEM_TRACE_START_H

#include "trace/trace.h"

// For a formula that holds in every thread of a launch that completes: narrows the ranges of the
// launch's variables where it can, and returns the rest of the formula.
term *narrow_launch(trace *tr, term *formula);

#endif
