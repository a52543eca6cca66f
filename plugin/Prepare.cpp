#include "Prepare.h"

#include "Attributes.h"
#include "Definitions.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem {

bool Preparer::mayHaveMarks(const Decl *D) const {
  const SourceManager &Sources = D->getASTContext().getSourceManager();
  const SourceLocation Loc = Sources.getExpansionLoc(D->getLocation());
  return Loc.isValid() && (!Sources.isInSystemHeader(Loc) || Sources.isLoadedSourceLocation(Loc) ||
                           Run.MarkedFiles.contains(Sources.getFileID(Loc)));
}

void Preparer::prepare(Decl *D) {
  forEachDeclarator(D, [&](DeclaratorDecl *Declarator) {
    if (!Declarator->isFromASTFile() && mayHaveMarks(Declarator)) prepareDeclarator(Declarator);
  });
}

void Preparer::prepareDeclarator(DeclaratorDecl *D) {
  if (auto *Function = dyn_cast<FunctionDecl>(D)) return prepareFunction(Function);
  settleAttributes(Run, D);
  if (D->isTemplated()) return;
  if (auto *Var = dyn_cast<VarDecl>(D)) prepareCode(Var->getInit());
  if (auto *Field = dyn_cast<FieldDecl>(D)) prepareCode(Field->getInClassInitializer());
}

void Preparer::prepareFunction(FunctionDecl *Function) {
  Stmt *Body = Function->doesThisDeclarationHaveABody() ? Function->getBody() : nullptr;
  if (Body && !Done.insert(Function).second) return;
  settleAttributes(Run, Function);
  for (ParmVarDecl *Parameter : Function->parameters()) settleAttributes(Run, Parameter);
  if (!Body || Function->isTemplated()) return;
  if (auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (CXXCtorInitializer *Initializer : Constructor->inits())
      prepareCode(Initializer->getInit());
  prepareCode(Body);
}

// With a list of its own, since a long chain of operators makes a deep tree.
void Preparer::prepareCode(Stmt *Code) {
  SmallVector<Stmt *, 32> Pending{Code};
  while (!Pending.empty()) {
    Stmt *S = Pending.pop_back_val();
    if (!S) continue;
    if (auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (Decl *D : Declarations->decls())
        forEachDeclarator(D, [&](DeclaratorDecl *Local) { prepareDeclarator(Local); });
    } else if (auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      llvm::append_range(Pending, Lambda->capture_inits());
      prepareFunction(Lambda->getCallOperator());
    } else {
      const size_t Before = Pending.size();
      llvm::append_range(Pending, S->children());
      std::reverse(Pending.begin() + Before, Pending.end());
    }
  }
}

} // namespace smem
