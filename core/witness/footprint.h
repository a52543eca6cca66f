// How much of a kernel some runs exercise. Inputs that avoid a fault only by leaving out the code
// that has it say nothing in the kernel's favour.
#ifndef SMEM_WITNESS_FOOTPRINT_H
#define SMEM_WITNESS_FOOTPRINT_H

#include "witness/context.h"

typedef struct footprint footprint;

footprint *witness_new_footprint(const search_context *cx);
void witness_clear_footprint(footprint *f);

// As runner_try, and adds the run to the footprint.
const run_result *witness_track_run(footprint *f, const choice *inputs, run_controls controls);

bool witness_reaches(const footprint *f, smem_id inst);

// Whether `less` never gets to the instruction, or ends a loop with a barrier round it sooner.
bool witness_skips(const footprint *usual, const footprint *less, smem_id inst);

// Whether the instruction mostly reads what another thread wrote, but in `less` never.
bool witness_stops_sharing(const footprint *usual, const footprint *less, smem_id inst);

#endif
