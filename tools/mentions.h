// What a file's text shows without a parse: enough to tell that it cannot call a function.
#ifndef SMEM_TOOLS_MENTIONS_H
#define SMEM_TOOLS_MENTIONS_H

#include "jobs.h"

// Whether that word of a command is a macro whose value has the identifier.
bool defines_macro_as(const char *argument, const char *identifier);
// How often the identifier stands in the file. An empty one, that of an operator, may be anywhere,
// and one that a macro may paste together stands there several times.
size_t count_mentions(const char *path, const char *identifier);
// Whether the name stands in more than plain calls and declarations.
bool may_define(const char *path, const char *function);
bool may_assign_field(const char *path, const char *field);
// In any case, and without the underscores that compilers append.
bool may_name_in_fortran(const char *path, const char *identifier);
bool includes_by_macro(const char *path);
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
