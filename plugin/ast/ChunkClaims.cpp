#include "ast/ChunkClaims.h"

#include "Marks.h"
#include "Session.h"
#include "ast/OperandWalk.h"
#include "ast/SideEffects.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace smem {

ChunkClaims::ChunkClaims(Session &Run) : Run(Run), Context(Run.Compiler.getASTContext()) {}

Expr *ChunkClaims::convert(Expr *E, QualType To, CastKind Kind) const {
  return ImplicitCastExpr::Create(Context, To, Kind, E, nullptr, VK_PRValue, {});
}

Expr *ChunkClaims::valueOf(Expr *E) const {
  return E->isGLValue() ? convert(E, E->getType().getUnqualifiedType(), CK_LValueToRValue) : E;
}

Expr *ChunkClaims::addressOf(Expr *E) const {
  return UnaryOperator::Create(Context, E, UO_AddrOf, Context.getPointerType(E->getType()),
                               VK_PRValue, OK_Ordinary, E->getBeginLoc(), false, {});
}

Expr *ChunkClaims::pointeeOf(Expr *E) const {
  return UnaryOperator::Create(Context, E, UO_Deref, E->getType()->getPointeeType(), VK_LValue,
                               OK_Ordinary, E->getBeginLoc(), false, {});
}

Expr *ChunkClaims::assign(Expr *Left, Expr *Right) const {
  return BinaryOperator::Create(Context, Left, Right, BO_Assign, Left->getType(), VK_LValue,
                                OK_Ordinary, Left->getBeginLoc(), {});
}

Expr *ChunkClaims::number(uint64_t Value, SourceLocation Loc) const {
  return IntegerLiteral::Create(Context, llvm::APInt(64, Value), Context.LongLongTy, Loc);
}

// extern "C" __device__ Result Name(Types...)
static FunctionDecl *declare(ASTContext &Context, QualType Result, StringRef Name,
                             ArrayRef<QualType> Types) {
  const QualType Type = Context.getFunctionType(Result, Types, {});
  auto *Linkage = LinkageSpecDecl::Create(Context, Context.getTranslationUnitDecl(), {}, {},
                                          LinkageSpecLanguageIDs::C, /*HasBraces=*/false);
  auto *Function = FunctionDecl::Create(Context, Linkage, {}, SourceLocation(),
                                        &Context.Idents.get(Name), Type, nullptr, SC_Extern);
  SmallVector<ParmVarDecl *, 4> Parameters;
  for (const QualType Parameter : Types) {
    Parameters.push_back(ParmVarDecl::Create(Context, Function, {}, {}, nullptr, Parameter, nullptr,
                                             SC_None, nullptr));
    Parameters.back()->setScopeInfo(0, Parameters.size() - 1);
  }
  Function->setParams(Parameters);
  Function->setImplicit();
  Function->addAttr(CUDADeviceAttr::CreateImplicit(Context));
  Function->addAttr(NoThrowAttr::CreateImplicit(Context));
  return Function;
}

Expr *ChunkClaims::call(FunctionDecl *Function, ArrayRef<Expr *> Arguments,
                        SourceRange Range) const {
  const QualType Type = Function->getType();
  auto *Name =
      DeclRefExpr::Create(Context, {}, {}, Function, false, Range.getBegin(), Type, VK_LValue);
  return CallExpr::Create(Context,
                          convert(Name, Context.getPointerType(Type), CK_FunctionToPointerDecay),
                          Arguments, Function->getReturnType(), VK_PRValue, Range.getEnd(), {});
}

Expr *ChunkClaims::callMark(Expr *Pointer, Expr *Count, Expr *Stride, Expr *Bytes) {
  const QualType Untyped = Context.getPointerType(Context.VoidTy.withConst().withVolatile());
  const QualType Size = Context.LongLongTy;
  if (!MarkFunction)
    MarkFunction = declare(Context, Context.VoidPtrTy, "__smem_claim", {Untyped, Size, Size, Size});
  Expr *Result = call(MarkFunction, {convert(Pointer, Untyped, CK_BitCast), Count, Stride, Bytes},
                      Pointer->getSourceRange());
  return convert(Result, Pointer->getType(), CK_BitCast);
}

// Sema cannot declare a builtin once the file has been parsed.
Expr *ChunkClaims::isConstantEvaluated(SourceLocation Loc) {
  if (!ConstantTest) {
    ConstantTest = declare(Context, Context.BoolTy, "__builtin_is_constant_evaluated", {});
    ConstantTest->addAttr(
        BuiltinAttr::CreateImplicit(Context, Builtin::BI__builtin_is_constant_evaluated));
  }
  return call(ConstantTest, {}, Loc);
}

// Nothing for a mark that settleAttributes refuses.
std::optional<ChunkClaims::Claim> ChunkClaims::claimOn(const Decl *D) const {
  const auto *Var = dyn_cast<VarDecl>(D);
  if (!Var || !Var->hasLocalStorage() || Var->isInvalidDecl() || Var->isConstexpr()) return {};
  const QualType Type = Var->getType();
  if (!Type->isPointerType() && !Type->isReferenceType()) return {};
  const auto Marks = marksOf(Var, SMEM_ATTRIBUTE_CHUNK);
  const QualType Element = Type->getPointeeType();
  if (Marks.empty() || Element->isDependentType() || Element->isIncompleteType() ||
      !Element->isObjectType() || !Element->isConstantSizeType() ||
      (Type->isReferenceType() && chunkScope(Type)))
    return {};
  return Claim{Marks.front().Arguments, Element};
}

// An attribute's argument is no part of the function's code, so it makes no lambda capture
// anything, and its names are only good in the function where it was written.
static bool isAvailableIn(const Stmt *S, const FunctionDecl *Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  const CXXRecordDecl *Closure =
      Method && Method->getParent()->isLambda() ? Method->getParent() : nullptr;
  const auto Captures = [&](const ValueDecl *Var) {
    return Closure && llvm::any_of(Closure->captures(), [&](const LambdaCapture &Capture) {
             return Var ? Capture.capturesVariable() && Capture.getCapturedVar() == Var
                        : Capture.capturesThis();
           });
  };
  if (isa<LambdaExpr, StmtExpr>(S)) return false;
  if (isa<UnaryExprOrTypeTraitExpr>(S)) return true;
  if (isa<CXXThisExpr>(S)) return !Closure || Captures(nullptr);
  if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    const auto *Var = dyn_cast<VarDecl>(Name->getDecl());
    const bool IsLocal = Var ? Var->hasLocalStorage() : isa<BindingDecl>(Name->getDecl());
    return !IsLocal || Name->getDecl()->getDeclContext() == Function ||
           (Name->refersToEnclosingVariableOrCapture() && Captures(Name->getDecl())) ||
           (Name->getType()->isIntegralOrEnumerationType() &&
            Name->isEvaluatable(Function->getASTContext()));
  }
  return llvm::all_of(S->children(),
                      [&](const Stmt *Child) { return !Child || isAvailableIn(Child, Function); });
}

Expr *ChunkClaims::sizeArgument(const Claim &Of, size_t Index, SourceLocation Loc,
                                FunctionDecl *In) {
  if (Index >= Of.Arguments.size()) return number(1, Loc);
  Expr *Size = Of.Arguments[Index];
  if (Size->isInstantiationDependent() || Size->containsErrors() ||
      !Size->getType()->isIntegralOrUnscopedEnumerationType())
    return nullptr;
  Expr::EvalResult Result;
  if (Size->EvaluateAsInt(Result, Context, Expr::SE_NoSideEffects, /*InConstantContext=*/true))
    return number(Result.Val.getInt().extOrTrunc(64).getZExtValue(), Loc);
  if (!isAvailableIn(Size, In)) {
    Run.reportError(SMEM_TAG_ATTRIBUTE,
                    Message{Loc, smem_rule_on_uncaptured_size().text, Size->getSourceRange()});
    return nullptr;
  }
  // An instantiation treats the argument as unevaluated, and has not asked for what it calls.
  Sema &S = Run.Compiler.getSema();
  const Sema::ContextRAII InFunction(S, In);
  if (In->isTemplateInstantiation())
    S.MarkDeclarationsReferencedInExpr(Size, /*SkipLocalVariables=*/true);
  // Effects outside of calls were refused with the attribute.
  if (!Size->HasSideEffects(Context, /*IncludePossibleEffects=*/false)) RunTimeSizes.insert(Size);
  return convert(valueOf(Size), Context.LongLongTy, CK_IntegralCast);
}

void ChunkClaims::checkSizes() {
  const SourceManager &Sources = Context.getSourceManager();
  for (const Expr *Size : RunTimeSizes.takeVector())
    if (mayHaveSideEffects(Size, Context))
      Run.reportError(SMEM_TAG_ATTRIBUTE,
                      Message{Sources.getFileLoc(Size->getBeginLoc()),
                              smem_rule_on_size_with_effects().text, Size->getSourceRange()});
}

Expr *ChunkClaims::claim(const Claim &Of, Expr *Pointer, FunctionDecl *In) {
  if (Pointer->containsErrors() || Pointer->isTypeDependent() ||
      Pointer->IgnoreParenImpCasts()->isNullPointerConstant(Context,
                                                            Expr::NPC_ValueDependentIsNull))
    return Pointer;
  const SourceLocation Loc = Pointer->getBeginLoc();
  Expr *Count = sizeArgument(Of, 0, Loc, In);
  Expr *Stride = sizeArgument(Of, 1, Loc, In);
  if (!Count || !Stride) return Pointer;
  Expr *Bytes = number(Context.getTypeSizeInChars(Of.Element).getQuantity(), Loc);
  Expr *Marked = callMark(Pointer, Count, Stride, Bytes);
  if (!In->isConstexprSpecified()) return Marked;
  // The function must stay usable in a constant expression, where there is nothing to claim.
  return new (Context) ConditionalOperator(isConstantEvaluated(Loc), Loc, Pointer, Loc, Marked,
                                           Pointer->getType(), VK_PRValue, OK_Ordinary);
}

// A reference that keeps a temporary alive must stay bound to it directly.
static bool bindsTemporary(const Expr *Init) {
  if (const auto *List = dyn_cast<InitListExpr>(Init); List && List->getNumInits() == 1)
    Init = List->getInit(0);
  return isa<MaterializeTemporaryExpr>(Init->skipRValueSubobjectAdjustments());
}

void ChunkClaims::claimInitialiser(VarDecl *Var, FunctionDecl *In) {
  const std::optional<Claim> Of = claimOn(Var);
  if (!Of || !In || !Var->hasInit()) return;
  auto *Cleanups = dyn_cast<ExprWithCleanups>(Var->getInit());
  Expr *Init = Cleanups ? Cleanups->getSubExpr() : Var->getInit();
  if (Var->getType()->isReferenceType()) {
    if (!Init->isGLValue() || Init->containsErrors() || bindsTemporary(Init)) return;
    Unclaimed[Var] = Init;
    Init = pointeeOf(claim(*Of, addressOf(Init), In));
  } else {
    Init = claim(*Of, Init, In);
  }
  if (Cleanups) Cleanups->setSubExpr(Init);
  Var->setInit(Cleanups ? Cleanups : Init);
}

Expr *ChunkClaims::nameOf(VarDecl *Var) const {
  return DeclRefExpr::Create(Context, {}, {}, Var, false, Var->getLocation(),
                             Var->getType().getNonReferenceType(), VK_LValue);
}

// `pointer = __smem_claim(pointer, ...)`
Expr *ChunkClaims::claimInPlace(ParmVarDecl *Pointer, const Claim &Of, FunctionDecl *In) {
  return assign(nameOf(Pointer), claim(Of, valueOf(nameOf(Pointer)), In));
}

static bool mentions(const Stmt *Code, const Decl *D) {
  bool Found = false;
  walkOperandsFirst(
      Code, [](const Stmt *) { return false; },
      [&](const Stmt *S) {
        const auto *Name = dyn_cast<DeclRefExpr>(S);
        Found |= Name && Name->getDecl() == D;
      });
  return Found;
}

// An initialiser's expression cannot be set.
void ChunkClaims::setInitialiser(CXXCtorInitializer *&Slot, Expr *Init) const {
  const CXXCtorInitializer *Old = Slot;
  if (Init == Old->getInit()) return;
  const SourceLocation Left = Old->getLParenLoc(), Right = Old->getRParenLoc();
  if (Old->isBaseInitializer())
    Slot = new (Context) CXXCtorInitializer(Context, Old->getTypeSourceInfo(), Old->isBaseVirtual(),
                                            Left, Init, Right, SourceLocation());
  else if (Old->isDelegatingInitializer())
    Slot = new (Context) CXXCtorInitializer(Context, Old->getTypeSourceInfo(), Left, Init, Right);
  else if (Old->isMemberInitializer())
    Slot = new (Context)
        CXXCtorInitializer(Context, Old->getMember(), Old->getMemberLocation(), Left, Init, Right);
  else
    Slot = new (Context) CXXCtorInitializer(Context, Old->getIndirectMember(),
                                            Old->getMemberLocation(), Left, Init, Right);
  if (Old->isWritten()) Slot->setSourceOrder(Old->getSourceOrder());
}

// Claims the pointer before the first initialiser that names it. False if the body may still find
// it unclaimed: that of a virtual base is run only for a complete object.
bool ChunkClaims::claimInInitialisers(ParmVarDecl *Pointer, const Claim &Of, FunctionDecl *In) {
  auto *Constructor = dyn_cast<CXXConstructorDecl>(In);
  if (!Constructor) return false;
  for (CXXCtorInitializer *&Slot : Constructor->inits()) {
    Expr *Init = Slot->getInit();
    if (!Init || !mentions(Init, Pointer)) continue;
    setInitialiser(Slot, BinaryOperator::Create(Context, claimInPlace(Pointer, Of, In), Init,
                                                BO_Comma, Init->getType(), Init->getValueKind(),
                                                Init->getObjectKind(), Init->getBeginLoc(), {}));
    if (!Slot->isBaseInitializer() || !Slot->isBaseVirtual()) return true;
  }
  return false;
}

// A reference cannot be bound again, so the body gets a variable of its own in its place.
Stmt *ChunkClaims::declareClaimed(ParmVarDecl *Reference, const Claim &Of, FunctionDecl *In) {
  const SourceLocation Loc = Reference->getLocation();
  VarDecl *Var = VarDecl::Create(Context, In, Loc, Loc, Reference->getIdentifier(),
                                 Context.getLValueReferenceType(Of.Element), nullptr, SC_None);
  Var->setImplicit();
  Var->setIsUsed();
  Var->addAttr(NoDebugAttr::CreateImplicit(Context));
  Var->setInit(pointeeOf(claim(Of, addressOf(nameOf(Reference)), In)));
  Claimed[Reference] = Var;
  return new (Context) DeclStmt(DeclGroupRef(Var), Loc, Loc);
}

SmallVector<Stmt *, 4> ChunkClaims::claimParameters(FunctionDecl *Function) {
  SmallVector<Stmt *, 4> Statements;
  for (ParmVarDecl *Parameter : Function->parameters()) {
    const std::optional<Claim> Of = claimOn(Parameter);
    if (!Of) continue;
    if (Parameter->getType()->isReferenceType())
      Statements.push_back(declareClaimed(Parameter, *Of, Function));
    else if (!claimInInitialisers(Parameter, *Of, Function))
      Statements.push_back(claimInPlace(Parameter, *Of, Function));
  }
  return Statements;
}

// Only `=` makes a new claim. `++`, `+=` and the like move along the present one.
void ChunkClaims::claimAssignment(BinaryOperator *E, FunctionDecl *In) {
  auto *Name = dyn_cast<DeclRefExpr>(E->getLHS()->IgnoreParens());
  const std::optional<Claim> Of = Name ? claimOn(Name->getDecl()) : std::nullopt;
  if (Of && In && Name->getDecl()->getType()->isPointerType() && !E->containsErrors())
    E->setRHS(claim(*Of, E->getRHS(), In));
}

// Two uses of a reference would not go through its claim, and make it again: that of a parameter in
// a constructor's initialisers, and one that Clang folds because the initialiser was constant.
Expr *ChunkClaims::rewriteName(DeclRefExpr *E, FunctionDecl *In) {
  auto *Var = dyn_cast<VarDecl>(E->getDecl());
  if (!Var || !Var->getType()->isReferenceType()) return E;
  const std::optional<Claim> Of = claimOn(Var);
  if (!Of) return E;
  Expr *Place = E;
  if (E->isNonOdrUse() == NOUR_Constant) {
    Place = Unclaimed.count(Var) ? Unclaimed[Var] : Var->getInit();
    if (!Place || bindsTemporary(Place)) return E;
    Place = new (Context) ParenExpr(E->getBeginLoc(), E->getEndLoc(), Place);
  } else if (!isa<ParmVarDecl>(Var) || E->refersToEnclosingVariableOrCapture()) {
    return E; // a lambda has captured what was claimed
  } else if (VarDecl *StandIn = Claimed.lookup(Var)) {
    E->setDecl(StandIn);
    return E;
  }
  return pointeeOf(claim(*Of, addressOf(Place), In));
}

Expr *ChunkClaims::rewrite(Expr *E, FunctionDecl *In) {
  if (auto *Binary = dyn_cast<BinaryOperator>(E); Binary && Binary->getOpcode() == BO_Assign)
    claimAssignment(Binary, In);
  if (auto *Name = dyn_cast<DeclRefExpr>(E)) return rewriteName(Name, In);
  return E;
}

} // namespace smem
