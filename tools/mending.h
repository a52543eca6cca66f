// Trying again the compiles that nvcc accepts and Clang does not.
#ifndef SMEM_TOOLS_MENDING_H
#define SMEM_TOOLS_MENDING_H

#include "compile.h"

typedef outcome *job_runner(const request *request, const jobs *jobs, const drafts *drafts);

// Runs the jobs. One for nvcc that does not compile is run again with its slips corrected, for as
// long as that finds more. At last it is shown Clang's own macros, which its unit then names in
// "left_out".
outcome *run_mended(job_runner *run, const request *request, const jobs *all, const drafts *given);

#endif
