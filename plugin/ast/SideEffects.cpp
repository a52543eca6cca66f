#include "ast/SideEffects.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/DenseSet.h"

using namespace clang;

namespace smem {

// Of a function without a body. One that only ends the kernel changes no result.
static bool isHarmless(const FunctionDecl *Function) {
  if (Function->hasAttr<ConstAttr>() || Function->hasAttr<PureAttr>() || Function->isNoReturn())
    return true;
  const StringRef Name = Function->getIdentifier() ? Function->getName() : "";
  static constexpr StringRef Prefixes[] = {"__nv_",    "__nvvm_read_",     "__nvvm_ldg",  "__smem_",
                                           "__assert", "__builtin_assume", "__builtin_is"};
  return llvm::any_of(Prefixes, [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

namespace {

class EffectSearch {
public:
  explicit EffectSearch(const ASTContext &Context) : Context(Context) {}

  bool finds(const Expr *Root) {
    Pending.push_back({Root, {}});
    while (!Pending.empty()) {
      const auto [S, In] = Pending.pop_back_val();
      if (!S || isa<UnaryExprOrTypeTraitExpr>(S)) continue;
      if (changes(S, In)) return true;
      if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
        for (const Expr *Capture : Lambda->capture_inits()) Pending.push_back({Capture, In});
      else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S))
        Pending.push_back({Argument->getExpr(), In});
      else if (const auto *Field = dyn_cast<CXXDefaultInitExpr>(S))
        Pending.push_back({Field->getExpr(), In});
      else
        for (const Stmt *Child : S->children()) Pending.push_back({Child, In});
    }
    return false;
  }

private:
  struct Frame {
    const FunctionDecl *Function = nullptr;
    bool OwnsThis = false;
  };

  // Whether the object, or the one that the pointer leads to, ends with the evaluation.
  static bool isOwn(const Expr *E, Frame In) {
    E = E->IgnoreParens();
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return Cast->getCastKind() != CK_LValueToRValue && isOwn(Cast->getSubExpr(), In);
    if (const auto *Member = dyn_cast<MemberExpr>(E))
      return isa<FieldDecl>(Member->getMemberDecl()) &&
             !Member->getMemberDecl()->getType()->isReferenceType() && isOwn(Member->getBase(), In);
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) return isOwn(Element->getBase(), In);
    if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
      const auto *Var = dyn_cast<VarDecl>(Name->getDecl());
      return Var && Var->hasLocalStorage() && !Var->getType()->isReferenceType() &&
             Var->getDeclContext() == In.Function;
    }
    return isa<CXXThisExpr>(E) ? In.OwnsThis : isa<MaterializeTemporaryExpr>(E);
  }

  bool changesByCall(const FunctionDecl *Callee, bool OwnsThis) {
    const FunctionDecl *Definition = nullptr;
    if (!Callee) return true;
    if (Callee->isTrivial()) return !OwnsThis && Callee->getOverloadedOperator() == OO_Equal;
    if (!Callee->hasBody(Definition)) return !isHarmless(Callee);
    if (!Seen[OwnsThis].insert(Definition).second) return false;
    const Frame Inside{Definition, OwnsThis};
    Pending.push_back({Definition->getBody(), Inside});
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
      for (const CXXCtorInitializer *Initializer : Constructor->inits())
        Pending.push_back({Initializer->getInit(), Inside});
    return false;
  }

  bool changesByEnd(QualType Type) {
    const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    return Class && Class->getDestructor() && changesByCall(Class->getDestructor(), true);
  }

  bool changes(const Stmt *S, Frame In) {
    if (const auto *Binary = dyn_cast<BinaryOperator>(S))
      return Binary->isAssignmentOp() && !isOwn(Binary->getLHS(), In);
    if (const auto *Unary = dyn_cast<UnaryOperator>(S))
      return Unary->isIncrementDecrementOp() && !isOwn(Unary->getSubExpr(), In);
    if (const auto *Assembly = dyn_cast<GCCAsmStmt>(S))
      return !StringRef(Assembly->generateAsmString(Context)).ltrim().starts_with("mov.") &&
             (Assembly->isVolatile() || Assembly->getNumClobbers() || !Assembly->getNumOutputs());
    if (const auto *Construction = dyn_cast<CXXConstructExpr>(S))
      return changesByCall(Construction->getConstructor(), true) ||
             changesByEnd(Construction->getType());
    const auto *Call = dyn_cast<CallExpr>(S);
    if (!Call) return isa<AtomicExpr, CXXNewExpr, CXXDeleteExpr>(S);
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee());
    if (Method && Method->isVirtual()) return true;
    const Expr *Object = nullptr;
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call))
      Object = Member->getImplicitObjectArgument();
    else if (Method && Method->isInstance() && isa<CXXOperatorCallExpr>(Call))
      Object = Call->getArg(0);
    return changesByCall(Call->getDirectCallee(), Object && isOwn(Object, In));
  }

  const ASTContext &Context;
  SmallVector<std::pair<const Stmt *, Frame>> Pending;
  llvm::DenseSet<const FunctionDecl *> Seen[2];
};

} // namespace

bool mayHaveSideEffects(const Expr *E, const ASTContext &Context) {
  return EffectSearch(Context).finds(E);
}

} // namespace smem
