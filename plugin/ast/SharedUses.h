// Finds what the user's code does with the expressions that lead into shared memory.
#ifndef SMEM_PLUGIN_AST_SHAREDUSES_H
#define SMEM_PLUGIN_AST_SHAREDUSES_H

#include "ast/ProvenanceMap.h"

#include <vector>

namespace smem {

struct Destination {
  smem_destination Kind = SMEM_INTO_MEMORY;
  const clang::ValueDecl *Declaration = nullptr; // for a result or `this`, the function
  const clang::FunctionDecl *Function = nullptr;
  bool IsMarked = false;
  bool IsLibrary = false;
};

struct Use {
  const clang::Expr *At;
  const clang::FunctionDecl *In; // or null
  Source From;
  bool IsWrite = false; // else it hands over something mutable
  smem_form Form = SMEM_AS_POINTER;
  Destination To = {};
};

class UseFinder {
public:
  explicit UseFinder(const clang::ASTContext &Context) : Values(Context), Context(Context) {}

  // For a declaration that the AST consumer was handed.
  void search(clang::Decl *D);

  Flows Values;
  std::vector<Use> Found;

  // Variables that share a declaration's type with others, as in `float *a, *b;`.
  llvm::DenseSet<clang::SourceLocation> Grouped;

  // For each function, how often it is named other than to call it.
  llvm::DenseMap<const clang::Decl *, int> TimesAddressed;

private:
  void searchDeclarator(const clang::DeclaratorDecl *D);
  void searchFunction(const clang::FunctionDecl *Function);
  void searchVariable(const clang::VarDecl *Var);
  void searchCode(const clang::Stmt *Code);
  bool searchScope(const clang::Stmt *S);
  void inspect(const clang::Stmt *S);
  void inspectAssignment(const clang::BinaryOperator *E);
  void inspectCall(const clang::Expr *E);
  void inspectAggregate(const clang::Expr *E, llvm::ArrayRef<clang::Expr *> Items,
                        const clang::FieldDecl *UnionMember);
  void write(const clang::Expr *At, const Source &Target, bool IsByLibrary = false);
  void hand(const clang::Expr *E, clang::QualType Type, const Destination &To);
  void handOver(const clang::Expr *E, const Source &From, smem_form Form, const Destination &To);

  const clang::ASTContext &Context;
  const clang::FunctionDecl *Current = nullptr;
  llvm::DenseSet<const clang::Decl *> Done;
};

} // namespace smem

#endif
