// Gets declarations ready for code generation, which sees each one right after the plugin.
#ifndef SMEM_PLUGIN_AST_CODEGENPREPARER_H
#define SMEM_PLUGIN_AST_CODEGENPREPARER_H

#include "ast/ChunkClaims.h"

#include "llvm/ADT/DenseSet.h"

namespace smem {

class Session;

class CodegenPreparer {
public:
  explicit CodegenPreparer(Session &Run);

  void prepare(clang::Decl *D);

private:
  bool mayHaveMarks(const clang::Decl *D) const;
  void prepareDeclarator(clang::DeclaratorDecl *D);
  void prepareFunction(clang::FunctionDecl *Function);
  void prepareCode(clang::Stmt **Code);
  bool prepareScope(clang::Stmt *S);

  Session &Run;
  std::optional<ChunkClaims> Chunks; // only in a device compile
  clang::FunctionDecl *Current = nullptr;
  llvm::DenseSet<const clang::Decl *> Done;
};

} // namespace smem

#endif
