// Slips that nvcc lets pass and Clang rejects. They are respelled for the compiler only: no file
// changes, and no line moves.
#ifndef SMEM_TOOLS_RESPELL_H
#define SMEM_TOOLS_RESPELL_H

#include "files.h"

// `text` itself if it has none.
content respell_for_clang(content text);

#define COMPAT_HEADER "/nvcc/compat.cuh"

// Clang begins each file with more headers than nvcc does, and -DN=64 breaks <cuda.h>. This moves
// such macros from the command into a header that follows COMPAT_HEADER, and returns its text.
const char *postpone_macros(strings *command, const char *header);

#endif
