#include "ast/CodegenPreparer.h"

#include "Marks.h"
#include "ast/Attributes.h"
#include "ast/Declarators.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace smem {

CodegenPreparer::CodegenPreparer(Session &Run) : Run(Run) {
  if (Run.Compiler.getLangOpts().CUDAIsDevice) Chunks.emplace(Run);
}

bool CodegenPreparer::mayHaveMarks(const Decl *D) const {
  const SourceManager &Sources = Run.Compiler.getSourceManager();
  const SourceLocation Loc = Sources.getExpansionLoc(D->getLocation());
  return Loc.isValid() && (!Sources.isInSystemHeader(Loc) || Sources.isLoadedSourceLocation(Loc) ||
                           Run.MarkedFiles.contains(Sources.getFileID(Loc)));
}

void CodegenPreparer::prepare(Decl *D) {
  const llvm::SaveAndRestore<FunctionDecl *> AtTopLevel(Current, nullptr);
  forEachDeclarator(D, [&](DeclaratorDecl *Declarator) {
    // A function may have its marks from a declaration in another file.
    if (!Declarator->isFromASTFile() &&
        llvm::any_of(Declarator->redecls(), [&](const Decl *Other) { return mayHaveMarks(Other); }))
      prepareDeclarator(Declarator);
  });
}

void CodegenPreparer::finish() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
  for (size_t Index = 0; Index < GenericLambdas.size(); Index++)
    for (FunctionDecl *Instance : llvm::to_vector(GenericLambdas[Index]->specializations()))
      prepare(Instance);
  if (Chunks) Chunks->checkSizes();
}

void CodegenPreparer::prepareDeclarator(DeclaratorDecl *D) {
  if (auto *Function = dyn_cast<FunctionDecl>(D)) return prepareFunction(Function);
  settleAttributes(Run, D);
  if (D->isTemplated()) return;
  if (auto *Var = dyn_cast<VarDecl>(D); Var && Var->hasInit()) {
    prepareCode(Var->getInitAddress());
    if (Chunks) Chunks->claimInitialiser(Var, Current);
  } else if (auto *Field = dyn_cast<FieldDecl>(D)) {
    Stmt *Init = Field->getInClassInitializer();
    prepareCode(&Init);
  }
}

void CodegenPreparer::prepareFunction(FunctionDecl *Function) {
  Stmt *Body = Function->doesThisDeclarationHaveABody() ? Function->getBody() : nullptr;
  if (Body && !Done.insert(Function).second) return;
  settleAttributes(Run, Function);
  if (Body) instantiateParameterMarks(Run, Function);
  for (ParmVarDecl *Parameter : Function->parameters()) settleAttributes(Run, Parameter);
  if (Body && isGenericLambdaCallOperator(Function))
    GenericLambdas.push_back(Function->getDescribedFunctionTemplate());
  if (!Body || Function->isTemplated()) return;
  const llvm::SaveAndRestore InFunction(Current, Function);
  if (auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (CXXCtorInitializer *&Initializer : Constructor->inits()) {
      Stmt *Init = Initializer->getInit();
      prepareCode(&Init);
      if (Chunks) Chunks->setInitialiser(Initializer, cast_or_null<Expr>(Init));
    }
  SmallVector<Stmt *, 4> Statements;
  if (Chunks) Statements = Chunks->claimParameters(Function);
  prepareCode(&Body);
  if (Statements.empty()) return;
  Statements.push_back(Body);
  Function->setBody(CompoundStmt::Create(Function->getASTContext(), Statements, {},
                                         Body->getBeginLoc(), Body->getEndLoc()));
}

// A lambda that is written in a default argument, in a field's initialiser or in a type is no part
// of any function's code, and is met only where it is used.
void CodegenPreparer::prepareUsedLambdas(Stmt *S) {
  Stmt *Default = nullptr;
  if (auto *Argument = dyn_cast<CXXDefaultArgExpr>(S)) Default = Argument->getExpr();
  if (auto *Field = dyn_cast<CXXDefaultInitExpr>(S)) Default = Field->getExpr();
  if (Default && DoneDefaults.insert(Default).second) prepareCode(&Default);
  if (!isa<CXXConstructExpr>(S)) return;
  const CXXRecordDecl *Class = cast<Expr>(S)->getType()->getAsCXXRecordDecl();
  if (Class && Class->isLambda() && Class->capture_size() == 0 && !Class->isFromASTFile())
    prepareFunction(Class->getLambdaCallOperator());
}

// True if the statement was dealt with as a whole.
bool CodegenPreparer::prepareScope(Stmt *S) {
  if (auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (Decl *D : Declarations->decls())
      forEachDeclarator(D, [&](DeclaratorDecl *Local) { prepareDeclarator(Local); });
    return true;
  }
  if (auto *Lambda = dyn_cast<LambdaExpr>(S)) {
    for (Expr *&Init : Lambda->capture_inits()) {
      Stmt *Prepared = Init;
      prepareCode(&Prepared);
      Init = cast_or_null<Expr>(Prepared);
    }
    prepareFunction(Lambda->getCallOperator());
    return true;
  }
  return isa<UnaryExprOrTypeTraitExpr>(S);
}

// With a list of its own, since a long chain of operators makes a deep tree.
void CodegenPreparer::prepareCode(Stmt **Code) {
  struct Step {
    Stmt **Slot;
    bool PartsDone;
  };
  SmallVector<Step, 32> Pending{{Code, false}};
  while (!Pending.empty()) {
    const auto [Slot, PartsDone] = Pending.pop_back_val();
    Stmt *S = *Slot;
    if (!S) continue;
    if (PartsDone) {
      if (Chunks) *Slot = Chunks->rewrite(cast<Expr>(S), Current);
    } else if (!prepareScope(S)) {
      prepareUsedLambdas(S);
      if (isa<DeclRefExpr, BinaryOperator>(S)) Pending.push_back({Slot, true});
      const size_t Before = Pending.size();
      for (Stmt *&Child : S->children()) Pending.push_back({&Child, false});
      std::reverse(Pending.begin() + Before, Pending.end());
    }
  }
}

} // namespace smem
