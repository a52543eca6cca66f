// What is at a path. Each is looked at once in a run.
#ifndef SMEM_TOOLS_PATH_STATE_H
#define SMEM_TOOLS_PATH_STATE_H

#include "base/digest.h"

typedef struct {
  char kind;             // SMEM_SAW_NOTHING, _FOLDER or _FILE; 0 for a device, or after an error
  const char *real_path; // null unless it is a folder or a file
  smem_digest contents;  // empty unless it is a file
} path_state;

const path_state *state_of_path(const char *path);

// Changes with a program or a library. A large one is known by its size and time, since reading it
// would take longer than all the rest of a cached run. Null if it is no file.
const char *stamp_of_program(const char *path);

#endif
