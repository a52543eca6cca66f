// Settles the attributes of each declaration and puts the chunks' claims into its code, before code
// generation sees it.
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

  // At the end of the file, before Clang generates the code of lambdas.
  void finish();

private:
  bool mayHaveMarks(const clang::Decl *D) const;
  void prepareDeclarator(clang::DeclaratorDecl *D);
  void prepareFunction(clang::FunctionDecl *Function);
  void prepareCode(clang::Stmt **Code);
  bool prepareScope(clang::Stmt *S);
  void prepareUsedLambdas(clang::Stmt *S);

  Session &Run;
  std::optional<ChunkClaims> Chunks; // only in a device compile
  clang::FunctionDecl *Current = nullptr;
  llvm::DenseSet<const clang::Decl *> Done;
  llvm::DenseSet<const clang::Stmt *> DoneDefaults;
  llvm::SmallVector<clang::FunctionTemplateDecl *> GenericLambdas;
};

} // namespace smem

#endif
