// What there is to compile: each file of a request, for each of its architectures.
#ifndef SMEM_TOOLS_JOBS_H
#define SMEM_TOOLS_JOBS_H

#include "request.h"

typedef struct {
  const char *file, *directory, *architecture; // the paths are absolute
  const char *input;                           // what to give Clang: `file`, or a link to it
  const char *target;                          // CMake's; null for none, or for several
  const char *toolkit;                         // or null
  strings command;                             // Clang and its flags, without the file
  const char *error;                           // why there is no command, or null
  bool for_nvcc;                               // CUDA in nvcc's dialect
  bool is_host;                                // no CUDA, though Clang reads it as device code
  bool is_fortran; // it has an error for a command, so its calls pass unknown values
  bool is_c;       // Clang reads it as C++, so its names may be mangled where the build's are not
  json_t *links;   // what to tell it of the other files (report/links.h), or null
} job;

typedef struct {
  job *items;
  size_t count, capacity;
  json_t *left_out; // from plan_jobs: the files and architectures that have no job
} jobs;

// There is at least one.
jobs plan_jobs(const request *request);

// The jobs of each other C, C++, CUDA or Fortran command of the database.
jobs plan_bystanders(const request *request);

#endif
