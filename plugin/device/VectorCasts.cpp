#include "device/VectorCasts.h"

#include "Marks.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace smem {

VectorCasts::VectorCasts(ASTContext &AST, llvm::ArrayRef<Decl *> Decls) : AST(AST) {
  for (Decl *D : Decls) visit(D);
}

VectorCasts::~VectorCasts() {
  for (const auto &[Cast, Operand] : llvm::reverse(Originals)) Cast->setSubExpr(Operand);
}

void VectorCasts::visit(Decl *D) {
  if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(D)) {
    for (Decl *Inner : cast<DeclContext>(D)->decls()) visit(Inner);
    return;
  }
  const auto *Function = dyn_cast<FunctionDecl>(D);
  if (Function && Function->doesThisDeclarationHaveABody() && !Function->isDependentContext() &&
      (D->hasAttr<CUDAGlobalAttr>() || (D->isUsed() && D->hasAttr<CUDADeviceAttr>())) &&
      !isBelowUserCode(Function))
    visit(Function->getBody());
}

bool VectorCasts::visit(Stmt *S) {
  if (!S) return false;
  const auto *Name = dyn_cast<DeclRefExpr>(S);
  bool NamesShared = Name && Name->getDecl()->hasAttr<CUDASharedAttr>();
  for (Stmt *Child : S->children()) NamesShared |= visit(Child);
  if (auto *Cast = dyn_cast<ExplicitCastExpr>(S); Cast && NamesShared) hideOrigin(*Cast);
  return NamesShared;
}

// Clang does not look through a unary plus.
void VectorCasts::hideOrigin(ExplicitCastExpr &Cast) {
  const bool IsReference = Cast.getCastKind() == CK_LValueBitCast;
  Expr *Operand = Cast.getSubExpr();
  if (!IsReference && (Cast.getCastKind() != CK_BitCast || !Operand->getType()->isPointerType()))
    return;
  const auto Apply = [&](UnaryOperatorKind Kind, Expr *To, QualType Type) -> Expr * {
    return UnaryOperator::Create(AST, To, Kind, Type, Kind == UO_Deref ? VK_LValue : VK_PRValue,
                                 OK_Ordinary, Cast.getExprLoc(), false, {});
  };
  Originals.emplace_back(&Cast, Operand);
  if (!IsReference) return Cast.setSubExpr(Apply(UO_Plus, Operand, Operand->getType()));
  const QualType Pointer = AST.getPointerType(Cast.getType());
  Expr *Address = Apply(UO_Plus, Apply(UO_AddrOf, Operand, Pointer), Pointer);
  Cast.setSubExpr(Apply(UO_Deref, Address, Cast.getType()));
}

} // namespace smem
