#include "ast/CallSite.h"

#include "Marks.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"

#include <algorithm>

using namespace clang;

namespace smem {

const FunctionDecl *constantTarget(const Expr *E, const ASTContext &Context) {
  const Expr *Callee = E->IgnoreParens();
  if (const auto *Member = dyn_cast<BinaryOperator>(Callee); Member && Member->isPtrMemOp())
    Callee = Member->getRHS();
  if (const auto *Name = dyn_cast<DeclRefExpr>(Callee->IgnoreParenImpCasts()))
    if (const auto *Function = dyn_cast<FunctionDecl>(Name->getDecl())) return Function;
  Expr::EvalResult Result;
  if (Callee->isValueDependent() || !Callee->EvaluateAsRValue(Result, Context)) return nullptr;
  const ValueDecl *Target = nullptr;
  if (Result.Val.isMemberPointer()) Target = Result.Val.getMemberPointerDecl();
  if (Result.Val.isLValue()) Target = Result.Val.getLValueBase().dyn_cast<const ValueDecl *>();
  return dyn_cast_or_null<FunctionDecl>(Target);
}

static const FunctionProtoType *prototypeOf(const Expr *Callee) {
  QualType Type = Callee->getType();
  if (Type->isSpecificPlaceholderType(BuiltinType::BoundMember))
    Type = Expr::findBoundMemberType(Callee);
  if (!Type.isNull() && Type->isPointerType()) Type = Type->getPointeeType();
  return Type.isNull() ? nullptr : Type->getAs<FunctionProtoType>();
}

CallSite CallSite::of(const Expr *E, const ASTContext &Context) {
  CallSite C;
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(E)) {
    const CXXConstructorDecl *Constructor = Construction->getConstructor();
    if (Constructor->isInheritingConstructor())
      Constructor = Constructor->getInheritedConstructor().getConstructor();
    C.Callee = Constructor;
    C.Constructs = true;
    C.Arguments = ArrayRef(Construction->getArgs(), Construction->getNumArgs());
  } else {
    const auto *Invocation = cast<CallExpr>(E);
    C.Callee = Invocation->getDirectCallee();
    if (!C.Callee) C.Callee = constantTarget(Invocation->getCallee(), Context);
    C.Prototype = prototypeOf(Invocation->getCallee());
    C.Arguments = ArrayRef(Invocation->getArgs(), Invocation->getNumArgs());
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(E))
      C.Object = Member->getImplicitObjectArgument();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(C.Callee);
    if (isa<CXXOperatorCallExpr>(E) && Method && !Method->isExplicitObjectMemberFunction()) {
      if (Method->isInstance()) C.Object = C.Arguments.front();
      C.Arguments = C.Arguments.drop_front();
    }
  }
  if (!C.Callee) return C;
  C.Prototype = C.Callee->getType()->getAs<FunctionProtoType>();
  C.IsLibrary = C.Callee->getBuiltinID() || isLibrary(C.Callee);
  const OverloadedOperatorKind Operator = C.Callee->getOverloadedOperator();
  C.IsAssignment = CXXOperatorCallExpr::isAssignmentOp(Operator) || Operator == OO_PlusPlus ||
                   Operator == OO_MinusMinus;
  return C;
}

QualType CallSite::typeOf(size_t Argument) const {
  if (Prototype && Argument < Prototype->getNumParams()) return Prototype->getParamType(Argument);
  return Arguments[Argument]->getType();
}

QualType CallSite::objectType() const {
  const QualType Type = Object->getType();
  return Type->isPointerType() ? Type->getPointeeType() : Type;
}

bool CallSite::forwards(size_t Argument) const {
  const FunctionDecl *Pattern = Callee ? Callee->getTemplateInstantiationPattern(false) : nullptr;
  if (!Pattern || Pattern->param_empty()) return false;
  const size_t Index = std::min(Argument, Pattern->param_size() - 1); // of a pack
  return Pattern->getParamDecl(Index)->getType().getNonPackExpansionType()->isRValueReferenceType();
}

bool CallSite::returnsDeducedType() const {
  const FunctionTemplateDecl *Template = Callee && Object ? Callee->getPrimaryTemplate() : nullptr;
  if (!Template || !Template->getTemplatedDecl()->getReturnType()->isTemplateTypeParmType())
    return false;
  return llvm::any_of(Arguments, [&](const Expr *Argument) {
    return Callee->getASTContext().hasSameUnqualifiedType(Argument->getType(),
                                                          Callee->getReturnType());
  });
}

bool CallSite::isClaim() const {
  return Callee && Callee->isImplicit() && Callee->getIdentifier() && !Arguments.empty() &&
         Callee->getName() == "__smem_claim";
}

} // namespace smem
