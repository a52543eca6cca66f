#include "host/ConstantCalls.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;

namespace smem::host {

bool ConstantCalls::canEvaluate(Function &Callee) {
  const auto [Known, IsNew] = Suitable.try_emplace(&Callee, false);
  const FunctionDecl *Fn = Callee.Decl;
  if (!IsNew || !Fn->isConstexpr() || Fn->isVariadic() || Fn->getReturnType()->isReferenceType() ||
      (isa<CXXMethodDecl>(Fn) && !cast<CXXMethodDecl>(Fn)->isStatic()) ||
      !llvm::all_of(Fn->parameters(), [](const ParmVarDecl *Parameter) {
        return Parameter->getType()->isIntegralOrEnumerationType();
      }))
    return Known->second;
  llvm::SmallSetVector<Function *, 16> Below;
  Below.insert(&Callee);
  for (size_t Next = 0; Next < Below.size(); ++Next) {
    const Function &F = *Below[Next];
    if (F.NeedsHostTarget || (F.Decl->hasBody() && !hasHostCode(*F.Decl)) ||
        Functions.Pass.differs(F.Decl))
      return false;
    Below.insert(F.Names.begin(), F.Names.end());
  }
  return Known->second = true;
}

const APValue *ConstantCalls::resultOf(Function &Callee, std::vector<uint64_t> Arguments) {
  const auto [Known, IsNew] = Results.try_emplace({&Callee, std::move(Arguments)});
  if (IsNew) {
    auto *Fn = const_cast<FunctionDecl *>(Callee.Decl);
    ASTContext &AST = Fn->getASTContext();
    const SourceLocation At = Fn->getLocation();
    auto Cast = [&](Expr *Value, QualType To, CastKind Kind) {
      return ImplicitCastExpr::Create(AST, To, Kind, Value, nullptr, VK_PRValue, {});
    };
    SmallVector<Expr *> Given;
    for (const auto [Parameter, Value] : llvm::zip_equal(Fn->parameters(), Known->first.second))
      Given.push_back(
          Cast(IntegerLiteral::Create(AST, llvm::APInt(64, Value), AST.UnsignedLongLongTy, At),
               Parameter->getType().getUnqualifiedType(), CK_IntegralCast));
    Expr *Address = Cast(new (AST) DeclRefExpr(AST, Fn, false, Fn->getType(), VK_LValue, At),
                         AST.getPointerType(Fn->getType()), CK_FunctionToPointerDecay);
    // Outside a constant context, so that std::is_constant_evaluated() answers as at run time.
    if (Expr::EvalResult Result;
        CallExpr::Create(AST, Address, Given, Fn->getCallResultType(), VK_PRValue, At, {})
            ->EvaluateAsRValue(Result, AST) &&
        !Result.HasSideEffects && !Result.HasUndefinedBehavior)
      Known->second = std::move(Result.Val);
  }
  return Known->second.hasValue() ? &Known->second : nullptr;
}

} // namespace smem::host
