// A call or a construction, in one form whatever its syntax.
#ifndef SMEM_PLUGIN_AST_CALLSITE_H
#define SMEM_PLUGIN_AST_CALLSITE_H

#include "clang/AST/ExprCXX.h"

namespace smem {

struct CallSite {
  const clang::FunctionDecl *Callee = nullptr; // null if it is not constant
  const clang::FunctionProtoType *Prototype = nullptr;
  const clang::Expr *Object = nullptr; // `this`, or what it points to
  llvm::ArrayRef<const clang::Expr *> Arguments;
  bool Constructs = false;
  bool IsLibrary = false;
  bool IsAssignment = false; // to the object, or else to the first argument

  static CallSite of(const clang::Expr *E, const clang::ASTContext &Context);

  // The parameter's type, or the argument's where there is no parameter.
  clang::QualType typeOf(size_t Argument) const;

  // Without the pointer, if it is called through one.
  clang::QualType objectType() const;

  // Whether the parameter was written as `T &&`, and so is mutable only because the argument is.
  bool forwards(size_t Argument) const;

  // Whether its result has a type that a member template deduced from an argument, as a shuffle's.
  bool returnsDeducedType() const;

  // One that ChunkClaims inserted. It returns its first argument.
  bool isClaim() const;
};

// The function that the expression names or points to, if that is constant.
const clang::FunctionDecl *constantTarget(const clang::Expr *E, const clang::ASTContext &Context);

} // namespace smem

#endif
