// Scans the user's functions, all template instantiations, and whatever those name.
#include "host/Index.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem::host {

Index::Index(ASTContext &Context, ArrayRef<Decl *> Decls, smem_links *Links)
    : Pass(Context), Tables(Pass, Links), Links(Links), Context(Context),
      Mangler(Context.createMangleContext()) {
  for (const Decl *D : Decls) scanDecl(D);
  while (!Unscanned.empty()) scanFunction(*Unscanned.pop_back_val());
  Facts = Tables.answers();
}

static bool isDefinedHere(const Function &F) {
  return F.Decl->isDefined() &&
         F.Decl->getTemplateSpecializationKind() != TSK_ExplicitInstantiationDeclaration;
}

static bool isOnlyOnDevice(const FunctionDecl &Fn) {
  return Fn.hasAttr<CUDAGlobalAttr>() ||
         (Fn.hasAttr<CUDADeviceAttr>() && !Fn.hasAttr<CUDAHostAttr>());
}

static bool isNamed(const Function &F) { return !F.NamedBy.empty() || F.NamedOutsideFunctions; }

bool Index::want() {
  bool Any = false;
  for (Function &F : Functions) {
    const bool IsForeign = Links && !isDefinedHere(F) && !inSystemHeader(F.Decl);
    F.IsWanted = F.Checked ||
                 (IsForeign && (smem_links_only_read(Links) ? smem_links_want(Links, symbolOf(F))
                                                            : F.IsKernel && isNamed(F)));
    Any |= F.IsWanted;
    for (Function *Namer : F.NamedBy) Namer->LeadsToKernel |= F.IsWanted;
  }
  spread(&Function::LeadsToKernel);
  spread(&Function::Launches);
  const bool HasSettings = llvm::any_of(
      Functions, [](const Function &F) { return F.Checked && smem_has_settings(F.Checked); });
  for (Function &F : Functions) F.Prepares &= HasSettings;
  spread(&Function::Prepares);
  chooseFollowed();
  return Any;
}

void Index::exportLinks() {
  for (Function &F : Functions) {
    if (inSystemHeader(F.Decl)) continue;
    if (!isDefinedHere(F) && !isNamed(F) && !Pass.hidesUseOf(F.Decl)) continue;
    if (!isDefinedHere(F) || isLinkable(F))
      smem_links_add_function(Links, symbolOf(F), isDefinedHere(F));
    if (!isOnlyOnDevice(*F.Decl)) Exposed.see(*F.Decl, isDefinedHere(F) ? nullptr : symbolOf(F));
  }
  Exposed.exportTo(Links);
  Tables.exportFacts();
  for (const char *Word : Pass.hiddenWords()) smem_links_add_unread(Links, Word);
}

const char *Index::symbolOf(Function &F) {
  llvm::raw_string_ostream Out(F.Symbol);
  if (!F.Symbol.empty()) return F.Symbol.c_str();
  if (smem_links_are_for_c(Links) || !Mangler->shouldMangleDeclName(F.Decl))
    Out << identifierOf(F);
  else if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F.Decl))
    Mangler->mangleName({Constructor, Ctor_Complete}, Out);
  else if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(F.Decl))
    Mangler->mangleName({Destructor, Dtor_Complete}, Out);
  else
    Mangler->mangleName(F.Decl, Out);
  return F.Symbol.c_str();
}

// What a caller's text must hold. An operator is called without a name.
std::string Index::identifierOf(const Function &F) {
  const NamedDecl *Named = F.Decl;
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(Named))
    Named = cast<CXXMethodDecl>(Named)->getParent();
  return Named->getIdentifier() ? Named->getName().str() : "";
}

bool Index::takesValues(const Function &F) const {
  return isa<CXXMethodDecl>(F.Decl) ||
         llvm::any_of(F.Decl->parameters(), [&](const ParmVarDecl *P) {
           const QualType Pointee = P->getType()->getPointeeType();
           if (Pointee.isNull()) return !P->getType()->isFloatingType();
           return !Pointee->isIncompleteType() &&
                  (P->getType()->isReferenceType() || Pointee->isRecordType()) &&
                  Context.getTypeSizeInChars(Pointee).getQuantity() <= SMEM_HOST_MAX_POINTEE;
         });
}

bool Index::isLinkable(const Function &F) const {
  if (!isDefinedHere(F)) return false;
  // The device pass makes each kernel visible, for the driver.
  if (F.IsKernel)
    return F.Decl->isExternallyVisible() && !F.Decl->isInlined() &&
           F.Decl->getTemplateSpecializationKind() != TSK_ImplicitInstantiation;
  const GVALinkage Linkage = Context.GetGVALinkageForFunction(F.Decl);
  return Linkage == GVA_StrongExternal || Linkage == GVA_StrongODR;
}

bool Index::hasOneCopy(const Function &F) const {
  const SourceManager &Sources = Context.getSourceManager();
  const GVALinkage Linkage = Context.GetGVALinkageForFunction(F.Decl);
  return (Linkage == GVA_DiscardableODR || Linkage == GVA_StrongODR) && !F.IsKernel &&
         !Sources.isInMainFile(Sources.getExpansionLoc(F.Decl->getLocation()));
}

bool Index::inSystemHeader(const Decl *D) const {
  return Context.getSourceManager().isInSystemHeader(D->getLocation());
}

bool hasHostCode(const FunctionDecl &Fn) {
  return Fn.doesThisDeclarationHaveABody() && !Fn.isConsteval() && !Fn.isTemplated() &&
         !isOnlyOnDevice(Fn);
}

Function &Index::get(const FunctionDecl *Decl) {
  Function *&Entry = ByDecl[Decl->getCanonicalDecl()];
  if (Entry) return *Entry;
  Entry = &Functions.emplace_back();
  const FunctionDecl *Definition = Decl->getDefinition();
  Entry->Decl = Definition ? Definition : Decl;
  Entry->IsKernel = Entry->Decl->hasAttr<CUDAGlobalAttr>();
  // Device code launches kernels only when it is relocatable.
  if (Definition &&
      (!isOnlyOnDevice(*Definition) || Context.getLangOpts().GPURelocatableDeviceCode))
    Unscanned.push_back(Entry);
  return *Entry;
}

smem_callee Index::kindOf(const FunctionDecl *Decl) const {
  if (!Decl->getIdentifier() || !Decl->getDeclContext()->getRedeclContext()->isTranslationUnit())
    return SMEM_CALLEE_OTHER;
  const smem_callee Kind = smem_callee_named(Decl->getIdentifier()->getNameStart());
  const bool IsLibrarys =
      Kind == SMEM_CALLEE_OTHER || (Decl->isDefined() ? inSystemHeader(Decl->getDefinition())
                                                      : Decl->isExternC() || inSystemHeader(Decl));
  return IsLibrarys ? Kind : SMEM_CALLEE_OTHER;
}

void Index::scanDecl(const Decl *D) {
  if (const auto *Friend = dyn_cast<FriendDecl>(D)) D = Friend->getFriendDecl();
  if (const auto *Template = dyn_cast_or_null<TemplateDecl>(D)) D = Template->getTemplatedDecl();
  if (!D || (D->isTemplated() && (isa<VarDecl>(D) || inSystemHeader(D)))) return;
  if (const auto *Fn = dyn_cast<FunctionDecl>(D)) {
    if (Fn->isDeleted() || isa<CXXDeductionGuideDecl>(Fn)) return;
    if (Fn->isTemplated()) return Pass.noteTemplate(Fn);
    HasMain |= Fn->isMain() && Fn->isDefined();
    if (Fn->isTemplateInstantiation() || !inSystemHeader(Fn)) get(Fn);
  } else if (const auto *Var = dyn_cast<VarDecl>(D)) {
    if (Var->hasInit() && !inSystemHeader(Var)) {
      Tables.assign(Var, Var->getInit(), nullptr);
      Exposed.see(*Var);
    }
    if (Var->hasInit() && (isa<VarTemplateSpecializationDecl>(Var) || Var->isStaticDataMember() ||
                           !inSystemHeader(Var)))
      scanCode(Var->getInit(), nullptr);
  } else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, CXXRecordDecl>(D)) {
    if (inSystemHeader(D)) return;
    for (const Decl *Member : cast<DeclContext>(D)->decls()) scanDecl(Member);
  }
}

void Index::scanFunction(Function &F) {
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F.Decl))
    for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
      Tables.assign(Initializer->getAnyMember(), Initializer->getInit(), F.Decl);
      scanCode(Initializer->getInit(), &F);
    }
  scanCode(F.Decl->getBody(), &F);
  F.NeedsHostTarget |= F.Decl->isMultiVersion() || F.Decl->hasAttr<NakedAttr>();
  if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(F.Decl)) {
    for (const FieldDecl *Field : Destructor->getParent()->fields())
      noteDestructor(Field->getType(), &F);
    for (const CXXBaseSpecifier &Base : Destructor->getParent()->bases())
      noteDestructor(Base.getType(), &F);
  }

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
  Function &Named = get(Decl);
  // In code for both sides, the host pass picks the host's overload.
  if (In && isOnlyOnDevice(*Decl) && !Named.IsKernel && !inSystemHeader(Decl))
    for (const NamedDecl *Other :
         Decl->getDeclContext()->getRedeclContext()->lookup(Decl->getDeclName()))
      if (const auto *Overload = dyn_cast<FunctionDecl>(Other);
          Overload && !Overload->hasAttr<CUDADeviceAttr>())
        get(Overload).ImplicitlyCalled = true;
  if (const smem_callee Kind = Named.NamedBy.empty() ? kindOf(Decl) : SMEM_CALLEE_OTHER) {
    Named.Launches |= smem_callee_launches(Kind);
    TakesSymbolAddress |= Kind == SMEM_CALLEE_SYMBOL;
    Relaunches |= Kind == SMEM_CALLEE_RELAUNCH;
  }
  if (const unsigned Builtin = Decl->getBuiltinID(); In)
    In->NeedsHostTarget |= Context.BuiltinInfo.isAuxBuiltinID(Builtin) ||
                           Builtin == Builtin::BI__builtin_cpu_supports ||
                           Builtin == Builtin::BI__builtin_cpu_is ||
                           Decl->hasAttr<ReturnsTwiceAttr>();
  if (!In) {
    Named.NamedOutsideFunctions = true;
  } else if (&Named != In && (Named.NamedBy.empty() || Named.NamedBy.back() != In)) {
    Named.NamedBy.push_back(In);
    In->Names.push_back(&Named);
  }
}

void Index::noteDestructor(QualType Type, Function *In) {
  const CXXRecordDecl *Record = Context.getBaseElementType(Type)->getAsCXXRecordDecl();
  if (Record && Record->hasDefinition() && !Record->hasTrivialDestructor() &&
      Record->getDestructor())
    noteName(Record->getDestructor(), In);
}

bool Index::mayHoldKernel(QualType Type) {
  if (const CXXRecordDecl *Record = Type->getAsCXXRecordDecl(); Record && Record->hasDefinition())
    return llvm::any_of(Record->fields(),
                        [](const FieldDecl *Field) { return mayHoldKernel(Field->getType()); });
  return Type->isVoidPointerType() || Type->isFunctionPointerType();
}

// The container in which the expression only looks a key up, or enters it.
static const Stmt *onlyLookedUp(const Stmt *S) {
  if (const auto *Subscript = dyn_cast<CXXOperatorCallExpr>(S))
    return Subscript->getOperator() == OO_Subscript ? Subscript->getArg(0) : nullptr;
  const auto *Member = dyn_cast<MemberExpr>(S);
  static constexpr StringRef Lookups[] = {"find", "count",  "contains", "at",
                                          "end",  "insert", "emplace",  "try_emplace"};
  return Member && Member->getMemberDecl()->getIdentifier() &&
                 llvm::is_contained(Lookups, Member->getMemberDecl()->getName())
             ? Member->getBase()->IgnoreImpCasts()
             : nullptr;
}

static bool mayReadKey(const Stmt *S) {
  if (const auto *Member = dyn_cast<MemberExpr>(S))
    return Member->getMemberDecl()->getIdentifier() &&
           Member->getMemberDecl()->getName() == "first" && Index::mayHoldKernel(Member->getType());
  if (const auto *Reference = dyn_cast<DeclRefExpr>(S))
    return isa<BindingDecl>(Reference->getDecl()) && Index::mayHoldKernel(Reference->getType());
  const auto *Call = dyn_cast<CallExpr>(S);
  // Such as std::get, or a set's iterator. std::forward of a pointer has no entry to read it from.
  return Call && Call->isGLValue() && Call->getType()->isPointerType() &&
         Index::mayHoldKernel(Call->getType()) &&
         (isa<CXXMemberCallExpr>(Call) || !llvm::all_of(Call->arguments(), [&](const Expr *Given) {
            return Given->getType().getCanonicalType().getUnqualifiedType() ==
                   Call->getType().getCanonicalType().getUnqualifiedType();
          }));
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

// The functions that a template argument of class type holds.
void Index::noteConstant(const APValue &Value, Function *In) {
  if (Value.isLValue())
    if (const auto *Fn =
            dyn_cast_or_null<FunctionDecl>(Value.getLValueBase().dyn_cast<const ValueDecl *>()))
      noteName(Fn, In);
  for (unsigned I = 0; Value.isStruct() && I < Value.getStructNumBases(); ++I)
    noteConstant(Value.getStructBase(I), In);
  for (unsigned I = 0; Value.isStruct() && I < Value.getStructNumFields(); ++I)
    noteConstant(Value.getStructField(I), In);
  for (unsigned I = 0; Value.isArray() && I < Value.getArrayInitializedElts(); ++I)
    noteConstant(Value.getArrayInitializedElt(I), In);
}

void Index::noteVariable(const Stmt *S, const VarDecl *Var, Function *In) {
  // A template's instantiations share nodes, which each may use in its own way.
  if (Var->hasGlobalStorage()) {
    if (S != std::exchange(Read, nullptr)) MaybeWritten.insert(Var->getCanonicalDecl());
    if (S != std::exchange(LookedUp, nullptr)) MaybeListed.insert(Var->getCanonicalDecl());
  }
  // A lambda uses a constant without capturing it.
  if (In && Var->isLocalVarDecl() && Var->isConstexpr() && Var->getDeclContext() != In->Decl &&
      Var->getType()->isFunctionPointerType())
    scanCode(Var->getInit(), In);
}

static bool isOfSetting(const ValueDecl &Named) {
  const auto *Owner = dyn_cast<TagDecl>(Named.getDeclContext());
  return Owner && Owner->getIdentifier() &&
         llvm::is_contained<StringRef>({"cudaLaunchAttribute_st", "CUtensorMapInterleave_enum"},
                                       Owner->getName());
}

void Index::scanCode(const Stmt *Code, Function *In) {
  SmallVector<const Stmt *, 32> Work{Code};
  const bool IsUsers = !In || !inSystemHeader(In->Decl);
  while (!Work.empty()) {
    const Stmt *S = Work.pop_back_val();
    if (!S) continue;
    if (In) {
      ++In->Size;
      In->Catches |= isa<CXXTryStmt>(S);
      In->NeedsHostTarget |= isa<AsmStmt, CoroutineBodyStmt, CapturedStmt, BlockExpr>(S);
    }
    if (const Stmt *Variable = onlyRead(S)) Read = Variable;
    if (Links) Exposed.see(S);
    Tables.seeConstruction(S, In ? In->Decl : nullptr);
    if (IsUsers) {
      if (const Stmt *Container = onlyLookedUp(S)) LookedUp = Container;
      ReadsKeys |= mayReadKey(S);
      Tables.see(S, In ? In->Decl : nullptr);
    } else {
      Tables.seeInLibrary(S);
    }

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
    else if (const auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(S))
      Named = Temporary->getTemporary()->getDestructor();
    else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declarations->decls()) {
        if (isa<CXXRecordDecl>(D)) scanDecl(D);
        if (const auto *Local = dyn_cast<VarDecl>(D)) {
          noteDestructor(Local->getType(), In);
          if (IsUsers && Local->hasInit())
            Tables.assign(Local, Local->getInit(), In ? In->Decl : nullptr);
        }
        if (const auto *Cleanup = D->getAttr<CleanupAttr>(); Cleanup && In) {
          noteName(Cleanup->getFunctionDecl(), In);
          In->Catches = true;
        }
        if (const auto *Parts = dyn_cast<DecompositionDecl>(D))
          for (const BindingDecl *Part : Parts->bindings())
            if (const VarDecl *Holder = Part->getHoldingVar()) Work.push_back(Holder->getInit());
      }
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      Work.append(Lambda->capture_init_begin(), Lambda->capture_init_end());
      continue;
    }

    if (const auto *Fn = dyn_cast_or_null<FunctionDecl>(Named)) noteName(Fn, In);
    if (const auto *Var = dyn_cast_or_null<VarDecl>(Named)) noteVariable(S, Var, In);
    if (const auto *Object = dyn_cast_or_null<TemplateParamObjectDecl>(Named))
      noteConstant(Object->getValue(), In);
    if (Named && In) In->Prepares |= isOfSetting(*Named);
    if (Named && IsUsers) Pass.noteParsed(cast<Expr>(S)->getExprLoc());
    for (const Stmt *Child : S->children()) Work.push_back(Child);
  }
}

// To those that name a function which has it.
void Index::spread(bool Function::*Property) {
  SmallVector<Function *, 32> Work;
  for (Function &F : Functions)
    if (F.*Property) Work.push_back(&F);
  while (!Work.empty())
    for (Function *Namer : Work.pop_back_val()->NamedBy)
      if (!std::exchange(Namer->*Property, true)) Work.push_back(Namer);
}

bool Index::isWorthFollowing(Function &F, bool IsNear) {
  const FunctionDecl *Fn = F.Decl;
  if (!hasHostCode(*Fn) || F.IsWanted) return false;
  if (F.LeadsToKernel || F.Prepares) return true;
  if (smem_callee_is_quiet(kindOf(Fn)) || Fn->isVariadic()) return false;
  auto Takes = [&](auto Test) {
    return llvm::any_of(Fn->parameters(), [&](const ParmVarDecl *P) { return Test(P->getType()); });
  };
  if (F.Launches && Takes([](QualType T) { return !T->isArithmeticType(); })) return true;
  if (!IsNear) return false;
  // The standard library's containers and streams keep their values out of reach.
  const auto *Method = dyn_cast<CXXMethodDecl>(Fn);
  if (inSystemHeader(Fn) && ((Method && !Method->getParent()->hasTrivialDestructor()) ||
                             (Fn->isInStdNamespace() &&
                              (Fn->getIdentifier() ? Fn->getName() == "gcd" : !Fn->isConstexpr()))))
    return false;
  // What a command line parser returns is unknown anyway, and simpler as one unknown.
  if (F.Size > SMEM_HOST_MAX_PARSER_SIZE && Takes([](QualType T) {
        return T->isPointerType() && T->getPointeeType()->isPointerType() &&
               T->getPointeeType()->getPointeeType()->isCharType();
      }))
    return false;
  return F.Size <= SMEM_HOST_MAX_HELPER_SIZE || (!inSystemHeader(Fn) && Takes([](QualType T) {
           return T->isPointerType() && mayHoldKernel(T);
         }));
}

void Index::chooseFollowed() {
  std::deque<std::pair<Function *, int>> Work; // with the depth that is left
  llvm::DenseMap<Function *, int> Seen;
  for (Function &F : Functions)
    if (F.LeadsToKernel) Work.emplace_back(&F, Seen[&F] = SMEM_HOST_MAX_HELPER_DEPTH);
  for (; !Work.empty(); Work.pop_front()) {
    auto [F, Left] = Work.front();
    F->IsFollowed =
        isWorthFollowing(*F, Left >= 0) && !F->NeedsHostTarget && !Pass.differs(F->Decl);
    if (!F->IsFollowed) continue;
    if (F->Launches) Left = SMEM_HOST_MAX_HELPER_DEPTH;
    if (F->Prepares) Left = SMEM_HOST_MAX_LAYOUT_DEPTH;
    for (Function *Named : F->Names)
      if (const auto [Known, IsNew] = Seen.try_emplace(Named, Left - 1);
          IsNew || (Left > SMEM_HOST_MAX_HELPER_DEPTH && Known->second < Left - 1))
        Work.emplace_back(Named, Known->second = Left - 1);
  }
}

bool Index::isInHeader(const Function &F) const {
  const SourceManager &Sources = Context.getSourceManager();
  auto FileOf = [&](const Decl *D) {
    return Sources.getFileID(Sources.getExpansionLoc(D->getLocation()));
  };
  return FileOf(F.Decl) != FileOf(F.Decl->getFirstDecl());
}

smem_entry Index::entryFor(const Function &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(F.Decl);
  smem_function_facts Known{};
  Known.named = !F.NamedBy.empty();
  Known.linkable = isLinkable(F);
  Known.callers_known = F.CallersKnown;
  Known.in_header = isInHeader(F);
  Known.in_library = inSystemHeader(F.Decl);
  Known.implicitly_called = F.ImplicitlyCalled || F.NamedOutsideFunctions || F.IsKernel ||
                            isa<CXXDestructorDecl>(F.Decl) || (Method && Method->isVirtual()) ||
                            Pass.hidesUseOf(F.Decl);
  Known.file_has_main = HasMain;
  return smem_entry_for(Known);
}

bool Index::isNeverWritten(const VarDecl *Var) {
  if (Var->getType().isVolatileQualified() || Var->isWeak() || Pass.differs(Var)) return false;
  if (Var->getType().isConstant(Context)) {
    const CXXRecordDecl *Record = Context.getBaseElementType(Var->getType())->getAsCXXRecordDecl();
    return !Record || (Record->hasDefinition() && !Record->hasMutableFields());
  }
  // Device code, which may write a managed variable, is not scanned.
  return !Var->isExternallyVisible() && !Var->getType()->isReferenceType() &&
         !Var->hasAttr<CUDADeviceAttr>() && !inSystemHeader(Var) &&
         !MaybeWritten.contains(Var->getCanonicalDecl()) && !Pass.hidesUseOf(Var);
}

bool Index::onlyLooksUp(const VarDecl *Var) {
  const auto *Container =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(Var->getType()->getAsCXXRecordDecl());
  if (!Container || !Container->isInStdNamespace()) return false;
  const bool IsMap = Container->getName().ends_with("map");
  const TemplateArgumentList &Types = Container->getTemplateArgs();
  return (IsMap || Container->getName().ends_with("set")) &&
         Types[0].getKind() == TemplateArgument::Type && mayHoldKernel(Types[0].getAsType()) &&
         (IsMap ? Types[1].getAsType()->isArithmeticType()
                : Types[0].getAsType()->isPointerType()) &&
         (Var->isStaticLocal() || !Var->isExternallyVisible()) && !ReadsKeys &&
         !MaybeListed.contains(Var->getCanonicalDecl()) && !Pass.hidesUseOf(Var);
}

} // namespace smem::host
