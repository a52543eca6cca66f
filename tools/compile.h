// Runs jobs, and collects what the plugin reported of each.
#ifndef SMEM_TOOLS_COMPILE_H
#define SMEM_TOOLS_COMPILE_H

#include "files.h"
#include "jobs.h"

typedef struct {
  // A unit of the plugin's report. One that did not compile also has "errors".
  json_t *unit;
  const char *log;      // what Clang printed
  strings sources;      // the file, and the headers it read that are not system headers
  json_t *links;        // its answer, if the job has links and it compiled
  json_t *surroundings; // from compile_program: the links with all that other files have told
  bool is_late;         // it passed --timeout
} outcome;

// A text that the compiler is to see in place of a file.
typedef struct {
  const char *path;
  content text;
} draft;

typedef SMEM_LIST(draft) drafts;

// One outcome for each job. With `trial`, those drafts stand in. A job
// for nvcc that does not compile is tried again with its files corrected. A trial or a
// mere reading that passes --timeout ends the program, since no result would show it.
outcome *compile(const request *request, const jobs *all, const drafts *trial);

// How many of a unit's findings, in kernels or not, stop its compile.
size_t count_errors(const json_t *unit);

// Whether a line of a log begins an error.
bool is_error(const char *line);

#endif
