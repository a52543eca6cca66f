#include "ast/ProvenanceMap.h"

#include "Marks.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace smem {

static bool isSomewhere(const Lead &From) { return From.origin != SMEM_FROM_NOWHERE; }
static bool leadsSomewhere(const Provenance &Value) { return llvm::any_of(Value.at, isSomewhere); }

bool leadsToMutable(QualType Type) {
  const QualType Target = Type->getPointeeType();
  return (Type->isPointerType() || Type->isReferenceType()) && !Target->isFunctionType() &&
         !Target.getCanonicalType().isConstQualified();
}

static const CXXRecordDecl *classOf(QualType Type) {
  const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return Class ? Class->getDefinition() : nullptr;
}

void ProvenanceMap::needMutable(const Lead &From) {
  if (From.origin == SMEM_FROM_PLAIN) Mutable.insert(rootOf(From)->getLocation());
}

Provenance ProvenanceMap::join(Provenance A, const Provenance &B) {
  for (auto [Kept, Other] : llvm::zip(A.at, B.at)) {
    // The use of the one that is dropped will go unseen.
    needMutable(Other.origin > Kept.origin ? Kept : Other);
    if (Other.origin > Kept.origin) Kept = Other;
  }
  return A;
}

void ProvenanceMap::infer(const ValueDecl *Var, const Provenance &Value) {
  if (!leadsSomewhere(Value)) return;
  for (auto [Kept, Other] : llvm::zip(Inferred[Var].at, Value.at))
    if (Other.origin > Kept.origin) Kept = Other;
}

void ProvenanceMap::hold(const ValueDecl *D, const Lead &From) {
  if (!smem_is_marked(From)) return;
  const auto [Entry, IsNew] = Held.try_emplace(D->getCanonicalDecl(), From);
  if (From.origin <= Entry->second.origin) return;
  Entry->second = From;
  IsOutdated = true;
}

void ProvenanceMap::holdInAll(QualType Class) {
  const Holding Holds = holdingOf(Class);
  if (Holds.Pointer && !Holds.View) IsOutdated |= HeldInAll.insert(classOf(Class)).second;
}

// Only a library's fields count: those of any other class are under the rules themselves.
ProvenanceMap::Holding ProvenanceMap::holdingOf(QualType Type) {
  const CXXRecordDecl *Class = classOf(Type);
  if (!Class || Class->isInvalidDecl()) return {};
  if (auto [Entry, IsNew] = Classes.try_emplace(Class); !IsNew) return Entry->second;
  Holding Result;
  const auto Include = [&](QualType Part) {
    const Holding Inner = holdingOf(Part);
    Result.Pointer |= Inner.Pointer || leadsToMutable(Context.getBaseElementType(Part));
    Result.View |= Inner.View;
  };
  for (const CXXBaseSpecifier &Base : Class->bases()) Include(Base.getType());
  if (isLibrary(Class)) {
    for (const FieldDecl *Field : Class->fields()) {
      Include(Field->getType());
      Result.View |= hasMark(Field, SMEM_ATTRIBUTE_VIEW);
    }
    Result.ChunkLanes = chunkScope(Context.getBaseElementType(Type));
  }
  return Classes[Class] = Result;
}

smem_carrier ProvenanceMap::carrierOf(QualType Type) {
  if (Type.isNull()) return SMEM_CARRIES_NOTHING;
  const clang::Type *Value = Type.getNonReferenceType()->getBaseElementTypeUnsafe();
  if (Value->isPointerType())
    return Value->getPointeeType()->isPointerType() ? SMEM_CARRIES_POINTER_TO_POINTER
                                                    : SMEM_CARRIES_POINTER;
  if (Value->isIntegerType() && !Value->isBooleanType()) return SMEM_CARRIES_INTEGER;
  return holdingOf(QualType(Value, 0)).Pointer ? SMEM_CARRIES_HOLDER : SMEM_CARRIES_NOTHING;
}

// Every level of a type that is reached through a pointer or a reference.
static Provenance throughout(QualType Type, const Lead &From) {
  Provenance Result{};
  if (Type->isReferenceType()) Result.at[0] = From;
  const clang::Type *Level = Type.getNonReferenceType()->getBaseElementTypeUnsafe();
  for (size_t Index = 1; Index < SMEM_LEVELS && Level->isPointerType(); Index++) {
    Result.at[Index] = From;
    Level = Level->getPointeeType()->getBaseElementTypeUnsafe();
  }
  // An iterator or a span, in generic code.
  if (smem_is_marked(From) && !leadsSomewhere(Result) && Level->isRecordType()) Result.at[1] = From;
  return Result;
}

Provenance ProvenanceMap::withHeld(const ValueDecl *D, Provenance Value) {
  const auto *Function = dyn_cast<FunctionDecl>(D);
  const QualType Type = Function ? Function->getReturnType() : D->getType();
  if (Type->isFloatingType()) return Value;
  const Lead From = Held[D->getCanonicalDecl()];
  const bool IsPointer = Type.getNonReferenceType()->getBaseElementTypeUnsafe()->isPointerType();
  if (Lead &Level = Value.at[IsPointer ? 2 : 1]; From.origin > Level.origin) Level = From;
  return Value;
}

// A caller sees only the function that is overridden.
static bool overridesView(const ParmVarDecl *Parameter, const CXXMethodDecl *Method) {
  return Method && llvm::any_of(Method->overridden_methods(), [&](const CXXMethodDecl *Base) {
           const unsigned Index = Parameter->getFunctionScopeIndex();
           return Index < Base->getNumParams() &&
                  (hasMark(Base->getParamDecl(Index), SMEM_ATTRIBUTE_VIEW) ||
                   hasMark(Base->getParamDecl(Index), SMEM_ATTRIBUTE_CHUNK) ||
                   overridesView(Parameter, Base));
         });
}

static smem_origin declaredOrigin(const ValueDecl *D) {
  const auto IsView = [](const Decl *Other) { return hasMark(Other, SMEM_ATTRIBUTE_VIEW); };
  if (hasMark(D, SMEM_ATTRIBUTE_CHUNK)) return SMEM_FROM_CHUNK;
  const auto *Field = dyn_cast<FieldDecl>(D);
  const auto *Parameter = dyn_cast<ParmVarDecl>(D);
  const bool SharesView =
      Field ? Field->getParent()->isUnion() && Field->getType()->isPointerType() &&
                  llvm::any_of(Field->getParent()->fields(), IsView)
            : Parameter && overridesView(Parameter, dyn_cast<CXXMethodDecl>(D->getDeclContext()));
  return SharesView || IsView(D) ? SMEM_FROM_VIEW : SMEM_FROM_PLAIN;
}

Provenance ProvenanceMap::ofDeclaration(const ValueDecl *D) {
  if (const auto *Binding = dyn_cast<BindingDecl>(D)) return of(Binding->getBinding());
  if (!isa<VarDecl, FieldDecl>(D)) return {};
  if (const auto Entry = Inferred.find(D); Entry != Inferred.end())
    return withHeld(D, Entry->second);
  const QualType Type = D->getType();
  Provenance Result{};
  if (!Type->isArithmeticType()) {
    Result = throughout(Type, leadFrom(declaredOrigin(D), D));
    // The attribute describes the elements, not the variable that hands them out.
    if (smem_is_marked(Result.at[0]) && chunkScope(Type)) Result.at[0] = {};
  }
  if (const auto *Var = dyn_cast<VarDecl>(D); Var && isAnnotatedShared(Var))
    Result.at[0] = leadFrom(SMEM_FROM_OBJECT, D);
  return withHeld(D, Result);
}

Provenance ProvenanceMap::ofMember(const MemberExpr *E) {
  Provenance Result = ofDeclaration(E->getMemberDecl());
  const auto *Field = dyn_cast<FieldDecl>(E->getMemberDecl());
  if (!Field) return Result;
  const Provenance Whole = E->isArrow() ? smem_pointee_of(of(E->getBase())) : of(E->getBase());
  if (smem_is_marked(Whole.at[1]) && isLibrary(Field))
    Result = throughout(Field->getType(), Whole.at[1]);
  if (!Field->getType()->isReferenceType()) Result.at[0] = Whole.at[0];
  return Result;
}

Provenance ProvenanceMap::ofCast(const CastExpr *E) {
  const Provenance Operand = of(E->getSubExpr());
  if (const auto *Written = dyn_cast<ExplicitCastExpr>(E))
    if (leadsToMutable(Written->getTypeAsWritten()))
      needMutable(Operand.at[E->isGLValue() ? 0 : 1]);
  const QualType From = E->getSubExpr()->getType();
  switch (E->getCastKind()) {
  case CK_ArrayToPointerDecay: return smem_address_of(Operand);
  case CK_PointerToIntegral: return smem_after_pointer_to_integer(Operand, leadsToMutable(From));
  case CK_ToVoid:
  case CK_PointerToBoolean:
  case CK_IntegralToBoolean: return {};
  default:
    if (E->isGLValue()) return Operand;
    if (E->getType()->isPointerType() && From->isIntegerType())
      return smem_after_integer_to_pointer(Operand);
    return smem_value_of(Operand);
  }
}

Provenance ProvenanceMap::ofUnary(const UnaryOperator *E) const {
  const Provenance Operand = of(E->getSubExpr());
  if (E->getOpcode() == UO_Deref) return smem_pointee_of(Operand);
  if (E->getOpcode() == UO_AddrOf) return smem_address_of(Operand);
  if (E->getOpcode() == UO_LNot) return {};
  return E->isGLValue() ? Operand : smem_value_of(Operand);
}

static smem_arithmetic arithmeticOf(const BinaryOperator *E) {
  if (E->getType()->isPointerType()) return SMEM_ARITHMETIC_OFFSET;
  if (E->isComparisonOp() || E->isLogicalOp() || E->getOpcode() == BO_Rem ||
      E->getLHS()->getType()->isPointerType())
    return SMEM_ARITHMETIC_TEST;
  if (E->getOpcode() == BO_Sub) return SMEM_ARITHMETIC_SUBTRACT;
  return E->getOpcode() == BO_And ? SMEM_ARITHMETIC_MASK : SMEM_ARITHMETIC_OTHER;
}

Provenance ProvenanceMap::ofBinary(const BinaryOperator *E) const {
  Provenance Left = of(E->getLHS()), Right = of(E->getRHS());
  if (E->isAssignmentOp()) return Left;
  if (E->isCommaOp()) return Right;
  if (E->isPtrMemOp()) return {{Left.at[E->getOpcode() == BO_PtrMemI ? 1 : 0], {}, {}}};
  if (!leadsSomewhere(Left) && !leadsSomewhere(Right)) return {};
  const smem_arithmetic Kind = arithmeticOf(E);
  if (Kind == SMEM_ARITHMETIC_OFFSET && E->getRHS()->getType()->isPointerType())
    std::swap(Left, Right);
  const Expr *Mask = isSomewhere(Left.at[1]) ? E->getRHS() : E->getLHS();
  Expr::EvalResult Constant;
  const bool HasMask = Kind == SMEM_ARITHMETIC_MASK && !Mask->isValueDependent() &&
                       Mask->EvaluateAsInt(Constant, Context);
  return smem_after_arithmetic(Kind, Left, Right,
                               HasMask ? Constant.Val.getInt().getLimitedValue() : UINT64_MAX);
}

Provenance ProvenanceMap::ofList(const Expr *E, ArrayRef<Expr *> Items) {
  Provenance Result{};
  if (E->getType()->isRecordType() && !E->isGLValue() && !holdingOf(E->getType()).Pointer)
    return Result;
  for (const Expr *Item : Items) Result = join(Result, of(Item));
  if (E->isGLValue()) return Result;
  // An aggregate holds what its references are bound to.
  if (smem_is_marked(Result.at[0]) && !smem_is_marked(Result.at[1])) Result.at[1] = Result.at[0];
  return smem_value_of(Result);
}

Provenance ProvenanceMap::ofObject(const CallSite &C) const {
  if (!C.Object) return {};
  return C.Object->getType()->isPointerType() ? smem_pointee_of(of(C.Object)) : of(C.Object);
}

SmallVector<smem_operand, 4> ProvenanceMap::operandsOf(const CallSite &C) {
  SmallVector<smem_operand, 4> Operands;
  if (C.Object) {
    smem_operand &Object = Operands.emplace_back();
    Object.value = ofObject(C);
    Object.carrier = carrierOf(C.objectType());
    Object.is_object = Object.is_reference = true;
  }
  for (size_t Index = 0; Index < C.Arguments.size(); Index++) {
    const QualType Type = C.typeOf(Index), Value = Type.getNonReferenceType();
    smem_operand &Argument = Operands.emplace_back();
    Argument.value = of(C.Arguments[Index]);
    Argument.carrier = carrierOf(Type);
    Argument.is_reference = Type->isReferenceType();
    Argument.is_array = Value->isArrayType();
    Argument.is_mutable = leadsToMutable(Type);
    Argument.is_mutable_pointer = leadsToMutable(Context.getBaseElementType(Value));
    Argument.is_untyped_pointer = Value->isVoidPointerType();
  }
  return Operands;
}

static void keepStronger(Lead &Best, const Provenance &Other) {
  if (const Lead Own = smem_strongest_lead(Other); Own.origin > Best.origin) Best = Own;
}

Lead ProvenanceMap::strongestOperand(const CallSite &C) const {
  Lead Best = smem_strongest_lead(ofObject(C));
  for (const Expr *Argument : C.Arguments) keepStronger(Best, of(Argument));
  return Best;
}

Provenance ProvenanceMap::ofCall(const Expr *E) {
  const CallSite C = CallSite::of(E, Context);
  if (!C.Callee) return ofUnknownForm(E);
  if (C.isClaim()) {
    Provenance Claimed = of(C.Arguments.front());
    if (Claimed.at[1].origin == SMEM_FROM_VIEW || Claimed.at[1].origin == SMEM_FROM_OBJECT)
      Claimed.at[1] = leadFrom(SMEM_FROM_CHUNK);
    return Claimed;
  }
  if (C.IsAssignment && E->isGLValue() && (C.Object || !C.Arguments.empty()))
    return C.Object ? ofObject(C) : of(C.Arguments.front());
  const QualType Type = C.Callee->getReturnType();
  // A user's function has a wide chunk for its object only in place of its const overload.
  if (const Lead Object = ofObject(C).at[0]; !C.IsLibrary &&
                                             Object.origin == SMEM_FROM_WIDE_CHUNK &&
                                             leadsToMutable(Type) && !C.Prototype->isConst())
    return throughout(Type, Object);
  Provenance Result{};
  if (C.IsLibrary && smem_is_marked(strongestOperand(C))) {
    const auto Operands = operandsOf(C);
    const smem_library_call Call{C.Callee, C.Constructs, C.returnsDeducedType(), Operands.size(),
                                 Operands.data()};
    Result = smem_after_library_call(&Call, {carrierOf(E->getType()), E->isGLValue()});
  }
  if (!isSomewhere(Result.at[0]) && !isSomewhere(Result.at[1]) &&
      hasMark(C.Callee, SMEM_ATTRIBUTE_VIEW) && (!Type->isRecordType() || holdingOf(Type).Pointer))
    Result = throughout(Type, leadFrom(SMEM_FROM_VIEW, C.Callee));
  return C.IsLibrary ? Result : withHeld(C.Callee, Result);
}

Provenance ProvenanceMap::ofUnknownForm(const Expr *E) {
  Lead Strongest{};
  for (const Stmt *Child : E->children())
    keepStronger(Strongest, of(dyn_cast_or_null<Expr>(Child)));
  if (!smem_is_marked(Strongest)) return {};
  return smem_after_unknown_form(Strongest, {carrierOf(E->getType()), E->isGLValue()});
}

// The expression whose value this one has; itself if there is none.
static const Expr *wrappedIn(const Expr *E) {
  if (const auto *Full = dyn_cast<FullExpr>(E)) return Full->getSubExpr();
  if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(E)) return Bound->getSubExpr();
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(E)) return Opaque->getSourceExpr();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E)) return Default->getExpr();
  if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(E)) return Given->getReplacement();
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E)) return Literal->getInitializer();
  if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(E)) return List->getSubExpr();
  if (const auto *Copy = dyn_cast<ArrayInitLoopExpr>(E)) return Copy->getSubExpr();
  if (const auto *Property = dyn_cast<PseudoObjectExpr>(E)) return Property->getResultExpr();
  if (const auto *Block = dyn_cast<StmtExpr>(E)) {
    const auto *Last = dyn_cast_or_null<ValueStmt>(Block->getSubStmt()->body_back());
    return Last ? Last->getExprStmt() : nullptr;
  }
  return E->IgnoreParens();
}

Provenance ProvenanceMap::derive(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E)) return ofCast(Cast);
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) return ofDeclaration(Name->getDecl());
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) return ofBinary(Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E)) return ofUnary(Unary);
  if (const auto *Member = dyn_cast<MemberExpr>(E)) return ofMember(Member);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    const Expr *Base = Subscript->getBase();
    return Base->getType()->isPointerType() ? smem_pointee_of(of(Base)) : of(Base);
  }
  if (const auto *Lanes = dyn_cast<ExtVectorElementExpr>(E))
    return Lanes->isArrow() ? smem_pointee_of(of(Lanes->getBase())) : of(Lanes->getBase());
  if (isa<CallExpr, CXXConstructExpr>(E)) return ofCall(E);
  if (isa<CXXThisExpr>(E)) return smem_address_of(This);
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E)) {
    // In a constexpr function, a claim is the choice for run time.
    const auto *Call = dyn_cast<CallExpr>(Choice->getFalseExpr()->IgnoreImpCasts());
    if (Call && CallSite::of(Call, Context).isClaim()) return of(Call);
    return join(of(Choice->getTrueExpr()), of(Choice->getFalseExpr()));
  }
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
    return smem_value_of(of(Temporary->getSubExpr()));
  if (const auto *List = dyn_cast<InitListExpr>(E)) return ofList(E, List->inits());
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(E)) return ofList(E, List->getInitExprs());
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getNumPlacementArgs() ? smem_value_of(of(New->getPlacementArg(0))) : Provenance{};
  if (const auto *Atomic = dyn_cast<AtomicExpr>(E))
    return smem_value_of(smem_pointee_of(of(Atomic->getPtr())));
  const Expr *Inner = wrappedIn(E);
  return Inner == E ? ofUnknownForm(E) : of(Inner);
}

// What an object of a class leads to: a library's chunk or view says so by its type.
Lead ProvenanceMap::inClass(const Expr *E, const Lead &Derived) {
  const Holding Holds = holdingOf(E->getType());
  const ValueDecl *Name = nullptr;
  if (const auto *Reference = dyn_cast<DeclRefExpr>(E)) Name = Reference->getDecl();
  if (const auto *Member = dyn_cast<MemberExpr>(E)) Name = Member->getMemberDecl();
  if (Name && Name->isImplicit()) Name = nullptr;
  if (Holds.ChunkLanes) {
    const smem_origin Chunk = Holds.ChunkLanes == 1 ? SMEM_FROM_CHUNK : SMEM_FROM_WIDE_CHUNK;
    const bool IsKnown = !Name && Derived.origin == Chunk && Derived.lanes == Holds.ChunkLanes;
    return IsKnown ? Derived : Lead{Chunk, Name, Holds.ChunkLanes, false};
  }
  const CXXRecordDecl *Class = classOf(E->getType());
  if (!smem_is_marked(Derived))
    return Holds.View || HeldInAll.contains(Class) ? leadFrom(SMEM_FROM_VIEW, Name) : Derived;
  // The user's class is copied by code that does not show what its base holds.
  if (Holds.Pointer && !isLibrary(Class)) holdInAll(E->getType());
  return Name ? leadFrom(SMEM_FROM_VIEW, Name) : Derived;
}

void ProvenanceMap::compute(const Expr *E) {
  Provenance Result = derive(E);
  if (!E->getType().isNull() && E->getType()->isRecordType())
    Result.at[1] = inClass(E, Result.at[1]);
  if (leadsSomewhere(Result))
    Known[E] = Result;
  else
    Known.erase(E);
}

} // namespace smem
