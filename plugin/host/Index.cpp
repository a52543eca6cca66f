// Scans the user's functions, all template instantiations, and whatever those name. The other
// functions of system headers cannot name the user's code, so they are only measured, on demand.
#include "host/Index.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem::host {

Index::Index(ASTContext &Context, ArrayRef<Decl *> Decls) : Context(Context) {
  for (const Decl *D : Decls) scanDecl(D);
  while (!Unscanned.empty()) scanFunction(*Unscanned.pop_back_val());
  markLeaders();
  Finished = true;
}

bool Index::inSystemHeader(const Decl *D) const {
  return Context.getSourceManager().isInSystemHeader(D->getLocation());
}

Function &Index::get(const FunctionDecl *Decl) {
  Function *&Entry = ByDecl[Decl->getCanonicalDecl()];
  if (Entry) return *Entry;
  Entry = &Functions.emplace_back();
  const FunctionDecl *Definition = Decl->getDefinition();
  Entry->Decl = Definition ? Definition : Decl;
  Entry->Number = Functions.size() - 1;
  Entry->IsKernel = Entry->Decl->hasAttr<CUDAGlobalAttr>();
  bool OnDevice = Entry->IsKernel ||
                  (Entry->Decl->hasAttr<CUDADeviceAttr>() && !Entry->Decl->hasAttr<CUDAHostAttr>());
  // Device code launches kernels only when it is relocatable.
  if (Definition && (!OnDevice || Context.getLangOpts().GPURelocatableDeviceCode) &&
      (Definition->isTemplateInstantiation() || Definition->isDefaulted() ||
       isa<CXXMethodDecl>(Definition) || !inSystemHeader(Definition)))
    Unscanned.push_back(Entry);
  return *Entry;
}

unsigned Index::sizeOf(Function &F) {
  scanFunction(F);
  return F.Size;
}

void Index::scanDecl(const Decl *D) {
  if (const auto *Friend = dyn_cast<FriendDecl>(D)) D = Friend->getFriendDecl();
  if (!D || D->isTemplated()) return;
  if (const auto *Fn = dyn_cast<FunctionDecl>(D)) {
    if (!Fn->doesThisDeclarationHaveABody()) return;
    HasMain |= Fn->isMain();
    if (Fn->isTemplateInstantiation() || !inSystemHeader(Fn)) get(Fn);
  } else if (const auto *Var = dyn_cast<VarDecl>(D)) {
    if (Var->hasInit() && (isa<VarTemplateSpecializationDecl>(Var) || Var->isStaticDataMember() ||
                           !inSystemHeader(Var)))
      scanCode(Var->getInit(), nullptr);
  } else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, CXXRecordDecl>(D)) {
    if (inSystemHeader(D)) return;
    for (const Decl *Member : cast<DeclContext>(D)->decls()) scanDecl(Member);
  }
}

void Index::scanFunction(Function &F) {
  if (F.Scanned) return;
  F.Scanned = true;
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F.Decl))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      scanCode(Initializer->getInit(), &F);
  scanCode(F.Decl->getBody(), &F);
  TotalSize += F.Size;

  // Its body, which calls the lambda, exists only in the generated code.
  const auto *Method = dyn_cast<CXXMethodDecl>(F.Decl);
  if (!Method || !Method->isLambdaStaticInvoker()) return;
  const CXXMethodDecl *Operator = Method->getParent()->getLambdaCallOperator();
  if (const FunctionTemplateDecl *Generic = Operator->getDescribedFunctionTemplate())
    for (const FunctionDecl *Instance : Generic->specializations())
      get(Instance).ImplicitlyCalled = true;
  else
    get(Operator).ImplicitlyCalled = true;
}

void Index::noteName(const FunctionDecl *Decl, Function *In) {
  if (Finished) return;
  Function &Named = get(Decl);
  if (!In) {
    Named.NamedOutsideFunctions = true;
  } else if (&Named != In && (Named.NamedBy.empty() || Named.NamedBy.back() != In)) {
    Named.NamedBy.push_back(In);
    In->Names.push_back(&Named);
  }
}

// The variable of which the expression only reads a value, or a field's.
static const Stmt *onlyRead(const Stmt *S) {
  const Expr *Source = nullptr;
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(S)) {
    if (Cast->getCastKind() == CK_LValueToRValue) Source = Cast->getSubExpr();
  } else if (const auto *Copy = dyn_cast<CXXConstructExpr>(S)) {
    if (Copy->getNumArgs() == 1 && Copy->getConstructor()->isTrivial()) Source = Copy->getArg(0);
  }
  while (Source) {
    Source = Source->IgnoreParenImpCasts();
    const auto *Member = dyn_cast<MemberExpr>(Source);
    if (!Member || Member->isArrow()) break;
    Source = Member->getBase();
  }
  return isa_and_nonnull<DeclRefExpr>(Source) ? Source : nullptr;
}

void Index::scanCode(const Stmt *Code, Function *In) {
  SmallVector<const Stmt *, 32> Work{Code};
  const Stmt *Read = nullptr;
  while (!Work.empty()) {
    const Stmt *S = Work.pop_back_val();
    if (!S) continue;
    if (In) ++In->Size;
    if (const Stmt *Variable = onlyRead(S)) Read = Variable;

    const ValueDecl *Named = nullptr;
    if (const auto *Reference = dyn_cast<DeclRefExpr>(S))
      Named = Reference->getDecl();
    else if (const auto *Member = dyn_cast<MemberExpr>(S))
      Named = Member->getMemberDecl();
    else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S))
      Named = Construct->getConstructor();
    else if (const auto *Inherited = dyn_cast<CXXInheritedCtorInitExpr>(S))
      Named = Inherited->getConstructor();
    else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S))
      Work.push_back(Argument->getExpr());
    else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
      Work.push_back(Default->getExpr());
    else if (const auto *List = dyn_cast<InitListExpr>(S))
      Work.push_back(List->getArrayFiller());
    else if (const auto *Loop = dyn_cast<ArrayInitLoopExpr>(S))
      Work.push_back(Loop->getCommonExpr()->getSourceExpr());
    else if (isa<GotoStmt, IndirectGotoStmt>(S) && In)
      In->HasGoto = true;
    else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declarations->decls()) {
        if (isa<CXXRecordDecl>(D)) scanDecl(D);
        if (const auto *Parts = dyn_cast<DecompositionDecl>(D))
          for (const BindingDecl *Part : Parts->bindings())
            if (const VarDecl *Holder = Part->getHoldingVar()) Work.push_back(Holder->getInit());
      }
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      Work.append(Lambda->capture_init_begin(), Lambda->capture_init_end());
      continue;
    }

    if (const auto *Fn = dyn_cast_or_null<FunctionDecl>(Named)) noteName(Fn, In);
    if (const auto *Var = dyn_cast_or_null<VarDecl>(Named)) {
      if (Var->hasGlobalStorage() && S != Read) MaybeWritten.insert(Var->getCanonicalDecl());
      // A lambda uses a constant without capturing it.
      if (In && Var->isLocalVarDecl() && Var->isConstexpr() && Var->getDeclContext() != In->Decl &&
          Var->getType()->isFunctionPointerType())
        Work.push_back(Var->getInit());
    }
    for (const Stmt *Child : S->children()) Work.push_back(Child);
  }
}

void Index::markLeaders() {
  SmallVector<Function *, 32> Work;
  for (Function &F : Functions)
    if (F.IsKernel) Work.push_back(&F);
  while (!Work.empty())
    for (Function *Namer : Work.pop_back_val()->NamedBy)
      if (!std::exchange(Namer->LeadsToKernel, true)) Work.push_back(Namer);
}

smem_entry Index::entryFor(const Function &F) const {
  const SourceManager &Sources = Context.getSourceManager();
  auto FileOf = [&](const Decl *D) {
    return Sources.getFileID(Sources.getExpansionLoc(D->getLocation()));
  };
  const auto *Method = dyn_cast<CXXMethodDecl>(F.Decl);
  smem_function_facts Facts{};
  Facts.named = !F.NamedBy.empty();
  GVALinkage Linkage = Context.GetGVALinkageForFunction(F.Decl);
  Facts.linkable = Linkage == GVA_StrongExternal || Linkage == GVA_StrongODR;
  Facts.in_header = FileOf(F.Decl) != FileOf(F.Decl->getFirstDecl());
  Facts.is_virtual = Method && Method->isVirtual();
  Facts.in_library = inSystemHeader(F.Decl);
  Facts.implicitly_called =
      F.ImplicitlyCalled || F.NamedOutsideFunctions || F.IsKernel || isa<CXXDestructorDecl>(F.Decl);
  Facts.file_has_main = HasMain;
  return smem_entry_for(Facts);
}

bool Index::isNeverWritten(const VarDecl *Var) const {
  if (Var->getType().isVolatileQualified()) return false;
  if (Var->getType().isConstant(Context)) {
    const CXXRecordDecl *Record = Context.getBaseElementType(Var->getType())->getAsCXXRecordDecl();
    return !Record || (Record->hasDefinition() && !Record->hasMutableFields());
  }
  return !Var->isExternallyVisible() && !Var->getType()->isReferenceType() &&
         !inSystemHeader(Var) && !MaybeWritten.contains(Var->getCanonicalDecl());
}

} // namespace smem::host
