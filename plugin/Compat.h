// Every difference between Clang 19 and Clang 22. The shims are templates, so that this header
// costs its users no further includes.
#ifndef SMEM_PLUGIN_COMPAT_H
#define SMEM_PLUGIN_COMPAT_H

#include "llvm/Config/llvm-config.h"

namespace smem::compat {

// Of a clang::IdentifierLoc.
template <class IdentifierLoc> auto identifierOf(const IdentifierLoc *Name) {
#if LLVM_VERSION_MAJOR >= 22
  return Name->getIdentifierInfo();
#else
  return Name->Ident;
#endif
}

template <class IdentifierLoc> auto locationOf(const IdentifierLoc *Name) {
#if LLVM_VERSION_MAJOR >= 22
  return Name->getLoc();
#else
  return Name->Loc;
#endif
}

// Launch bounds are attributes of the kernel, not entries of the module's "nvvm.annotations".
constexpr bool KernelsHaveAttributes = LLVM_VERSION_MAJOR >= 22;

} // namespace smem::compat

#endif
