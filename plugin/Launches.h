// Translates the host code that leads to each kernel launch into the core's expressions.
#ifndef SMEM_PLUGIN_LAUNCHES_H
#define SMEM_PLUGIN_LAUNCHES_H

#include "ir/kernel.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
} // namespace clang

namespace smem {

class Launches {
public:
  // `Decls` are the declarations that the AST consumer was handed, instantiations included.
  Launches(clang::ASTContext &Context, llvm::ArrayRef<clang::Decl *> Decls);
  ~Launches();

  // Fills the launch fields of `Into`, with memory that lives as long as this object.
  void describe(const clang::FunctionDecl *Kernel, smem_kernel &Into);

private:
  struct State;
  std::unique_ptr<State> Self;
};

} // namespace smem

#endif
