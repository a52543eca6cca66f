// A project's sources with edits that are being tried, in memory, and what the plugin says of them
// in that state. Every edit and offset refers to a file's text as it was read.
#ifndef SMEM_TOOLS_WORKSPACE_H
#define SMEM_TOOLS_WORKSPACE_H

#include "compile.h"
#include "source.h"

typedef struct {
  const char *path;
  content original;
  const char *refusal; // why it must not change, or null
  edits wanted;        // for the next trial
  edits made;          // in the last
  content text;        // with those
  offsets lines;       // of `text`; made when first needed, like the next
  scanned *scanned;
} source_file;

typedef struct {
  uint64_t state; // a hash of the changed files that the job reads
  outcome outcome;
} memo;

typedef struct {
  const request *request;
  jobs jobs;
  outcome *outcomes; // of each job, in the last trial
  SMEM_LIST(source_file *) files;
  json_t *file_indices;
  SMEM_LIST(memo) * memos; // for each job
} workspace;

// The first is how a compiler sees annotated code, and the second how `smem check` sees a project.
typedef enum { FILE_BY_FILE, AS_ONE_PROGRAM } view;

// Compiles each job, to learn which files it reads.
workspace open_workspace(const request *request, view view);

// The changed texts of the last trial.
drafts drafts_of(const workspace *workspace);

// Null for a file that is not the project's own.
source_file *find_file(const workspace *workspace, const char *path);

// The tokens of the original text.
const scanned *tokens_of(source_file *file);

// Gives each file its `wanted` edits and no others, empties those lists, and brings the outcomes up
// to date. No job is compiled twice in one state.
void try_edits(workspace *workspace);

typedef struct {
  source_file *file; // null if the place is in none of the project's files
  size_t offset;
  const edit *within; // the edit that wrote the text at that place, or null
} spot;

// Where a place of the last trial lies. Lines and columns count from 1, the latter in bytes.
spot spot_at(const workspace *workspace, const char *path, size_t line, size_t column);
spot spot_of(const workspace *workspace, const json_t *place);

// Prints the last trial's edits as a diff or, with --write, makes them in all the files or in none.
// Returns how many files they change.
size_t deliver_edits(const workspace *workspace);

#endif
