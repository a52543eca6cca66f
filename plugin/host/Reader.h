// Reads the launches of kernels, and the calls of host functions, from one AST.
#ifndef SMEM_PLUGIN_HOST_READER_H
#define SMEM_PLUGIN_HOST_READER_H

#include "host/Index.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace smem::host {

// Fills `Calls` and `Entered` of the functions. The calls live in `Keep`.
void readCalls(clang::CompilerInstance &Compiler, Index &Functions, llvm::ArrayRef<uint16_t> Gpus,
               smem_arena *Keep);

} // namespace smem::host

#endif
