// What a file's text shows without a parse: enough to tell that it cannot call a function.
#ifndef SMEM_TOOLS_MENTIONS_H
#define SMEM_TOOLS_MENTIONS_H

#include "jobs.h"

// How often the identifier stands in the file. An empty one, that of an operator, may be anywhere.
size_t count_mentions(const char *path, const char *identifier);
bool may_define_main(const char *path);
bool asks_about_gpu(const char *path);
// The places that seem to get what the runtime says of a GPU, and the functions that ask for it.
// It is a guess, good only for the order in which files are read.
strings keepers_of_answers(const char *path);

// The job's file, and the headers that it may include from its own folder or an -I.
strings project_files(const job *job);

#endif
