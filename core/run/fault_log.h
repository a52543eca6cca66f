// The faults of a run: the first of each kind at each pair of instructions.
#ifndef SMEM_RUN_FAULT_LOG_H
#define SMEM_RUN_FAULT_LOG_H

#include "run/cursor.h"

struct fault_log *run_new_fault_log(smem_arena *arena, const smem_kernel *kernel);
void run_reset_fault_log(interpreter *m);

// The run's fault of that kind at those instructions, which is `found` if it had none; or null if
// there is no room. Valid until the next is added.
fault *run_add_fault(interpreter *m, const fault *found);

bool run_has_raced(const interpreter *m);
bool run_has_fault_at(const interpreter *m, smem_id inst);

// Once the run has ended: gives each fault what the others tell of it.
void run_close_fault_log(interpreter *m);

#endif
