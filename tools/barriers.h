// The barriers that the plugin proposes, as edits of a workspace.
#ifndef SMEM_TOOLS_BARRIERS_H
#define SMEM_TOOLS_BARRIERS_H

#include "workspace.h"

typedef struct {
  source_file *file;
  bool is_for_block;
  edit call, closing, opening; // the text of a brace that is not needed, or is in the call, is null
} barrier;

typedef SMEM_LIST(barrier) barriers;

// Compiles the last trial again, for the kernels that `symbols` has for each job. Returns an
// outcome for each job.
const outcome *ask_for_repairs(const workspace *workspace, const strings *symbols);

// Those in a kernel of such an outcome. Sets `*obstacle` if one cannot be written.
barriers barriers_proposed(const workspace *workspace, const json_t *kernel, const char **obstacle);

// Of two in one place, the stronger stays.
void add_barrier(barriers *all, barrier one);

// For the next trial.
void want_barriers(barriers *all);

#endif
