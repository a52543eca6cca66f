// From a compiler's command line to the flags that give the source the same meaning under Clang.
#ifndef SMEM_TOOLS_TRANSLATE_H
#define SMEM_TOOLS_TRANSLATE_H

#include "base.h"

typedef enum {
  NVCC_FLAGS,  // values are lists with commas; what is not known concerns the host compiler
  HOST_FLAGS,  // those behind -Xcompiler
  CLANG_FLAGS, // what is not known is kept; a user may mix nvcc's flags in
} dialect;

typedef struct {
  const char *directory; // where relative paths start; the rest are results
  strings flags, architectures;
  const char *language, *output, *toolkit; // each null if the command names none
  bool relocatable, without_toolkit;
  const char *error;
} translation;

void translate(translation *result, const strings *arguments, dialect dialect);

// Splits as a POSIX shell does, but expands nothing. False if a quote is left open.
bool split_command(const char *command, strings *arguments);

// Adds the names in a list such as "compute_80,sm_90a" as "sm_80" and "sm_90a". False if one is
// no architecture.
bool add_architectures(strings *architectures, const char *list);

#endif
