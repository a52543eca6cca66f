// Shared by the files that model calls. Each builder returns false if the call is not its own, and
// may leave results at SMEM_NONE.
#ifndef SMEM_IMPORT_KNOWN_H
#define SMEM_IMPORT_KNOWN_H

#include "import/calls.h"

#include <string.h>

#define SMEM_COUNT(array) (sizeof(array) / sizeof *(array))

// The rest of `text` if it starts with `prefix`, else null.
static inline const char *smem_after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

// Whether the first `length` bytes of `word` are one of the space-separated `words`.
bool smem_is_listed(const char *words, const char *word, size_t length);

// Sets the results that are not set yet to unknowns of the arguments.
void smem_build_opaque_results(smem_builder *b, const smem_call *call, bool pure);

// Runs the PTX instruction `opcode` on the call's arguments. A '#' in it stands for the width of
// the last one. With `mask_first`, the first argument is the instruction's last source.
void smem_build_as_ptx(smem_builder *b, const smem_call *call, const char *opcode, bool mask_first);

// `name` is the symbol without "llvm.nvvm.", "llvm." or "__nv_".
bool smem_build_nvvm_intrinsic(smem_builder *b, const smem_call *call, const char *name);
bool smem_build_llvm_intrinsic(smem_builder *b, const smem_call *call, const char *name);
bool smem_build_libdevice(smem_builder *b, const smem_call *call, const char *name);

void smem_build_wide_tile_call(smem_builder *b, const smem_call *call);

// What printf or vprintf reads of the thread's memory.
void smem_build_print(smem_builder *b, const smem_call *call);

#endif
