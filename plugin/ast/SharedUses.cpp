// Walks each function once, operands first. Flows says where a value comes from; this file looks at
// the places where one ends up: an initialiser, an assignment, an argument or a return.
#include "ast/SharedUses.h"

#include "Marks.h"
#include "ast/Declarators.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace smem {

static Destination destinationFor(const ValueDecl *D) {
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

void UseFinder::write(const Expr *At, const Source &Target, bool IsByLibrary) {
  Values.needMutable(Target);
  // A library's assignment may be atomic, which only the proof can tell.
  if (Target.Origin == SMEM_FROM_WIDE_CHUNK || (Target.isMarked() && !IsByLibrary))
    Found.push_back({At, Current, Target, /*IsWrite=*/true});
}

void UseFinder::handOver(const Expr *E, const Source &From, smem_form Form, const Destination &To) {
  Values.needMutable(From);
  if (From.isMarked()) Found.push_back({E, Current, From, /*IsWrite=*/false, Form, To});
}

void UseFinder::hand(const Expr *E, QualType Type, const Destination &To) {
  const Flow Value = Values.of(E);
  const size_t Before = Found.size();
  if (Type->isReferenceType() && leadsToMutable(Type)) handOver(E, Value[0], SMEM_AS_REFERENCE, To);
  QualType Level = Context.getBaseElementType(Type.getNonReferenceType());
  if (Level->isArithmeticType()) handOver(E, Value[1], SMEM_AS_INTEGER, To);
  for (size_t Index = 1; Index < Value.size() && Level->isPointerType(); Index++) {
    if (leadsToMutable(Level) && Found.size() == Before)
      handOver(E, Value[Index], SMEM_AS_POINTER, To);
    Level = Context.getBaseElementType(Level->getPointeeType());
  }
}

void UseFinder::inspectAssignment(const BinaryOperator *E) {
  const Flow Target = Values.of(E->getLHS());
  write(E->getLHS(), Target[0]);
  Destination To;
  if (const auto *Name = dyn_cast<DeclRefExpr>(E->getLHS()->IgnoreParens()))
    To = destinationFor(Name->getDecl());
  else if (Target[1].Origin == SMEM_FROM_PLAIN)
    To = destinationFor(Target[1].Root);
  To.IsMarked = Target[1].isMarked();
  if (const auto *Inner = dyn_cast<CallExpr>(E->getLHS()->IgnoreParens()))
    To.IsLibrary = Call::of(Inner, Context).IsLibrary;
  hand(E->getRHS(), E->getLHS()->getType(), To);
}

static bool isGenerated(const FunctionDecl *Function) {
  return Function && isa<CXXMethodDecl>(Function) && Function->isDefaulted();
}

void UseFinder::inspectCall(const Expr *E) {
  const Call C = Call::of(E, Context);
  if (C.isMark()) return;
  size_t First = 0;
  if (C.IsAssignment && (C.Object || !C.Arguments.empty())) {
    const Expr *Target = C.Object ? C.Object : C.Arguments[First++];
    const Source Written = C.Object ? Values.ofObject(C)[0] : Values.of(Target)[0];
    write(Target, Written, C.IsLibrary && !C.Callee->isTrivial());
    // A library's class takes on whatever the assigned value leads to.
    const auto *Name = dyn_cast<DeclRefExpr>(Target->IgnoreParenImpCasts());
    if (Name && C.IsLibrary && C.Callee->getOverloadedOperator() == OO_Equal && !Written)
      Values.inferHeld(Name->getDecl(), Values.of(C.Arguments.back())[1]);
  } else if (C.Object && C.Prototype && !C.Prototype->isConst() &&
             !isa_and_nonnull<CXXDestructorDecl>(C.Callee)) {
    handOver(C.Object, Values.ofObject(C)[0], SMEM_AS_REFERENCE,
             C.Callee ? destinationIn(SMEM_INTO_THIS, C.Callee)
                      : Destination{SMEM_INTO_UNKNOWN_CALL});
  }
  if (isGenerated(C.Callee)) return; // a copy or a move, member by member

  const FunctionDecl *Defined = C.Callee ? C.Callee->getDefinition() : nullptr;
  if (!Defined) Defined = C.Callee;
  for (size_t Index = First; Index < C.Arguments.size(); Index++) {
    const Flow Value = Values.of(C.Arguments[Index]);
    if (!Value[0] && !Value[1] && !Value[2]) continue;
    Destination To{Defined ? SMEM_INTO_ELLIPSIS : SMEM_INTO_UNKNOWN_CALL};
    if (Defined && Index < Defined->getNumParams())
      To = destinationFor(Defined->getParamDecl(Index));
    To.Function = Defined;
    To.IsLibrary = C.IsLibrary;
    hand(C.Arguments[Index], C.typeOf(Index), To);
  }
}

void UseFinder::inspectAggregate(const Expr *E, ArrayRef<Expr *> Items,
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

void UseFinder::inspect(const Stmt *S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(S)) {
    if (Binary->isAssignmentOp()) inspectAssignment(Binary);
  } else if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    if (Unary->isIncrementDecrementOp())
      write(Unary->getSubExpr(), Values.of(Unary->getSubExpr())[0]);
  } else if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    if (isa<FunctionDecl>(Name->getDecl())) ++TimesAddressed[Name->getDecl()->getCanonicalDecl()];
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
      write(New->getPlacementArg(0), Values.of(New->getPlacementArg(0))[1], /*IsByLibrary=*/true);
    if (New->hasInitializer()) hand(New->getInitializer(), New->getAllocatedType(), Destination{});
  } else if (const auto *Atomic = dyn_cast<AtomicExpr>(S)) {
    write(Atomic->getPtr(), Values.of(Atomic->getPtr())[1], /*IsByLibrary=*/true);
  } else if (const auto *Assembly = dyn_cast<AsmStmt>(S)) {
    // The proof reads the assembly, so it may take an address as a library does.
    for (const Expr *Output : Assembly->outputs()) write(Output, Values.of(Output)[0]);
    for (const Expr *Input : Assembly->inputs()) Values.needMutable(Values.of(Input)[1]);
  }
}

// True if the statement was dealt with as a whole.
bool UseFinder::searchScope(const Stmt *S) {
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
  return isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr, PseudoObjectExpr>(S);
}

void UseFinder::searchCode(const Stmt *Code) {
  struct Step {
    const Stmt *S;
    bool OperandsDone;
  };
  SmallVector<Step, 32> Pending{{Code, false}};
  while (!Pending.empty()) {
    const auto [S, OperandsDone] = Pending.pop_back_val();
    const auto *E = dyn_cast_or_null<Expr>(S);
    if (!S || (E && (E->containsErrors() || E->isTypeDependent()))) continue;
    if (OperandsDone) {
      inspect(S);
      if (E) Values.compute(E);
    } else if (!searchScope(S)) {
      Pending.push_back({S, true});
      const size_t Before = Pending.size();
      for (const Stmt *Child : S->children()) Pending.push_back({Child, false});
      if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(S))
        Pending.push_back({Default->getExpr(), false});
      std::reverse(Pending.begin() + Before, Pending.end());
    }
  }
}

void UseFinder::searchVariable(const VarDecl *Var) {
  const Expr *Init = Var->getInit();
  if (!Init) return;
  searchCode(Init);
  const QualType Type = Var->getType();
  const Flow Value = Values.of(Init);
  if (Var->isInitCapture() ? Type->isReferenceType() : Var->isImplicit()) {
    Values.infer(Var, Value); // a range-for's own variables, and captures by reference
  } else {
    hand(Init, Type, destinationFor(Var));
    if (Type.getNonReferenceType()->isRecordType() && !Var->hasGlobalStorage())
      Values.inferHeld(Var, Value[1]);
  }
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

void UseFinder::searchFunction(const FunctionDecl *Function) {
  if (!Function->doesThisDeclarationHaveABody() || Function->isTemplated() ||
      Function->isInvalidDecl() || !Done.insert(Function).second)
    return;
  const CXXMethodDecl *Method = ownerOfThis(Function);
  const bool IsView = Method && hasMark(Method, SMEM_ATTRIBUTE_VIEW);
  const llvm::SaveAndRestore InFunction(Current, Function);
  const llvm::SaveAndRestore WithThis(Values.This, IsView ? Source{SMEM_FROM_VIEW} : Source{});
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
      searchCode(Initializer->getInit());
      if (const FieldDecl *Field = Initializer->getAnyMember())
        hand(Initializer->getInit(), Field->getType(), destinationFor(Field));
    }
  searchCode(Function->getBody());
}

void UseFinder::searchDeclarator(const DeclaratorDecl *D) {
  if (D->isTemplated()) return;
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) searchFunction(Function);
  if (const auto *Var = dyn_cast<VarDecl>(D)) searchVariable(Var);
  if (const auto *Field = dyn_cast<FieldDecl>(D); Field && Field->getInClassInitializer()) {
    searchCode(Field->getInClassInitializer());
    hand(Field->getInClassInitializer(), Field->getType(), destinationFor(Field));
  }
}

void UseFinder::search(Decl *D) {
  forEachDeclarator(D, [&](const DeclaratorDecl *Declarator) {
    if (!isUnderTypeRules(Declarator)) return;
    searchDeclarator(Declarator);
    Values.forgetExpressions();
  });
}

} // namespace smem
