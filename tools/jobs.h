// What there is to compile: each file of a request, for each of its architectures.
#ifndef SMEM_TOOLS_JOBS_H
#define SMEM_TOOLS_JOBS_H

#include "request.h"

typedef struct {
  const char *file, *directory, *architecture; // the paths are absolute
  const char *toolkit;                         // or null
  strings command;                             // Clang and its flags, without the file
  const char *error;                           // why there is no command, or null
  bool for_nvcc;
} job;

typedef SMEM_LIST(job) jobs;

// There is at least one.
jobs plan_jobs(const request *request);

#endif
