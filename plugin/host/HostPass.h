// Parses the file again with the host pass's macros, for host code that depends on __CUDA_ARCH__.
#ifndef SMEM_PLUGIN_HOST_HOSTPASS_H
#define SMEM_PLUGIN_HOST_HOSTPASS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class CompilerInstance;
class Decl;
} // namespace clang

namespace smem::host {

using PassReader =
    llvm::function_ref<void(clang::CompilerInstance &, llvm::ArrayRef<clang::Decl *>)>;

// Whether only the device pass needs the body of this function.
bool isDeviceOnly(const clang::Decl *D);

// Calls `Read` unless that parse has an error.
void parseAsHost(clang::CompilerInstance &Device, PassReader Read);

} // namespace smem::host

#endif
