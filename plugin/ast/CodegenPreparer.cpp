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
    if (!Declarator->isFromASTFile() && mayHaveMarks(Declarator)) prepareDeclarator(Declarator);
  });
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
  for (ParmVarDecl *Parameter : Function->parameters()) settleAttributes(Run, Parameter);
  if (!Body || Function->isTemplated()) return;
  const llvm::SaveAndRestore InFunction(Current, Function);
  if (auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
      Stmt *Init = Initializer->getInit();
      prepareCode(&Init);
    }
  prepareCode(&Body);
  if (Chunks) Chunks->claimParameters(Function);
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
      if (isa<DeclRefExpr, BinaryOperator>(S)) Pending.push_back({Slot, true});
      const size_t Before = Pending.size();
      for (Stmt *&Child : S->children()) Pending.push_back({&Child, false});
      std::reverse(Pending.begin() + Before, Pending.end());
    }
  }
}

} // namespace smem
