// Finding the plugin, its Clang and the CUDA toolkit. Each function ends the program, with advice,
// if it cannot.
#ifndef SMEM_TOOLS_TOOLCHAIN_H
#define SMEM_TOOLS_TOOLCHAIN_H

#include "request.h"

typedef struct {
  const char *clang, *plugin, *headers;
} toolchain;

toolchain find_toolchain(const request *request);
const char *find_plugin(void);

// The folder of Clang's <stddef.h>.
const char *builtin_headers(const toolchain *toolchain);

// `named` is the toolkit that a compile command points to, or null.
const char *find_toolkit(const request *request, const char *named);

// The toolkit that an nvcc belongs to; null if there is no such program.
const char *toolkit_of(const char *directory, const char *nvcc);

typedef struct {
  int version; // as CUDA_VERSION
  int build;   // of its nvcc, or 0
} cuda_release;

// The newest that smem knows if `toolkit` is null.
cuda_release release_of(const char *toolkit);

// The compute capabilities of this machine's GPUs, as "80,89"; empty if the toolkit finds none.
const char *native_gpus(const char *toolkit);

#endif
