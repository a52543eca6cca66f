// Shows the proof where a `shared_chunk` pointer or reference is bound, by passing its value
// through a call of `__smem_claim`. The plugin's pass takes the calls out again.
#ifndef SMEM_PLUGIN_AST_CHUNKCLAIMS_H
#define SMEM_PLUGIN_AST_CHUNKCLAIMS_H

#include "clang/AST/DeclCXX.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/SetVector.h"

#include <optional>

namespace smem {

class Session;

class ChunkClaims {
public:
  explicit ChunkClaims(Session &Run);

  // Call after a constructor's initialisers have been rewritten, and before the body is. Returns
  // the statements to put before the body.
  llvm::SmallVector<clang::Stmt *, 4> claimParameters(clang::FunctionDecl *Function);

  void setInitialiser(clang::CXXCtorInitializer *&Slot, clang::Expr *Init) const;

  // Each takes code whose parts have been through here already. `In` is the function around it.
  void claimInitialiser(clang::VarDecl *Var, clang::FunctionDecl *In);
  clang::Expr *rewrite(clang::Expr *E, clang::FunctionDecl *In);
  // Once the functions that run-time sizes call have their bodies.
  void checkSizes();

private:
  struct Claim {
    llvm::ArrayRef<clang::Expr *> Arguments;
    clang::QualType Element;
  };
  std::optional<Claim> claimOn(const clang::Decl *D) const;

  clang::Expr *claim(const Claim &Of, clang::Expr *Pointer, clang::FunctionDecl *In);
  clang::Expr *sizeArgument(const Claim &Of, size_t Index, clang::SourceLocation Loc,
                            clang::FunctionDecl *In);
  void claimAssignment(clang::BinaryOperator *E, clang::FunctionDecl *In);
  clang::Expr *claimInPlace(clang::ParmVarDecl *Pointer, const Claim &Of, clang::FunctionDecl *In);
  bool claimInInitialisers(clang::ParmVarDecl *Pointer, const Claim &Of, clang::FunctionDecl *In);
  clang::Stmt *declareClaimed(clang::ParmVarDecl *Reference, const Claim &Of,
                              clang::FunctionDecl *In);
  clang::Expr *rewriteName(clang::DeclRefExpr *E, clang::FunctionDecl *In);

  clang::Expr *callMark(clang::Expr *Pointer, clang::Expr *Count, clang::Expr *Stride,
                        clang::Expr *Bytes);
  clang::Expr *isConstantEvaluated(clang::SourceLocation Loc);
  clang::Expr *call(clang::FunctionDecl *Function, llvm::ArrayRef<clang::Expr *> Arguments,
                    clang::SourceRange Range) const;
  clang::Expr *nameOf(clang::VarDecl *Var) const;
  clang::Expr *convert(clang::Expr *E, clang::QualType To, clang::CastKind Kind) const;
  clang::Expr *valueOf(clang::Expr *E) const;
  clang::Expr *addressOf(clang::Expr *E) const;
  clang::Expr *pointeeOf(clang::Expr *E) const;
  clang::Expr *assign(clang::Expr *Left, clang::Expr *Right) const;
  clang::Expr *number(uint64_t Value, clang::SourceLocation Loc) const;

  Session &Run;
  clang::ASTContext &Context;
  clang::FunctionDecl *MarkFunction = nullptr;
  clang::FunctionDecl *ConstantTest = nullptr;
  llvm::DenseMap<const clang::VarDecl *, clang::VarDecl *> Claimed; // for reference parameters
  llvm::DenseMap<const clang::VarDecl *, clang::Expr *> Unclaimed;  // references' initialisers
  llvm::SetVector<const clang::Expr *> RunTimeSizes;
};

} // namespace smem

#endif
