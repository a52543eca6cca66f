// A project's sources as `smem annotate` is changing them, in memory, and what the plugin says of
// them in that state.
#ifndef SMEM_TOOLS_WORKSPACE_H
#define SMEM_TOOLS_WORKSPACE_H

#include "compile.h"
#include "source.h"

typedef struct {
  const char *path;
  content original, text;
  content kept;        // what `text` goes back to
  const char *refusal; // why it must not change, or null
  bool takes_library_name;
  bool macros_only; // it is compiled together with a file that takes the name
  edits pending;
} source_file;

typedef struct {
  uint64_t state; // a hash of the changed files that the job reads
  outcome outcome;
} memo;

typedef struct {
  const request *request;
  jobs jobs;
  outcome *outcomes; // of each job, after `settle`
  SMEM_LIST(source_file *) files;
  json_t *file_indices;
  SMEM_LIST(memo) * memos; // for each job
} workspace;

// Compiles each job once, to learn which files it reads.
workspace open_workspace(const request *request);

// Null for a file that is not the project's own.
source_file *find_file(const workspace *workspace, const char *path);

// Makes the pending edits, and then those that the type rules ask for, until they ask no more.
void settle(workspace *workspace);

void keep_changes(workspace *workspace);
void undo_changes(workspace *workspace);

#endif
