// Joins the files of a program: kernels to the launches and callers in other files.
#ifndef SMEM_TOOLS_PROGRAM_H
#define SMEM_TOOLS_PROGRAM_H

#include "compile.h"

// One outcome for each job. The `others`, and the database's other commands, are read only where a
// verdict needs them.
outcome *compile_program(const request *request, const jobs *run, const jobs *others);

#endif
