// Walks each function, operands first. ProvenanceMap says where a value comes from; this file looks
// at the places where one ends up: an initialiser, an assignment, an argument or a return.
#include "ast/SharedUses.h"

#include "Marks.h"
#include "ast/Callbacks.h"
#include "ast/Declarators.h"
#include "ast/OperandWalk.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace smem {

Destination destinationFor(const ValueDecl *D) {
  Destination To{SMEM_INTO_VARIABLE, D};
  if (isa<FieldDecl>(D)) To.Kind = SMEM_INTO_FIELD;
  if (const auto *Var = dyn_cast<VarDecl>(D); Var && Var->isInitCapture())
    To.Kind = SMEM_INTO_CAPTURE;
  if (isa<ParmVarDecl>(D)) {
    To.Kind = SMEM_INTO_PARAMETER;
    To.Function = dyn_cast<FunctionDecl>(D->getDeclContext());
  }
  To.IsMarked = hasMark(D, SMEM_ATTRIBUTE_VIEW) || hasMark(D, SMEM_ATTRIBUTE_CHUNK);
  To.IsLibrary = isa<FieldDecl>(D) && isLibrary(D);
  return To;
}

static Destination destinationIn(smem_destination Kind, const FunctionDecl *Function) {
  return {Kind, Function, Function, hasMark(Function, SMEM_ATTRIBUTE_VIEW), isLibrary(Function)};
}

static const Decl *ownerOfObject(const Lead &From) {
  const bool IsThis = From.origin == SMEM_FROM_PLAIN && isa<FunctionDecl>(rootOf(From));
  return IsThis ? rootOf(From)->getCanonicalDecl() : nullptr;
}

void SharedUseFinder::write(const Expr *At, const Lead &Target, bool IsByLibrary) {
  Values.needMutable(Target);
  ChangeOwnObject.insert(ownerOfObject(Target));
  // A library's assignment may be atomic, which only the proof can tell.
  if (Target.origin == SMEM_FROM_WIDE_CHUNK || (smem_is_marked(Target) && !IsByLibrary))
    Found.push_back({At, Current, Target, /*IsWrite=*/true});
}

void SharedUseFinder::handOver(const Expr *E, const Lead &From, smem_form Form,
                               const Destination &To) {
  Values.needMutable(From);
  if (To.Kind != SMEM_INTO_RESULT && !To.IsLibrary) ChangeOwnObject.insert(ownerOfObject(From));
  if (smem_is_marked(From) && !(From.is_window_address && Form == SMEM_AS_INTEGER))
    Found.push_back({E, Current, From, /*IsWrite=*/false, Form, To});
}

void SharedUseFinder::handValue(const Expr *At, const Provenance &Value, QualType Type,
                                const Destination &To) {
  const size_t Before = Found.size();
  if (Type->isReferenceType() && leadsToMutable(Type))
    handOver(At, Value.at[0], SMEM_AS_REFERENCE, To);
  QualType Level = Context.getBaseElementType(Type.getNonReferenceType());
  if (Level->isArithmeticType()) handOver(At, Value.at[1], SMEM_AS_INTEGER, To);
  // An untyped pointer to a view hides that level.
  if (Level->isVoidPointerType() && !smem_is_marked(Value.at[1]) && !Value.at[2].is_window_address)
    if (smem_is_marked(Value.at[2])) handOver(At, Value.at[2], SMEM_AS_POINTER, To);
  for (size_t Index = 1; Index < SMEM_LEVELS && Level->isPointerType(); Index++) {
    const Lead &From = Value.at[Index];
    if (leadsToMutable(Level) && Found.size() == Before) handOver(At, From, SMEM_AS_POINTER, To);
    Level = Context.getBaseElementType(Level->getPointeeType());
  }
  holdAt(To, Type, Value);
}

// `Given` is the origin that counts among all that the destination's function is given.
void SharedUseFinder::hand(const Expr *E, QualType Type, const Destination &To, smem_origin Given) {
  handValue(E, Values.of(E), Type, To);
  if (To.IsMarked && !To.IsLibrary)
    exposePointers(E, Type, leadFrom(SMEM_FROM_VIEW, To.Declaration), {To.Declaration, Given});
}

void SharedUseFinder::inspectAssignment(const BinaryOperator *E) {
  const Expr *Left = E->getLHS()->IgnoreParens();
  const Provenance Target = Values.of(Left);
  const Lead Stored = Values.of(E->getRHS()).at[1];
  write(E->getLHS(), Target.at[0]);
  if (Stored.is_window_address && !Left->getType()->isPointerType()) return holdIn(Left, Stored);
  Destination To;
  const auto *Name = dyn_cast<DeclRefExpr>(Left);
  if (Name)
    To = destinationFor(Name->getDecl());
  else if (Target.at[1].origin == SMEM_FROM_PLAIN)
    To = destinationFor(rootOf(Target.at[1]));
  To.IsMarked = smem_is_marked(Target.at[1]) && !Target.at[1].is_window_address;
  if (isa<CallExpr>(Left)) To.IsLibrary = CallSite::of(Left, Context).IsLibrary;
  hand(E->getRHS(), Left->getType(), To);
  if (E->getOpcode() != BO_Assign || !leadsToMutable(Left->getType()) || !smem_is_marked(Stored))
    return;
  if (To.IsLibrary) holdIn(Left, Stored);
  // The assignment changes a pointer that it does not name.
  const bool IsOwn = Name && Name->getDecl() == rootOf(Target.at[1]) &&
                     !Name->getDecl()->getType()->isReferenceType();
  if (To.IsMarked && !IsOwn && Stored.root != Target.at[1].root)
    exposePointer(E->getRHS(), Target.at[1], Stored, {nullptr, Stored.origin});
}

static bool isGenerated(const FunctionDecl *Function) {
  return Function && isa<CXXMethodDecl>(Function) && Function->isDefaulted();
}

static Destination destinationOfArgument(const FunctionDecl *Callee, size_t Index) {
  if (!Callee) return {SMEM_INTO_UNKNOWN_CALL};
  if (const FunctionDecl *Defined = Callee->getDefinition()) Callee = Defined;
  Destination To{SMEM_INTO_ELLIPSIS};
  if (Index < Callee->getNumParams()) To = destinationFor(Callee->getParamDecl(Index));
  To.Function = Callee;
  return To;
}

static Destination destinationOfObject(const FunctionDecl *Callee) {
  return Callee ? destinationIn(SMEM_INTO_THIS, Callee) : Destination{SMEM_INTO_UNKNOWN_CALL};
}

static bool mayChangeObject(const CallSite &C) {
  return C.Object && C.Prototype && !C.Prototype->isConst() &&
         !isa_and_nonnull<CXXDestructorDecl>(C.Callee);
}

// What the library hands on is reported at the operand that it came from.
void SharedUseFinder::inspectCallbacks(const CallSite &C) {
  const Lead From = Values.strongestOperand(C);
  const auto *Operand = llvm::find_if(C.Arguments, [&](const Expr *Argument) {
    return smem_strongest_lead(Values.of(Argument)).origin == From.origin;
  });
  const Expr *At = Operand == C.Arguments.end() ? C.Object : *Operand;
  const auto AsGiven = [&](Provenance Value) {
    for (Lead &Level : Value.at)
      Level = smem_is_marked(Level) && !Level.is_window_address ? From : Lead{};
    return Value;
  };
  const size_t Before = Found.size();
  forEachCallback(
      C, Values, Context,
      [&](const CallSite &Back, const FunctionDecl *Target, const ProvenanceMap &Inside) {
        if (!Back.Callee && mayChangeObject(Back))
          handOver(At, AsGiven(Inside.ofObject(Back)).at[0], SMEM_AS_REFERENCE,
                   destinationOfObject(Target));
        for (auto [Index, Argument] : llvm::enumerate(Back.Arguments))
          handValue(At, AsGiven(Inside.of(Argument)), Back.typeOf(Index),
                    destinationOfArgument(Target, Index));
      });
  for (SharedUse &U : llvm::drop_begin(Found, Before)) U.IsByLibrary = true;
}

void SharedUseFinder::inspectCall(const Expr *E) {
  const CallSite C = CallSite::of(E, Context);
  if (C.isClaim()) return;
  // A lambda that is written in a type is met only where one is made.
  if (C.Constructs && !C.IsLibrary)
    if (const CXXRecordDecl *Class = cast<CXXMethodDecl>(C.Callee)->getParent();
        Class->isLambda() && Class->capture_size() == 0)
      searchFunction(Class->getLambdaCallOperator());
  // A constructor that the compiler writes is no function of the file.
  if (const auto *Constructor = dyn_cast<CXXConstructExpr>(E);
      Constructor && !C.IsLibrary && Constructor->getConstructor()->isDefaulted() &&
      Constructor->getConstructor()->isDefaultConstructor())
    searchFunction(Constructor->getConstructor());
  size_t First = 0;
  if (C.IsAssignment && (C.Object || !C.Arguments.empty())) {
    const Expr *Target = C.Object ? C.Object : C.Arguments[First++];
    const Lead Written = (C.Object ? Values.ofObject(C) : Values.of(Target)).at[0];
    write(Target, Written, C.IsLibrary && !C.Callee->isTrivial());
  } else if (mayChangeObject(C)) {
    handOver(C.Object, Values.ofObject(C).at[0], SMEM_AS_REFERENCE, destinationOfObject(C.Callee));
  }
  const Lead Given = Values.strongestOperand(C);
  if (C.IsLibrary && smem_is_marked(Given)) {
    letLibraryStore(C);
    inspectCallbacks(C);
  }
  if (isGenerated(C.Callee)) return; // a copy or a move, member by member

  for (size_t Index = First; Index < C.Arguments.size(); Index++) {
    const Provenance Value = Values.of(C.Arguments[Index]);
    if (llvm::all_of(Value.at, [](const Lead &L) { return L.origin == SMEM_FROM_NOWHERE; }))
      continue;
    Destination To = destinationOfArgument(C.Callee, Index);
    To.IsLibrary = C.IsLibrary;
    // A constructor may keep the alias.
    hand(C.Arguments[Index], C.typeOf(Index), To, C.Constructs ? SMEM_FROM_VIEW : Given.origin);
  }
}

// The proof reads the assembly, so it may take an address as a library does.
void SharedUseFinder::inspectAssembly(const AsmStmt *Assembly) {
  Lead Given{};
  for (const Expr *Input : Assembly->inputs()) {
    const Lead From = Values.of(Input).at[1];
    Values.needMutable(From);
    if (From.origin > Given.origin) Given = From;
  }
  for (const Expr *Output : Assembly->outputs()) {
    write(Output, Values.of(Output).at[0]);
    if (!smem_is_marked(Given)) continue;
    const Lead Stored = smem_assembly_may_store(Given, Assembly->generateAsmString(Context).c_str(),
                                                Values.carrierOf(Output->getType()));
    if (Stored.is_window_address)
      holdIn(Output, Stored);
    else if (leadsToMutable(Output->getType()))
      exposePointer(Output, Values.of(Output).at[1], Stored, {nullptr, Stored.origin});
  }
}

void SharedUseFinder::inspectAtomic(const AtomicExpr *Atomic) {
  const Expr *Target = Atomic->getPtr();
  write(Target, Values.of(Target).at[1], /*IsByLibrary=*/true);
  for (const Expr *Operand : ArrayRef(Atomic->getSubExprs(), Atomic->getNumSubExprs())) {
    if (Operand == Target || !leadsToMutable(Operand->getType())) continue;
    const Lead Stored = smem_strongest_lead(smem_value_of(Values.of(Operand)));
    storeThrough(Target, Target->getType(), Stored, Stored);
  }
}

void SharedUseFinder::inspectAggregate(const Expr *E, ArrayRef<Expr *> Items,
                                       const FieldDecl *UnionMember) {
  const CXXRecordDecl *Class = E->getType()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || E->isGLValue()) return;
  size_t Index = Class->getNumBases();
  for (const FieldDecl *Field : Class->getDefinition()->fields()) {
    if (Field->isUnnamedBitField() || (Class->isUnion() && Field != UnionMember)) continue;
    if (Index >= Items.size()) return;
    if (const Expr *Item = Items[Index++]) hand(Item, Field->getType(), destinationFor(Field));
  }
}

// A template argument of class type is a value, whose initialiser is not kept.
void SharedUseFinder::inspectConstant(const Expr *At, const APValue &Value, QualType Type,
                                      const Destination &To) {
  if (Value.isLValue() && leadsToMutable(Type)) {
    const auto *Var =
        dyn_cast_or_null<VarDecl>(Value.getLValueBase().dyn_cast<const ValueDecl *>());
    if (Var && isAnnotatedShared(Var))
      handOver(At, leadFrom(SMEM_FROM_OBJECT, Var),
               Type->isReferenceType() ? SMEM_AS_REFERENCE : SMEM_AS_POINTER, To);
  } else if (Value.isArray()) {
    for (unsigned Index = 0; Index < Value.getArrayInitializedElts(); Index++)
      inspectConstant(At, Value.getArrayInitializedElt(Index),
                      Context.getAsArrayType(Type)->getElementType(), To);
  } else if (const FieldDecl *Member = Value.isUnion() ? Value.getUnionField() : nullptr) {
    inspectConstant(At, Value.getUnionValue(), Member->getType(), destinationFor(Member));
  } else if (Value.isStruct()) {
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl()->getDefinition();
    for (auto [Index, Base] : llvm::enumerate(Class->bases()))
      inspectConstant(At, Value.getStructBase(Index), Base.getType(), To);
    for (const FieldDecl *Field : Class->fields())
      inspectConstant(At, Value.getStructField(Field->getFieldIndex()), Field->getType(),
                      destinationFor(Field));
  }
}

void SharedUseFinder::inspect(const Stmt *S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(S)) {
    if (Binary->isAssignmentOp()) inspectAssignment(Binary);
  } else if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    if (Unary->isIncrementDecrementOp())
      write(Unary->getSubExpr(), Values.of(Unary->getSubExpr()).at[0]);
  } else if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    if (isa<FunctionDecl>(Name->getDecl())) ++TimesAddressed[Name->getDecl()->getCanonicalDecl()];
    if (const auto *Argument = dyn_cast<TemplateParamObjectDecl>(Name->getDecl()))
      inspectConstant(Name, Argument->getValue(), Argument->getType(), Destination{});
  } else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S)) {
    // That of a class template is instantiated only where it is used.
    if (isUnderTypeRules(Default->getField()) && Done.insert(Default->getField()).second)
      searchDeclarator(Default->getField());
  } else if (isa<CallExpr, CXXConstructExpr>(S)) {
    if (const auto *Invocation = dyn_cast<CallExpr>(S))
      if (const auto *Callee =
              dyn_cast<DeclRefExpr>(Invocation->getCallee()->IgnoreParenImpCasts()))
        --TimesAddressed[Callee->getDecl()->getCanonicalDecl()];
    inspectCall(cast<Expr>(S));
  } else if (const auto *List = dyn_cast<InitListExpr>(S)) {
    if (!List->isSemanticForm() || !List->isTransparent())
      inspectAggregate(List, List->inits(), List->getInitializedFieldInUnion());
  } else if (const auto *Parenthesised = dyn_cast<CXXParenListInitExpr>(S)) {
    inspectAggregate(Parenthesised, Parenthesised->getInitExprs(),
                     Parenthesised->getInitializedFieldInUnion());
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    if (Current && Return->getRetValue())
      hand(Return->getRetValue(), Current->getReturnType(),
           destinationIn(SMEM_INTO_RESULT, Current));
  } else if (const auto *New = dyn_cast<CXXNewExpr>(S)) {
    if (New->getNumPlacementArgs())
      write(New->getPlacementArg(0), Values.of(New->getPlacementArg(0)).at[1],
            /*IsByLibrary=*/true);
    if (New->hasInitializer()) hand(New->getInitializer(), New->getAllocatedType(), Destination{});
  } else if (const auto *Atomic = dyn_cast<AtomicExpr>(S)) {
    inspectAtomic(Atomic);
  } else if (const auto *Assembly = dyn_cast<AsmStmt>(S)) {
    inspectAssembly(Assembly);
  }
}

// True if the statement was dealt with as a whole.
bool SharedUseFinder::searchScope(const Stmt *S) {
  if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (Decl *D : Declarations->decls()) {
      if (!Declarations->isSingleDecl()) Grouped.insert(D->getLocation());
      forEachDeclarator(D, [&](const DeclaratorDecl *Local) { searchDeclarator(Local); });
    }
    return true;
  }
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
    // The body names the captured variables themselves, so they keep their attributes.
    for (const LambdaCapture &Capture : Lambda->captures())
      if (Lambda->isInitCapture(&Capture))
        if (const auto *Var = dyn_cast<VarDecl>(Capture.getCapturedVar())) searchVariable(Var);
    searchFunction(Lambda->getCallOperator());
    return true;
  }
  return false;
}

void SharedUseFinder::searchCode(const Stmt *Code) {
  walkOperandsFirst(
      Code, [&](const Stmt *S) { return searchScope(S); },
      [&](const Stmt *S) {
        inspect(S);
        if (const auto *E = dyn_cast<Expr>(S)) Values.compute(E);
        if (isa<DeclRefExpr, MemberExpr, CallExpr, CXXThisExpr>(S)) noteSharedName(cast<Expr>(S));
      });
}

void SharedUseFinder::searchVariable(const VarDecl *Var) {
  const Expr *Init = Var->getInit();
  if (!Init) return;
  searchCode(Init);
  const QualType Type = Var->getType();
  // A range-for's own variables, and captures by reference.
  if (Var->isInitCapture() ? Type->isReferenceType() : Var->isImplicit())
    Values.infer(Var, Values.of(Init));
  else
    hand(Init, Type, destinationFor(Var));
  if (const auto *Parts = dyn_cast<DecompositionDecl>(Var))
    for (const BindingDecl *Binding : Parts->bindings()) {
      if (const VarDecl *Held = Binding->getHoldingVar()) searchVariable(Held); // from get<N>
      searchCode(Binding->getBinding());
    }
}

// For a lambda, the member function around it.
static const CXXMethodDecl *ownerOfThis(const DeclContext *In) {
  for (; In; In = In->getParent())
    if (const auto *Method = dyn_cast<CXXMethodDecl>(In);
        Method && !Method->getParent()->isLambda())
      return Method;
  return nullptr;
}

void SharedUseFinder::searchFunction(const FunctionDecl *Function) {
  if (isGenericLambdaCallOperator(Function))
    for (const FunctionDecl *Instance : Function->getDescribedFunctionTemplate()->specializations())
      searchFunction(Instance);
  if (!Function->doesThisDeclarationHaveABody() || Function->isTemplated() ||
      Function->isInvalidDecl() || !Done.insert(Function).second)
    return;
  const CXXMethodDecl *Method = ownerOfThis(Function);
  const bool IsView = Method && hasMark(Method, SMEM_ATTRIBUTE_VIEW);
  const llvm::SaveAndRestore InFunction(Current, Function);
  const llvm::SaveAndRestore WithThis(Values.This, Provenance{});
  if (Method)
    Values.This.at[0] = IsView ? leadFrom(SMEM_FROM_VIEW) : leadFrom(SMEM_FROM_PLAIN, Method);
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
      searchCode(Initializer->getInit());
      if (const FieldDecl *Field = Initializer->getAnyMember())
        hand(Initializer->getInit(), Field->getType(), destinationFor(Field));
      else if (smem_is_marked(Values.of(Initializer->getInit()).at[1]))
        Values.holdInAll(Constructor->getFunctionObjectParameterType());
    }
  searchCode(Function->getBody());
}

void SharedUseFinder::searchDeclarator(const DeclaratorDecl *D) {
  if (D->isTemplated()) return;
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) searchFunction(Function);
  if (const auto *Var = dyn_cast<VarDecl>(D)) searchVariable(Var);
  if (const auto *Field = dyn_cast<FieldDecl>(D); Field && Field->getInClassInitializer()) {
    searchCode(Field->getInClassInitializer());
    hand(Field->getInClassInitializer(), Field->getType(), destinationFor(Field));
  }
}

// A holder may be given its address after a use of it was searched. Each repeat has marked another.
void SharedUseFinder::search(ArrayRef<Decl *> Decls) {
  do {
    Found.clear();
    Done.clear();
    TimesAddressed.clear();
    for (Decl *D : Decls)
      forEachDeclarator(D, [&](const DeclaratorDecl *Declarator) {
        if (!isUnderTypeRules(Declarator)) return;
        searchDeclarator(Declarator);
        Values.forgetExpressions();
      });
  } while (Values.takeOutdated());
}

} // namespace smem
