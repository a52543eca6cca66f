// Gets declarations ready for code generation, which sees each one right after the plugin.
#ifndef SMEM_PLUGIN_PREPARE_H
#define SMEM_PLUGIN_PREPARE_H

#include "llvm/ADT/DenseSet.h"

namespace clang {
class Decl;
class DeclaratorDecl;
class FunctionDecl;
class Stmt;
} // namespace clang

namespace smem {

class Session;

class Preparer {
public:
  explicit Preparer(Session &Run) : Run(Run) {}

  void prepare(clang::Decl *D);

private:
  bool mayHaveMarks(const clang::Decl *D) const;
  void prepareDeclarator(clang::DeclaratorDecl *D);
  void prepareFunction(clang::FunctionDecl *Function);
  void prepareCode(clang::Stmt *Code);

  Session &Run;
  llvm::DenseSet<const clang::Decl *> Done;
};

} // namespace smem

#endif
