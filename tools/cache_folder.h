// Where the cache lies, and how large it may grow.
#ifndef SMEM_TOOLS_CACHE_FOLDER_H
#define SMEM_TOOLS_CACHE_FOLDER_H

#include "request.h"

// Absolute. Null under --no-cache, or if the default folder cannot be made.
const char *make_cache_folder(const request *request);

// From now on the program ends by removing the entries that were used longest ago, as far as the
// folder is too large.
void trim_cache_at_exit(void);

#endif
