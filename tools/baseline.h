// A baseline holds the findings that a project has accepted for now, and each kernel's verdict.
#ifndef SMEM_TOOLS_BASELINE_H
#define SMEM_TOOLS_BASELINE_H

#include "base.h"

json_t *make_baseline(const json_t *results);

// Takes what make_baseline gave, or whole results; ends the program for anything else.
json_t *read_baseline(const char *path);

// Ends the program if `output`, which may be null, names a baseline.
void spare_baseline(const char *output);

// Sets "known" on each finding, "new_in" on those that are new in some kernels, and "lost_proof" on
// each kernel.
void compare_with_baseline(json_t *results, const json_t *baseline);

#endif
