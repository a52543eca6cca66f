// Finds the host functions that lead to a kernel, by who names whom.
#ifndef SMEM_PLUGIN_HOST_INDEX_H
#define SMEM_PLUGIN_HOST_INDEX_H

#include "launch/policy.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class Stmt;
class VarDecl;
} // namespace clang

namespace smem::host {

struct Function {
  const clang::FunctionDecl *Decl = nullptr; // the definition, if there is one
  unsigned Number = 0, Size = 0;
  llvm::SmallVector<Function *, 2> Names, NamedBy;
  bool IsKernel = false, LeadsToKernel = false, HasGoto = false;
  bool NamedOutsideFunctions = false, ImplicitlyCalled = false;
  bool Scanned = false;
};

class Index {
public:
  Index(clang::ASTContext &Context, llvm::ArrayRef<clang::Decl *> Decls);

  Function &get(const clang::FunctionDecl *Decl);
  unsigned sizeOf(Function &F);
  smem_entry entryFor(const Function &F) const;
  bool inSystemHeader(const clang::Decl *D) const;
  // Whether a variable with static storage always holds its initial value.
  bool isNeverWritten(const clang::VarDecl *Var) const;

  std::deque<Function> Functions;
  size_t TotalSize = 0;

private:
  void scanDecl(const clang::Decl *D);
  void scanFunction(Function &F);
  void scanCode(const clang::Stmt *Code, Function *In);
  void noteName(const clang::FunctionDecl *Decl, Function *In);
  void markLeaders();

  clang::ASTContext &Context;
  llvm::DenseMap<const clang::Decl *, Function *> ByDecl;
  llvm::DenseSet<const clang::Decl *> MaybeWritten;
  llvm::SmallVector<Function *, 0> Unscanned;
  bool HasMain = false, Finished = false;
};

} // namespace smem::host

#endif
