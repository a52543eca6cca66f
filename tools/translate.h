// From a compiler's command line to the flags that give the source the same meaning under Clang.
#ifndef SMEM_TOOLS_TRANSLATE_H
#define SMEM_TOOLS_TRANSLATE_H

#include "targets.h"

typedef enum {
  NVCC_FLAGS,  // values are lists with commas; what is not known is for the host compiler
  USER_FLAGS,  // nvcc's, but what nvcc does not know is kept for Clang
  HOST_FLAGS,  // GCC's or Clang's, for host code; what is not known is dropped
  CLANG_FLAGS, // Clang's for CUDA; what is not known is kept
} dialect;

// The parts of a preprocessor's command, in the order in which they take effect under nvcc.
typedef enum {
  COMPILER_PART,  // the flags of Clang, or of nvcc's host compiler
  FORWARDED_PART, // those that nvcc passes on because it does not know them
  NVCC_PART,
  PREPROCESSOR_PART, // -Wp
  PART_COUNT,
} part;

typedef struct {
  const char *directory; // where relative paths start; the rest are results
  strings parts[PART_COUNT];
  strings nvcc_macros;     // the -D flags that stand for nvcc's switches
  strings language_macros; // the names of those that must follow the toolkit's first headers
  strings host_types;      // flags such as -fshort-enums, which nvcc keeps from device code
  strings for_host;        // behind -Xcompiler, until all are known
  target_options targets;
  // Each is null if the command names none.
  const char *language, *standard, *host_standard, *output, *toolkit, *host_compiler;
  const char *optimisation, *host_optimisation; // what follows -O
  bool relocatable, link_time_optimised, debug, debug_optimised, openmp, fast_math;
  bool without_toolkit, builds_no_code;
  const char *error;
} translation;

void translate(translation *result, const strings *arguments, dialect dialect);

// Whether some argument is an option of nvcc that no host compiler takes.
bool has_nvcc_option(const strings *arguments);

#endif
