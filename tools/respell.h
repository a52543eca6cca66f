// Slips that nvcc lets pass and Clang rejects. They are respelled for the compiler only: no file
// changes, and no line moves.
#ifndef SMEM_TOOLS_RESPELL_H
#define SMEM_TOOLS_RESPELL_H

#include "files.h"

// `text` itself if it has none.
content respell_for_clang(content text);

#endif
