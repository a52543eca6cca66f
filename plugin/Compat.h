// Every difference between Clang 19 and Clang 22. The shims are templates, so that this header
// costs its users no further includes.
#ifndef SMEM_PLUGIN_COMPAT_H
#define SMEM_PLUGIN_COMPAT_H

#include "llvm/Config/llvm-config.h"

#include <cstdint>
#include <memory>

#include <vector>

namespace clang {
class CUDAClusterDimsAttr;
class Expr;
} // namespace clang

namespace llvm {
class EarliestEscapeAnalysis;
class EarliestEscapeInfo;
} // namespace llvm

namespace smem::compat {

// Data is bound as the plugin is loaded. What the other Clang lacks is weak, or that Clang would
// fail before the plugin can tell it so.
#if LLVM_VERSION_MAJOR >= 22
using EarliestEscapes = llvm::EarliestEscapeAnalysis;
asm(".weak _ZTVN4llvm22EarliestEscapeAnalysisE, _ZTVN4llvm21SimpleCaptureAnalysisE");
#else
using EarliestEscapes = llvm::EarliestEscapeInfo;
asm(".weak _ZTVN4llvm18EarliestEscapeInfoE, _ZTVN4llvm17SimpleCaptureInfoE");
#endif

// The llvm::Attribute of a pointer that the callee does not keep.
template <class Attribute, class Context> Attribute notCaptured(Context &In) {
#if LLVM_VERSION_MAJOR >= 22
  return Attribute::get(In, Attribute::Captures, uint64_t{0});
#else
  return Attribute::get(In, Attribute::NoCapture);
#endif
}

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

// A clang::CompilerInstance that reads the same files.
template <class Compiler, class Invocation, class Consumer>
std::unique_ptr<Compiler> nestedCompiler(Compiler &Outer, Invocation Options,
                                         Consumer &Diagnostics) {
#if LLVM_VERSION_MAJOR >= 22
  auto Inner = std::make_unique<Compiler>(std::move(Options));
  Inner->setVirtualFileSystem(Outer.getFileManager().getVirtualFileSystemPtr());
#else
  auto Inner = std::make_unique<Compiler>();
  Inner->setInvocation(std::move(Options));
  Inner->createFileManager(Outer.getFileManager().getVirtualFileSystemPtr());
#endif
  Inner->createDiagnostics(&Diagnostics, /*ShouldOwnClient=*/false);
  return Inner;
}

// Launch bounds are attributes of the kernel, not entries of the module's "nvvm.annotations".
constexpr bool KernelsHaveAttributes = LLVM_VERSION_MAJOR >= 22;

// Clang 19 drops __cluster_dims__, so a launch that names no cluster may have one.
constexpr bool KnowsDeclaredClusters = LLVM_VERSION_MAJOR >= 22;

// The extents of a clang::FunctionDecl's, each null if it is left out. Empty if it has none.
template <class Function>
std::vector<const clang::Expr *> declaredCluster([[maybe_unused]] const Function &Kernel) {
#if LLVM_VERSION_MAJOR >= 22
  if (const auto *Cluster = Kernel.template getAttr<clang::CUDAClusterDimsAttr>())
    return {Cluster->getX(), Cluster->getY(), Cluster->getZ()};
#endif
  return {};
}

} // namespace smem::compat

#endif
