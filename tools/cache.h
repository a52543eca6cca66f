// The cache of whole compiles. The plugin keeps its results for single kernels in the same folder
// (check/recall.h).
#ifndef SMEM_TOOLS_CACHE_H
#define SMEM_TOOLS_CACHE_H

#include "base/digest.h"
#include "compile.h"

// The folder, made if need be. Null if there is to be no cache.
const char *open_cache(const request *request);

// Stands for this program and its plugin.
const char *own_build(void);

// For each job, the key of all that decides its compile besides what that looks up: empty if it is
// not known. It runs Clang's driver, and so needs the scratch folder.
smem_digest *keys_of_jobs(const request *request, const jobs *all, const drafts *drafts,
                          const char *scratch);

bool recall_outcome(const job *job, smem_digest key, outcome *outcome);

// `lookups` is the file that the compile wrote (report/lookups.h). Nothing is kept if any of those
// has changed since. What lies in `scratch` is part of the key.
void keep_outcome(const job *job, smem_digest key, const outcome *outcome, const char *lookups,
                  const char *scratch);

#endif
