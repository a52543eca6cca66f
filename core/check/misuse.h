// Looks for the faults that no verdict excludes: misaligned accesses, wrong masks, and the
// divergent barriers of a kernel that has no shared memory, and so gets no proof.
#ifndef SMEM_CHECK_MISUSE_H
#define SMEM_CHECK_MISUSE_H

#include "check/evidence.h"

typedef struct misuse_search misuse_search;

misuse_search *start_misuse_search(const task *task);

// Adds the findings of one launch, among those shapes. With `is_proved` the kernel has no race.
void search_misuses(misuse_search *m, const launch_runs *runs, const smem_condition *shapes,
                    bool is_proved);

// All of that, for a kernel without shared memory.
void search_bare_kernel(task task, smem_findings *findings);

#endif
