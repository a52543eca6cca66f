// A library's variables carry no attributes, so each is whatever it is given. Only the calls that
// have both a shared operand and something of the user's to call are entered.
#include "ast/Callbacks.h"

#include "Marks.h"
#include "ast/OperandWalk.h"

#include "clang/AST/ASTContext.h"

#include <set>
#include <string>

using namespace clang;

namespace smem {
namespace {

class CallbackFinder {
public:
  CallbackFinder(const ASTContext &Context, CallbackHandler Handle)
      : Context(Context), Handle(Handle) {}

  void enter(const CallSite &C, const ProvenanceMap &Caller);

  SmallVector<const FunctionDecl *, 2> Given; // the functions among the user's arguments

private:
  bool hasCallable(QualType Type);
  bool hasCallable(const CXXRecordDecl *Class);
  bool isNew(const CallSite &C, const ProvenanceMap &Caller);
  void follow(const Stmt *Code, ProvenanceMap &Values);
  void followVariable(const VarDecl *Var, ProvenanceMap &Values);
  void followCall(const CallSite &C, const ProvenanceMap &Values);

  const ASTContext &Context;
  CallbackHandler Handle;
  llvm::DenseMap<const CXXRecordDecl *, bool> Classes;
  std::set<std::pair<const FunctionDecl *, std::string>> Entered;
};

} // namespace

bool CallbackFinder::hasCallable(const CXXRecordDecl *Class) {
  Class = Class ? Class->getDefinition() : nullptr;
  if (!Class || Class->isInvalidDecl()) return false;
  if (auto [Entry, IsNew] = Classes.try_emplace(Class); !IsNew) return Entry->second;
  bool Result = llvm::any_of(
      Class->bases(), [&](const CXXBaseSpecifier &Base) { return hasCallable(Base.getType()); });
  if (isLibrary(Class))
    Result |= llvm::any_of(Class->fields(),
                           [&](const FieldDecl *Field) { return hasCallable(Field->getType()); });
  else
    Result |= !Class
                   ->lookup(const_cast<ASTContext &>(Context).DeclarationNames.getCXXOperatorName(
                       OO_Call))
                   .empty();
  return Classes[Class] = Result;
}

bool CallbackFinder::hasCallable(QualType Type) {
  const clang::Type *Inner = Type.getNonReferenceType()->getBaseElementTypeUnsafe();
  if (Inner->isPointerType()) return hasCallable(Inner->getPointeeType());
  return Inner->isFunctionType() || Inner->isMemberFunctionPointerType() ||
         hasCallable(Inner->getAsCXXRecordDecl());
}

// A function is entered once for each way in which its operands are marked.
bool CallbackFinder::isNew(const CallSite &C, const ProvenanceMap &Caller) {
  std::string Marked;
  const auto Add = [&](const Provenance &Value) {
    for (const Lead &Level : Value.at) Marked += smem_is_marked(Level) ? 'm' : '-';
  };
  Add(Caller.ofObject(C));
  for (const Expr *Argument : C.Arguments) Add(Caller.of(Argument));
  return Entered.emplace(C.Callee, std::move(Marked)).second;
}

void CallbackFinder::enter(const CallSite &C, const ProvenanceMap &Caller) {
  const FunctionDecl *Function = nullptr;
  if (!smem_is_marked(Caller.strongestOperand(C)) || !C.Callee->hasBody(Function)) return;
  const auto HasCallable = [&](const Expr *Operand) {
    return Operand && hasCallable(Operand->getType());
  };
  if ((!HasCallable(C.Object) && llvm::none_of(C.Arguments, HasCallable)) || !isNew(C, Caller))
    return;
  ProvenanceMap Values(Context);
  Values.This = Caller.ofObject(C);
  for (auto [Parameter, Argument] : llvm::zip(Function->parameters(), C.Arguments))
    Values.infer(Parameter, Caller.of(Argument));
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      follow(Initializer->getInit(), Values);
  // Twice, for what one turn of a loop leaves for the next.
  follow(Function->getBody(), Values);
  follow(Function->getBody(), Values);
}

void CallbackFinder::followCall(const CallSite &C, const ProvenanceMap &Values) {
  if (C.IsLibrary) return enter(C, Values);
  if (!smem_is_marked(Values.strongestOperand(C))) return;
  if (C.Callee) {
    if (C.Callee->getOverloadedOperator() == OO_Call) Handle(C, C.Callee, Values);
    return;
  }
  bool IsKnown = false;
  for (const FunctionDecl *Target : Given) {
    if (Target->getNumParams() != C.Arguments.size()) continue;
    IsKnown = true;
    if (!isLibrary(Target)) Handle(C, Target, Values);
  }
  if (!IsKnown) Handle(C, nullptr, Values);
}

void CallbackFinder::followVariable(const VarDecl *Var, ProvenanceMap &Values) {
  if (!Var || !Var->hasInit()) return;
  follow(Var->getInit(), Values);
  Values.infer(Var, Values.of(Var->getInit()));
  if (const auto *Parts = dyn_cast<DecompositionDecl>(Var))
    for (const BindingDecl *Binding : Parts->bindings()) {
      followVariable(Binding->getHoldingVar(), Values);
      follow(Binding->getBinding(), Values);
    }
}

void CallbackFinder::follow(const Stmt *Code, ProvenanceMap &Values) {
  const auto TakeDeclarations = [&](const Stmt *S) {
    const auto *Declarations = dyn_cast<DeclStmt>(S);
    if (Declarations)
      for (const Decl *D : Declarations->decls()) followVariable(dyn_cast<VarDecl>(D), Values);
    return Declarations != nullptr;
  };
  walkOperandsFirst(Code, TakeDeclarations, [&](const Stmt *S) {
    if (isa<CallExpr, CXXConstructExpr>(S))
      followCall(CallSite::of(cast<Expr>(S), Context), Values);
    if (const auto *Binary = dyn_cast<BinaryOperator>(S);
        Binary && Binary->getOpcode() == BO_Assign)
      if (const auto *Name = dyn_cast<DeclRefExpr>(Binary->getLHS()->IgnoreParens()))
        Values.infer(Name->getDecl(), Values.of(Binary->getRHS()));
    if (const auto *E = dyn_cast<Expr>(S)) Values.compute(E);
  });
}

void forEachCallback(const CallSite &Call, const ProvenanceMap &Values, const ASTContext &Context,
                     CallbackHandler Handle) {
  CallbackFinder Finder(Context, Handle);
  for (const Expr *Argument : Call.Arguments) {
    const QualType Type = Argument->getType();
    if (!Type->isFunctionType() && !Type->isFunctionPointerType() &&
        !Type->isMemberFunctionPointerType())
      continue;
    if (const FunctionDecl *Target = constantTarget(Argument->IgnoreImplicit(), Context))
      Finder.Given.push_back(Target);
  }
  Finder.enter(Call, Values);
}

} // namespace smem
