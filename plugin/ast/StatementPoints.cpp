#include "ast/StatementPoints.h"

#include "ast/Declarators.h"
#include "import/calls.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace smem {

StatementPoints::StatementPoints(ASTContext &Context, ArrayRef<Decl *> Decls) : Context(Context) {
  auto *InC = LinkageSpecDecl::Create(Context, Context.getTranslationUnitDecl(), {}, {},
                                      LinkageSpecLanguageIDs::C, /*HasBraces=*/false);
  Point = FunctionDecl::Create(Context, InC, {}, {}, &Context.Idents.get(SMEM_POINT),
                               Context.getFunctionType(Context.VoidTy, {}, {}), nullptr, SC_Extern);
  Point->addAttr(CUDADeviceAttr::CreateImplicit(Context));
  for (Decl *D : Decls)
    forEachDeclarator(D, [&](DeclaratorDecl *Declarator) {
      if (auto *Function = dyn_cast<FunctionDecl>(Declarator)) markFunction(Function);
    });
}

StatementPoints::~StatementPoints() {
  for (const auto &[Slot, Written] : Statements) *Slot = Written;
  for (const auto &[Function, Written] : Bodies) Function->setBody(Written);
}

// What may run at compile time or on the host can have no barrier.
void StatementPoints::markFunction(FunctionDecl *Function) {
  const auto *Host = Function->getAttr<CUDAHostAttr>();
  const bool IsLambda = isLambdaCallOperator(Function);
  if (!Function->doesThisDeclarationHaveABody() || Function->isTemplated() ||
      !(Function->hasAttr<CUDADeviceAttr>() || Function->hasAttr<CUDAGlobalAttr>()) ||
      (Host && !(IsLambda && Host->isImplicit())) ||
      (IsLambda ? !Function->getReturnType()->isVoidType() : Function->isConstexpr()) ||
      Context.getSourceManager().isInSystemHeader(Function->getLocation()))
    return;
  Stmt *Written = Function->getBody(), *Body = marked(Written, false);
  if (Body != Written) Bodies.emplace_back(Function, Written);
  Function->setBody(Body);
}

void StatementPoints::addPoint(SmallVectorImpl<Stmt *> &To, SourceLocation At) {
  if (At.isMacroID() &&
      !Lexer::isAtStartOfMacroExpansion(At, Context.getSourceManager(), Context.getLangOpts()))
    return;
  Expr *Name = new (Context) DeclRefExpr(Context, Point, false, Point->getType(), VK_LValue, At);
  Expr *Address =
      ImplicitCastExpr::Create(Context, Context.getPointerType(Point->getType()),
                               CK_FunctionToPointerDecay, Name, nullptr, VK_PRValue, {});
  To.push_back(CallExpr::Create(Context, Address, {}, Context.VoidTy, VK_PRValue, At, {}));
}

static const Stmt *loopBodyOf(const Stmt *S) {
  if (const auto *Loop = dyn_cast<ForStmt>(S)) return Loop->getBody();
  if (const auto *Loop = dyn_cast<CXXForRangeStmt>(S)) return Loop->getBody();
  if (const auto *Loop = dyn_cast<DoStmt>(S)) return Loop->getBody();
  return isa<WhileStmt>(S) ? cast<WhileStmt>(S)->getBody() : nullptr;
}

Stmt *StatementPoints::marked(Stmt *S, bool IsLoopBody) {
  if (!S || isa<StmtExpr>(S) || Seen.contains(S)) return S;
  if (auto *Lambda = dyn_cast<LambdaExpr>(S)) markFunction(Lambda->getCallOperator());
  auto *Block = dyn_cast<CompoundStmt>(S);
  SmallVector<Stmt *> Parts;
  if (Block) {
    if (!Block->getLBracLoc().isFileID() || !Block->getRBracLoc().isFileID()) return S;
    for (Stmt *Part : Block->body()) {
      addPoint(Parts, Part->getBeginLoc());
      Parts.push_back(marked(Part, false));
    }
    addPoint(Parts, Block->getRBracLoc());
  } else {
    if (!isa<LambdaExpr>(S))
      for (Stmt *&Child : S->children())
        if (Stmt *New = marked(Child, Child == loopBodyOf(S)); New != Child)
          Statements.emplace_back(&Child, std::exchange(Child, New));
    if (!IsLoopBody) return S;
    addPoint(Parts, S->getBeginLoc());
    Parts.push_back(S);
  }
  const FPOptionsOverride Floats =
      Block && Block->hasStoredFPFeatures() ? Block->getStoredFPFeatures() : FPOptionsOverride();
  return *Seen.insert(
                  CompoundStmt::Create(Context, Parts, Floats, S->getBeginLoc(), S->getEndLoc()))
              .first;
}

} // namespace smem
