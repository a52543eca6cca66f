// The entries of compile_commands.json, as Clang's "JSON Compilation Database Format Specification"
// defines them, and which compiler each one runs.
#ifndef SMEM_TOOLS_DATABASE_H
#define SMEM_TOOLS_DATABASE_H

#include "base.h"

typedef enum {
  NVCC,
  NVCC_WRAPPER, // Kokkos's, or any program that is given nvcc's options; C++ is CUDA to it
  CLANG,
  HOST_COMPILER_ONLY,
  OTHER_PROGRAM,
} compiler_kind;

typedef struct {
  const char *directory; // absolute
  const char *input;     // the source as the compiler is given it, but absolute
  const char *compiler;
  compiler_kind kind;
  bool is_unknown;   // by its name, so that it may add flags of its own
  strings arguments; // those after the compiler; for nvcc, with the flags of its environment
} entry;

typedef struct {
  const char *path;
  SMEM_LIST(entry) entries; // only those that have a command
} database;

// `path` is the file or its folder. Ends the program if it is malformed.
database read_database(const char *path);

// Adds NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS and NVCC_CCBIN. `assignments`, such as "A=b", stand
// before the environment.
strings with_nvcc_environment(const strings *arguments, const strings *assignments);

// Absolute, with the last link kept: "quoted" headers are sought beside the link.
const char *input_path(const char *directory, const char *file);

#endif
