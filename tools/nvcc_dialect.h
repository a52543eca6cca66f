// Slips that nvcc lets pass and Clang rejects. They are corrected for the compiler only: no file
// changes, and no line moves.
#ifndef SMEM_TOOLS_NVCC_DIALECT_H
#define SMEM_TOOLS_NVCC_DIALECT_H

#include "files.h"

// One of Clang's errors. Some slips show only by these.
typedef struct {
  size_t line, column;
  const char *text;
} complaint;

typedef SMEM_LIST(complaint) complaints;

// `text` itself if it has none.
content correct_nvcc_slips(content text, const complaints *complaints);

#define COMPAT_HEADER "/nvcc/compat.cuh"

// Clang begins each file with more headers than nvcc does, and -DN=64 breaks <cuda.h>. This moves
// such macros from the command into a header that follows COMPAT_HEADER, and returns its text.
const char *postpone_macros(strings *command, const char *header);

#endif
