// The files of a program, what their parses have told, and which of them may be linked together.
#ifndef SMEM_TOOLS_LINKAGE_H
#define SMEM_TOOLS_LINKAGE_H

#include "compile.h"

typedef struct {
  job job;
  outcome *checked;     // null for a bystander
  json_t *alone;        // its links from the first check
  json_t *links;        // the latest; null if it has not been parsed, or did not compile
  json_t *wanted;       // the symbols whose calls it has to export
  json_t *asked, *told; // the symbols, and the calls of its own entries, that it was last read with
  json_t *first_facts;  // those of its first check
  json_t *own_facts;    // what any parse of it has said of each place
  json_t *used;         // the tables that the results of its parses rest on
  json_t *exported;     // its links with its device code
  json_t *code;         // of the files that define what its device code lacks
  const json_t *own_folders; // those that any file of the program takes for the project's
  strings texts;             // its project_files, once they are needed
  bool is_tried;             // it has been parsed, or has failed to
  bool is_read;              // also for its host code alone
  bool is_host_known;        // some parse has seen all the text of its host pass
  bool is_repeat;            // of an earlier job, for another architecture
  bool has_main, is_in_program;
} file;

typedef struct {
  const request *request;
  SMEM_LIST(file) files;
  size_t run_count; // these come first
  json_t *own_folders;
  json_t *tables; // {key: place}: what some file fills with an answer of the runtime
  json_t *givers; // {key: [number]}: the files that give each of those any value
  bool is_final;  // a caller that has not been read by now counts as unseen
} program;

#define FILES(f, p) for (file *f = (p)->files.items; f < (p)->files.items + (p)->files.count; f++)

json_t *part(const json_t *links, const char *name, const char *key);
void add_files(program *p, const jobs *more);
void find_programs(program *p);
bool same_target(const file *a, const file *b);
bool may_be_linked(const file *user, const file *owner);
const strings *texts_of(file *f);
// Whether the user's text may do more with the identifier than declare it as the owner's does.
bool may_mention(file *user, const file *owner, const char *identifier);
bool has_doubt(const file *f);
// Compiles the files whose job has links. Returns an outcome for each file.
outcome *compile_marked(program *p);

#endif
