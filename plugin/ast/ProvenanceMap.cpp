#include "ast/ProvenanceMap.h"

#include "Marks.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace smem {

static Flow addressOf(const Flow &Place) { return {Source{}, Place[0], Place[1]}; }
static Flow pointeeOf(const Flow &Pointer) { return {Pointer[1], Pointer[2], Source{}}; }
static Flow valueOf(const Flow &Place) { return {Source{}, Place[1], Place[2]}; }

bool leadsToMutable(QualType Type) {
  const QualType Target = Type->getPointeeType();
  return (Type->isPointerType() || Type->isReferenceType()) && !Target->isFunctionType() &&
         !Target.getCanonicalType().isConstQualified();
}

static const FunctionDecl *constantTarget(const Expr *Callee, const ASTContext &Context) {
  Callee = Callee->IgnoreParens();
  if (const auto *Member = dyn_cast<BinaryOperator>(Callee); Member && Member->isPtrMemOp())
    Callee = Member->getRHS();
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

Call Call::of(const Expr *E, const ASTContext &Context) {
  Call C;
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(E)) {
    const CXXConstructorDecl *Constructor = Construction->getConstructor();
    if (Constructor->isInheritingConstructor())
      Constructor = Constructor->getInheritedConstructor().getConstructor();
    C.Callee = Constructor;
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

QualType Call::typeOf(size_t Argument) const {
  if (Prototype && Argument < Prototype->getNumParams()) return Prototype->getParamType(Argument);
  return Arguments[Argument]->getType();
}

bool Call::isMark() const {
  return Callee && Callee->isImplicit() && Callee->getIdentifier() && !Arguments.empty() &&
         Callee->getName().starts_with("__smem_");
}

void Flows::needMutable(const Source &From) {
  if (From.Origin == SMEM_FROM_PLAIN) Mutable.insert(From.Root->getLocation());
}

Flow Flows::join(Flow A, const Flow &B) {
  for (auto [Kept, Other] : llvm::zip(A, B)) {
    // The use of the one that is dropped will go unseen.
    needMutable(Other.Origin > Kept.Origin ? Kept : Other);
    if (Other.Origin > Kept.Origin) Kept = Other;
  }
  return A;
}

void Flows::infer(const ValueDecl *Var, const Flow &Value) {
  if (Value[0] || Value[1] || Value[2]) Inferred[Var] = join(Inferred.lookup(Var), Value);
}

void Flows::inferHeld(const ValueDecl *Var, const Source &Held) {
  if (Held.isMarked()) infer(Var, {ofDeclaration(Var)[0], Held, Source{}});
}

// Only a library's class counts: the members of any other are under the rules themselves.
Flows::Holding Flows::holdingOf(QualType Type) {
  const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  Class = Class ? Class->getDefinition() : nullptr;
  if (!Class || Class->isInvalidDecl()) return {};
  if (auto [Entry, IsNew] = Classes.try_emplace(Class); !IsNew) return Entry->second;
  Holding Result;
  const auto Include = [&](QualType Part) {
    const Holding Inner = holdingOf(Part);
    Result.Pointer |= Inner.Pointer || leadsToMutable(Context.getBaseElementType(Part));
    Result.View |= Inner.View;
  };
  if (isLibrary(Class)) {
    for (const CXXBaseSpecifier &Base : Class->bases()) Include(Base.getType());
    for (const FieldDecl *Field : Class->fields()) {
      Include(Field->getType());
      Result.View |= hasMark(Field, SMEM_ATTRIBUTE_VIEW);
    }
    Result.ChunkLanes = chunkScope(Context.getBaseElementType(Type));
  }
  return Classes[Class] = Result;
}

// Every level of a type that is reached through a pointer or a reference.
static Flow throughout(QualType Type, const Source &From) {
  Flow Result;
  if (Type->isReferenceType()) Result[0] = From;
  const clang::Type *Level = Type.getNonReferenceType()->getBaseElementTypeUnsafe();
  for (size_t Index = 1; Index < Result.size() && Level->isPointerType(); Index++) {
    Result[Index] = From;
    Level = Level->getPointeeType()->getBaseElementTypeUnsafe();
  }
  // An iterator or a span, in generic code.
  if (From.isMarked() && !Result[1] && !Result[0] && Level->isRecordType()) Result[1] = From;
  return Result;
}

Flow Flows::ofDeclaration(const ValueDecl *D) const {
  if (const auto *Binding = dyn_cast<BindingDecl>(D)) return of(Binding->getBinding());
  if (!isa<VarDecl, FieldDecl>(D)) return {};
  if (const auto Entry = Inferred.find(D); Entry != Inferred.end()) return Entry->second;
  const QualType Type = D->getType();
  Flow Result;
  if (!Type->isArithmeticType()) {
    smem_origin Origin = SMEM_FROM_PLAIN;
    if (hasMark(D, SMEM_ATTRIBUTE_CHUNK))
      Origin = SMEM_FROM_CHUNK;
    else if (hasMark(D, SMEM_ATTRIBUTE_VIEW))
      Origin = SMEM_FROM_VIEW;
    Result = throughout(Type, {Origin, D});
    // The attribute describes the elements, not the variable that hands them out.
    if (Result[0].isMarked() && chunkScope(Type)) Result[0] = {};
  }
  if (const auto *Var = dyn_cast<VarDecl>(D); Var && isAnnotatedShared(Var))
    Result[0] = {SMEM_FROM_OBJECT, D};
  return Result;
}

Flow Flows::ofMember(const MemberExpr *E) const {
  Flow Result = ofDeclaration(E->getMemberDecl());
  const auto *Field = dyn_cast<FieldDecl>(E->getMemberDecl());
  if (!Field) return Result;
  const Flow Whole = E->isArrow() ? pointeeOf(of(E->getBase())) : of(E->getBase());
  if (Whole[1].isMarked() && isLibrary(Field)) Result = throughout(Field->getType(), Whole[1]);
  if (!Field->getType()->isReferenceType()) Result[0] = Whole[0];
  return Result;
}

Flow Flows::ofCast(const CastExpr *E) {
  const Flow Operand = of(E->getSubExpr());
  if (const auto *Written = dyn_cast<ExplicitCastExpr>(E))
    if (leadsToMutable(Written->getTypeAsWritten())) needMutable(Operand[E->isGLValue() ? 0 : 1]);
  switch (E->getCastKind()) {
  case CK_ArrayToPointerDecay: return addressOf(Operand);
  case CK_PointerToIntegral:
    if (!leadsToMutable(E->getSubExpr()->getType()) || !Operand[1].isMarked()) return {};
    return {Source{}, Operand[1], Source{}};
  case CK_ToVoid:
  case CK_PointerToBoolean:
  case CK_IntegralToBoolean: return {};
  default: return E->isGLValue() ? Operand : valueOf(Operand);
  }
}

Flow Flows::ofUnary(const UnaryOperator *E) const {
  const Flow Operand = of(E->getSubExpr());
  if (E->getOpcode() == UO_Deref) return pointeeOf(Operand);
  if (E->getOpcode() == UO_AddrOf) return addressOf(Operand);
  if (E->getOpcode() == UO_LNot) return {};
  return E->isGLValue() ? Operand : valueOf(Operand);
}

// The low bits of an address tell its alignment, and lead nowhere.
static bool isAlignmentMask(const Expr *E, const ASTContext &Context) {
  constexpr unsigned LargestMask = 1023;
  Expr::EvalResult Result;
  return !E->isValueDependent() && E->EvaluateAsInt(Result, Context) &&
         Result.Val.getInt().ule(LargestMask);
}

Flow Flows::ofBinary(const BinaryOperator *E) {
  const Flow Left = of(E->getLHS());
  const Flow Right = of(E->getRHS());
  if (E->isAssignmentOp()) return Left;
  if (E->isCommaOp()) return Right;
  if (E->isPtrMemOp()) return {Left[E->getOpcode() == BO_PtrMemI ? 1 : 0], Source{}, Source{}};
  if (E->getType()->isPointerType()) return E->getLHS()->getType()->isPointerType() ? Left : Right;
  if (E->isComparisonOp() || E->isLogicalOp() || E->getOpcode() == BO_Rem ||
      E->getLHS()->getType()->isPointerType() || (!Left[1] && !Right[1]))
    return {};
  if (E->getOpcode() == BO_Sub && Left[1] && Right[1]) return {};
  if (E->getOpcode() == BO_And && isAlignmentMask(Left[1] ? E->getRHS() : E->getLHS(), Context))
    return {};
  return Left[1] ? Left : Right;
}

Flow Flows::ofList(const Expr *E, ArrayRef<Expr *> Items) {
  Flow Result;
  if (E->getType()->isRecordType() && !E->isGLValue() && !holdingOf(E->getType()).Pointer)
    return Result;
  for (const Expr *Item : Items) Result = join(Result, of(Item));
  return E->isGLValue() ? Result : valueOf(Result);
}

Flow Flows::ofObject(const Call &C) const {
  if (!C.Object) return {};
  return C.Object->getType()->isPointerType() ? pointeeOf(of(C.Object)) : of(C.Object);
}

// What a library returns may lead wherever its arguments do.
Flow Flows::ofLibraryResult(const Expr *E, const Call &C) {
  Source Storage;
  Source Held;
  const auto Consider = [](Source &Best, const Source &Other) {
    if (Other.isMarked() && Other.Origin > Best.Origin) Best = Other;
  };
  const Flow Object = ofObject(C);
  Consider(Storage, Object[0]);
  Consider(Held, Object[1]);
  // As with memcpy, a function that has something mutable returns that, and not what it reads.
  bool TakesMutable = C.Object || isa<CXXConstructExpr>(E);
  for (size_t Index = 0; Index < C.Arguments.size(); Index++)
    TakesMutable |= leadsToMutable(C.typeOf(Index));
  for (size_t Index = 0; Index < C.Arguments.size(); Index++) {
    const QualType Type = C.typeOf(Index);
    const Flow Given = of(C.Arguments[Index]);
    const bool Counts = !TakesMutable || leadsToMutable(Type);
    if (Counts) Consider(Storage, Given[0]);
    if (Counts || !Type->isPointerType()) Consider(Held, Given[1]);
  }
  Source Any = Held.Origin == SMEM_FROM_WIDE_CHUNK || !Storage ? Held : Storage;
  for (Source *Result : {&Any, &Storage})
    if (Result->Origin == SMEM_FROM_OBJECT) *Result = {SMEM_FROM_VIEW, C.Callee};

  const QualType Type = E->getType();
  // An iterator over pointers leads to the container, and only then to what that holds.
  if (E->isPRValue() && Type->isPointerType() && Type->getPointeeType()->isPointerType())
    return {Source{}, Any, Held};
  if (Type->getBaseElementTypeUnsafe()->isPointerType() || holdingOf(Type).Pointer)
    return {E->isGLValue() ? Storage : Source{}, E->isGLValue() ? Held : Any, Source{}};
  return {E->isGLValue() ? Any : Source{}, Source{}, Source{}};
}

Flow Flows::ofCall(const Expr *E) {
  const Call C = Call::of(E, Context);
  if (!C.Callee) return {};
  if (C.isMark()) {
    Flow Marked = of(C.Arguments.front());
    // It stands for a chunk reference that was folded into its initialiser.
    if (C.Callee->getName() == "__smem_owned" && Marked[1].Origin != SMEM_FROM_CHUNK)
      Marked[1] = {SMEM_FROM_CHUNK};
    return Marked;
  }
  if (C.IsAssignment && E->isGLValue() && (C.Object || !C.Arguments.empty()))
    return C.Object ? ofObject(C) : of(C.Arguments.front());
  Flow Result;
  if (C.IsLibrary) Result = ofLibraryResult(E, C);
  if (!Result[0] && !Result[1] && hasMark(C.Callee, SMEM_ATTRIBUTE_VIEW)) {
    const QualType Type = C.Callee->getReturnType();
    if (!Type->isRecordType() || holdingOf(Type).Pointer)
      Result = throughout(Type, {SMEM_FROM_VIEW, C.Callee});
  }
  return Result;
}

static const Expr *wrappedIn(const Expr *E) {
  if (const auto *Full = dyn_cast<FullExpr>(E)) return Full->getSubExpr();
  if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(E)) return Bound->getSubExpr();
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(E)) return Opaque->getSourceExpr();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E)) return Default->getExpr();
  if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(E)) return Given->getReplacement();
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E)) return Literal->getInitializer();
  if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(E)) return List->getSubExpr();
  if (const auto *Block = dyn_cast<StmtExpr>(E))
    return dyn_cast_or_null<Expr>(Block->getSubStmt()->body_back());
  return E->IgnoreParens();
}

Flow Flows::derive(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E)) return ofCast(Cast);
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) return ofDeclaration(Name->getDecl());
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) return ofBinary(Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) return ofUnary(Unary);
  if (const auto *Member = dyn_cast<MemberExpr>(E)) return ofMember(Member);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    const Expr *Base = Subscript->getBase();
    return Base->getType()->isPointerType() ? pointeeOf(of(Base)) : of(Base);
  }
  if (const auto *Lanes = dyn_cast<ExtVectorElementExpr>(E))
    return Lanes->isArrow() ? pointeeOf(of(Lanes->getBase())) : of(Lanes->getBase());
  if (isa<CallExpr, CXXConstructExpr>(E)) return ofCall(E);
  if (isa<CXXThisExpr>(E)) return {Source{}, This, Source{}};
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E))
    return join(of(Choice->getTrueExpr()), of(Choice->getFalseExpr()));
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
    return valueOf(of(Temporary->getSubExpr()));
  if (const auto *List = dyn_cast<InitListExpr>(E)) return ofList(E, List->inits());
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(E)) return ofList(E, List->getInitExprs());
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getNumPlacementArgs() ? valueOf(of(New->getPlacementArg(0))) : Flow{};
  const Expr *Inner = wrappedIn(E);
  return Inner == E ? Flow{} : of(Inner);
}

void Flows::compute(const Expr *E) {
  Flow Result = derive(E);
  if (!E->getType().isNull() && E->getType()->isRecordType()) {
    const Holding Held = holdingOf(E->getType());
    const ValueDecl *Name = nullptr;
    if (const auto *Reference = dyn_cast<DeclRefExpr>(E)) Name = Reference->getDecl();
    if (const auto *Member = dyn_cast<MemberExpr>(E)) Name = Member->getMemberDecl();
    if (Name && Name->isImplicit()) Name = nullptr;
    const smem_origin Chunk = Held.ChunkLanes == 1 ? SMEM_FROM_CHUNK : SMEM_FROM_WIDE_CHUNK;
    if (Held.ChunkLanes &&
        (Name || Result[1].Origin != Chunk || Result[1].Lanes != Held.ChunkLanes))
      Result[1] = {Chunk, Name, Held.ChunkLanes};
    else if (!Held.ChunkLanes && (Result[1] ? Name != nullptr : Held.View))
      Result[1] = {SMEM_FROM_VIEW, Name};
  }
  if (Result[0] || Result[1] || Result[2])
    Known[E] = Result;
  else
    Known.erase(E);
}

} // namespace smem
