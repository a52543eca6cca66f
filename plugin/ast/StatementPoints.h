// While it lives, device functions call SMEM_POINT wherever a statement could be added, so that the
// core can try a barrier there. Only a compile that generates no code may use it.
#ifndef SMEM_PLUGIN_AST_STATEMENTPOINTS_H
#define SMEM_PLUGIN_AST_STATEMENTPOINTS_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace smem {

class StatementPoints {
public:
  StatementPoints(clang::ASTContext &Context, llvm::ArrayRef<clang::Decl *> Decls);
  ~StatementPoints();
  StatementPoints(const StatementPoints &) = delete;
  StatementPoints &operator=(const StatementPoints &) = delete;

private:
  void markFunction(clang::FunctionDecl *Function);
  clang::Stmt *marked(clang::Stmt *S, bool IsLoopBody);
  void addPoint(llvm::SmallVectorImpl<clang::Stmt *> &To, clang::SourceLocation At);

  clang::ASTContext &Context;
  clang::FunctionDecl *Point;
  llvm::DenseSet<clang::Stmt *> Seen; // instantiations share statements
  std::vector<std::pair<clang::Stmt **, clang::Stmt *>> Statements;
  std::vector<std::pair<clang::FunctionDecl *, clang::Stmt *>> Bodies;
};

} // namespace smem

#endif
