// Where one expression names a shared array and casts its address, as `*(float4 *)&tile[i]` does,
// Clang keeps the array's alignment, and nvcc assumes that of the new type. While one of these
// lives, Clang generates such accesses as nvcc does.
#ifndef SMEM_PLUGIN_DEVICE_VECTORCASTS_H
#define SMEM_PLUGIN_DEVICE_VECTORCASTS_H

#include "clang/AST/Expr.h"

namespace smem {

class VectorCasts {
public:
  VectorCasts(clang::ASTContext &AST, llvm::ArrayRef<clang::Decl *> Decls);
  VectorCasts(const VectorCasts &) = delete;
  VectorCasts &operator=(const VectorCasts &) = delete;
  ~VectorCasts();

private:
  void visit(clang::Decl *D);
  // Returns whether it names a shared object.
  bool visit(clang::Stmt *S);
  void hideOrigin(clang::ExplicitCastExpr &Cast);

  clang::ASTContext &AST;
  llvm::SmallVector<std::pair<clang::CastExpr *, clang::Expr *>> Originals;
};

} // namespace smem

#endif
