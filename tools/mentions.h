// What a file's text shows without a parse: enough to tell that it cannot call a function.
#ifndef SMEM_TOOLS_MENTIONS_H
#define SMEM_TOOLS_MENTIONS_H

#include "jobs.h"

// How often the identifier stands in the file. An empty one, that of an operator, may be anywhere.
size_t count_mentions(const char *path, const char *identifier);
// Whether the name stands somewhere with parameters that a body may follow.
bool may_define(const char *path, const char *function);
// Outside comments, braces and every #if.
bool surely_defines_main(const char *path);
bool asks_about_gpu(const char *path);
// The places that seem to get what the runtime says of a GPU, and the functions that ask for it.
// It is a guess, good only for the order in which files are read.
strings keepers_of_answers(const char *path);

// Those of -I and -iquote.
strings project_folders(const job *job);
// The job's file, and the headers that it may include from its own folder, from those, or from an
// -isystem that is a key of `own_folders`.
strings project_files(const job *job, const json_t *own_folders);

#endif
