// Each attribute is described to the core twice: when it is parsed, and when its declaration, or an
// instantiation of it, is complete. One that passes the first time leaves a mark.
#include "ast/Attributes.h"

#include "Compat.h"
#include "Marks.h"
#include "Session.h"
#include "ast/Declarators.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Lexer.h"
#include "clang/Parse/Parser.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/Template.h"

using namespace clang;

namespace smem {

static smem_subject subjectOf(const Decl *D) {
  if (isa<ParmVarDecl>(D)) return SMEM_ON_PARAMETER;
  if (isa<VarDecl>(D)) return SMEM_ON_VARIABLE;
  if (isa<FieldDecl>(D)) return SMEM_ON_FIELD;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(D); Method && Method->isInstance())
    return SMEM_ON_METHOD;
  return isa<FunctionDecl>(D) ? SMEM_ON_FUNCTION : SMEM_ON_OTHER;
}

static smem_type_kind kindOf(QualType Type) {
  if (chunkScope(Type)) return SMEM_TYPE_LIBRARY_CHUNK;
  if (Type->isReferenceType()) return SMEM_TYPE_REFERENCE;
  if (Type->isPointerType()) {
    const QualType Element = Type->getPointeeType();
    // A class may be completed, or instantiated, later.
    const bool Unsized = Element->isVoidType() || Element->isFunctionType() ||
                         Element->isIncompleteArrayType() || Element->isVariableArrayType();
    return Unsized ? SMEM_TYPE_UNSIZED_POINTER : SMEM_TYPE_POINTER;
  }
  if (Type->getBaseElementTypeUnsafe()->isPointerType()) return SMEM_TYPE_POINTER_ARRAY;
  return Type->isDependentType() || Type->isUndeducedType() ? SMEM_TYPE_UNSETTLED : SMEM_TYPE_OTHER;
}

static smem_attribute_argument describeArgument(const Expr *E, const ASTContext &Context) {
  if (E->isInstantiationDependent() || E->containsErrors()) return {SMEM_VALUE_UNSETTLED, 0};
  if (!E->getType()->isIntegralOrUnscopedEnumerationType()) return {SMEM_VALUE_NOT_INTEGER, 0};
  Expr::EvalResult Result;
  if (!E->EvaluateAsInt(Result, Context, Expr::SE_NoSideEffects, /*InConstantContext=*/true)) {
    const bool Effects = E->HasSideEffects(Context, /*IncludePossibleEffects=*/false);
    return {Effects ? SMEM_VALUE_WITH_EFFECTS : SMEM_VALUE_RUN_TIME, 0};
  }
  const llvm::APSInt &Value = Result.Val.getInt();
  return {SMEM_VALUE_CONSTANT,
          Value.tryExtValue().value_or(Value.isNegative() ? INT64_MIN : INT64_MAX)};
}

static const char *otherStorageOf(const VarDecl *Var) {
  if (Var->getTSCSpec() != TSCS_unspecified) return "'thread_local'";
  if (Var->isConstexpr()) return "'constexpr'";
  if (Var->getStorageClass() == SC_Register) return "'register'";
  if (isa<DecompositionDecl>(Var)) return "a structured binding";
  // Compilers drop `__shared__` from one, and each thread has its own.
  if (!Var->getDeclName() && !isa<ParmVarDecl>(Var)) return "an anonymous union; give it a name";
  if (Var->isExceptionVariable()) return "an exception";
  if (Var->getType()->isVariablyModifiedType())
    return "of a run-time size; declare it as 'extern T x[]'";
  const auto *Constant = Var->getAttr<CUDAConstantAttr>();
  return Constant && !Constant->isImplicit() ? "'__constant__'" : nullptr;
}

static bool isInHostFunction(const VarDecl *Var) {
  const auto *Function = dyn_cast_or_null<FunctionDecl>(Var->getParentFunctionOrMethod());
  return Function && !Var->hasExternalStorage() && !Function->hasAttr<CUDADeviceAttr>() &&
         !Function->hasAttr<CUDAGlobalAttr>();
}

static smem_attribute_use describe(const Decl *D, const Mark &M) {
  const ASTContext &Context = D->getASTContext();
  smem_attribute_use Use{};
  Use.attribute = M.Kind;
  Use.subject = subjectOf(D);
  Use.argument_count = M.Arguments.size();
  for (auto [Into, Argument] : llvm::zip(Use.arguments, M.Arguments))
    Into = describeArgument(Argument, Context);
  if (const auto *Function = dyn_cast<FunctionDecl>(D))
    Use.type = kindOf(Function->getReturnType());
  else if (const auto *Value = dyn_cast<ValueDecl>(D))
    Use.type = kindOf(Value->getType());
  else
    Use.type = SMEM_TYPE_OTHER;
  if (const auto *Var = dyn_cast<VarDecl>(D)) {
    Use.is_local = Var->hasLocalStorage() || isa<ParmVarDecl>(Var);
    Use.in_host_function = isInHostFunction(Var);
    Use.other_storage = otherStorageOf(Var);
    Use.is_sized_extern = Var->hasExternalStorage() && !Var->getType()->isIncompleteArrayType() &&
                          !Var->getType()->isDependentType() &&
                          !Context.getLangOpts().GPURelocatableDeviceCode;
  }
  return Use;
}

// False if the error is silenced.
static bool reportWrong(Session &Run, const smem_attribute_ruling &Ruling, const Mark &M,
                        const Decl *D) {
  Message Error{M.Loc, Session::text(Ruling.text)};
  if (Ruling.argument >= 0 && static_cast<size_t>(Ruling.argument) < M.Arguments.size()) {
    Error.Range = M.Arguments[Ruling.argument]->getSourceRange();
    Error.Loc = Error.Range.getBegin();
  }
  // Name the user's line, not the inside of a macro such as SMEM_SHARED.
  Error.Loc = Run.Compiler.getSourceManager().getFileLoc(Error.Loc);
  SmallVector<Message, 2> Messages{Error};
  const auto *Function = dyn_cast_or_null<FunctionDecl>(D);
  if (D && !Function) Function = dyn_cast_or_null<FunctionDecl>(D->getParentFunctionOrMethod());
  if (Function) noteInstantiation(Function, Messages);
  return Run.reportError(SMEM_TAG_ATTRIBUTE, Messages);
}

// Zero while it, or the one that is asked for, is not known. An array's typedef may have its own.
static uint64_t alignmentOfType(const VarDecl *Var, const smem_attribute_use &Use) {
  const ASTContext &Context = Var->getASTContext();
  const QualType Element = Context.getBaseElementType(Var->getType());
  if (Var->getType()->isDependentType() || Element->isUndeducedType() ||
      Element->isIncompleteType() ||
      (Use.argument_count && Use.arguments[0].kind != SMEM_VALUE_CONSTANT))
    return 0;
  return Context.getTypeAlignInChars(Var->getType()).getQuantity();
}

// The attributes themselves are not for other compilers, so only the macros are asked.
static void checkErasedAlignment(Session &Run, const VarDecl *Var, const smem_attribute_use &Use,
                                 const Mark &M) {
  const ASTContext &Context = Var->getASTContext();
  const SourceManager &Sources = Context.getSourceManager();
  if (M.Inherited || !M.Loc.isMacroID() || Var->isTemplated() ||
      !llvm::is_contained({"SMEM_SHARED", "SMEM_SHARED_ALIGNED"},
                          Lexer::getImmediateMacroName(M.Loc, Sources, Context.getLangOpts())))
    return;
  uint64_t Stated = 0;
  for (const auto *Aligned : Var->specific_attrs<AlignedAttr>())
    if (!Aligned->isImplicit() && !Aligned->isAlignmentDependent())
      Stated = std::max<uint64_t>(Stated, Aligned->getAlignment(Var->getASTContext()) / 8);
  const smem_attribute_ruling Ruling =
      smem_rule_on_shared_macro(Run.arena(), &Use, Stated, alignmentOfType(Var, Use));
  if (Ruling.wrong) reportWrong(Run, Ruling, M, Var);
}

static void align(VarDecl *Var, const smem_attribute_use &Use, SourceLocation Loc) {
  ASTContext &Context = Var->getASTContext();
  const uint64_t Natural = alignmentOfType(Var, Use);
  if (!Natural) return;
  const uint64_t Bytes = smem_shared_alignment(&Use, Natural);
  Expr *Value = IntegerLiteral::Create(Context, llvm::APInt(32, Bytes), Context.UnsignedIntTy,
                                       Var->getLocation());
  Var->addAttr(AlignedAttr::CreateImplicit(Context, /*IsAlignmentExpr=*/true, Value, Loc,
                                           AlignedAttr::GNU_aligned));
}

// Clang refuses a shared object whose constructor does anything, where nvcc leaves the constructor
// out. Clang builds no initialiser for an alias, so the object poses as one until it is settled.
static void placeInSharedMemory(VarDecl *Var, bool HasInitialiser) {
  ASTContext &Context = Var->getASTContext();
  if (!Var->hasAttr<CUDASharedAttr>())
    Var->addAttr(CUDASharedAttr::CreateImplicit(Context, Var->getLocation()));
  const QualType Element = Context.getBaseElementType(Var->getType());
  const bool OnlyDeclares = Var->hasExternalStorage() ||
                            (Var->isStaticDataMember() && !Var->isOutOfLine() && !Var->isInline());
  // Posing as an alias, a variable template would seem defined and never be instantiated.
  const bool IsTemplate = Var->isTemplated() && !Var->isLocalVarDecl();
  if (!HasInitialiser && !OnlyDeclares && !IsTemplate &&
      (Element->isDependentType() || Element->isRecordType())) {
    auto *Alias = AliasAttr::CreateImplicit(Context, "", Var->getLocation());
    Alias->setAttrName(&Context.Idents.get(MarkName));
    Var->addAttr(Alias);
  }
}

static void stopPosingAsAlias(Sema &S, VarDecl *Var) {
  const auto *Alias = Var->getAttr<AliasAttr>();
  if (!Alias || !Alias->getAliasee().empty() || Var->isTemplated()) return;
  Var->dropAttr<AliasAttr>();
  Var->addAttr(NoDestroyAttr::CreateImplicit(S.Context, Var->getLocation()));
  if (S.RequireCompleteType(Var->getLocation(), Var->getType(),
                            diag::err_typecheck_decl_incomplete_type))
    Var->setInvalidDecl();
}

static int64_t launchBoundOf(const FunctionDecl *Kernel) {
  for (const FunctionDecl *Declaration : Kernel->redecls())
    if (const auto *Bounds = Declaration->getAttr<CUDALaunchBoundsAttr>())
      return describeArgument(Bounds->getMaxThreads(), Kernel->getASTContext()).value;
  return 0;
}

// Whether the parameter's function was defined before any declaration made the parameter a chunk.
static bool followsDefinition(const ParmVarDecl *Parameter) {
  const auto *Function = dyn_cast<FunctionDecl>(Parameter->getDeclContext());
  const FunctionDecl *Definition = Function ? Function->getDefinition() : nullptr;
  if (!Definition || Definition == Function || Function->isTemplated() ||
      Function->isTemplateInstantiation())
    return false;
  const SourceManager &Sources = Function->getASTContext().getSourceManager();
  return llvm::none_of(marksOf(Parameter, SMEM_ATTRIBUTE_CHUNK), [&](const Mark &M) {
    return Sources.isBeforeInTranslationUnit(M.Loc, Definition->getEndLoc());
  });
}

static void settle(Session &Run, DeclaratorDecl *D, const Mark &M) {
  smem_attribute_use Use = describe(D, M);
  Use.is_generic = true; // a type that was written out has passed already
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    Use.is_not_kernel = !Function->hasAttr<CUDAGlobalAttr>();
    Use.launch_bound = launchBoundOf(Function);
  }
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(D); Parameter && M.Kind == SMEM_ATTRIBUTE_CHUNK)
    Use.follows_definition = followsDefinition(Parameter);
  auto *Var = dyn_cast<VarDecl>(D);
  if (Var && M.Kind == SMEM_ATTRIBUTE_SHARED && !Var->isTemplated()) {
    const QualType Element = D->getASTContext().getBaseElementType(Var->getType());
    (void)Run.Compiler.getSema().isCompleteType(Var->getLocation(), Element);
  }
  if (Var && M.Kind == SMEM_ATTRIBUTE_CHUNK && !Var->isTemplated()) {
    const QualType Element = Var->getType()->getPointeeType();
    if (!Element.isNull() && !Run.Compiler.getSema().isCompleteType(Var->getLocation(), Element))
      Use.type = SMEM_TYPE_UNSIZED_POINTER;
    else
      Use.type = kindOf(Var->getType());
  }
  smem_attribute_ruling Ruling = smem_rule_on_attribute(Run.arena(), &Use);
  if (!Ruling.wrong && !M.Inherited)
    for (const Mark &Other : marksOf(D, M.Kind)) {
      if (!Run.Compiler.getSourceManager().isBeforeInTranslationUnit(Other.Loc, M.Loc)) continue;
      const smem_attribute_use Earlier = describe(D, Other);
      if (!Ruling.wrong) Ruling = smem_rule_on_repeat(Run.arena(), &Earlier, &Use);
    }
  if (Ruling.wrong) {
    reportWrong(Run, Ruling, M, D);
  } else if (Var && M.Kind == SMEM_ATTRIBUTE_SHARED) {
    checkErasedAlignment(Run, Var, Use, M);
    align(Var, Use, M.Loc);
  }
}

void settleAttributes(Session &Run, DeclaratorDecl *D) {
  if (!D->hasAttrs()) return;
  if (auto *Var = dyn_cast<VarDecl>(D)) stopPosingAsAlias(Run.Compiler.getSema(), Var);
  if (D->isInvalidDecl()) return;
  for (const Mark &M : marksOn(D)) settle(Run, D, M);
}

static void instantiateMark(Sema &S, FunctionDecl *Function, ParmVarDecl *Parameter,
                            const Mark &M) {
  const Sema::InstantiatingTemplate Instantiating(S, M.Loc, Parameter);
  if (Instantiating.isInvalid()) return;
  const Sema::ContextRAII InFunction(S, Function);
  const LocalInstantiationScope Scope(S);
  const EnterExpressionEvaluationContext Constant(
      S, Sema::ExpressionEvaluationContext::ConstantEvaluated);
  const MultiLevelTemplateArgumentList Given = S.getTemplateInstantiationArgs(Function);
  SmallVector<Expr *, 2> Arguments;
  for (Expr *Argument : M.Arguments) {
    const ExprResult Result = S.SubstExpr(Argument, Given);
    if (!Result.isUsable()) return; // Clang has reported why
    Arguments.push_back(Result.get());
  }
  addMark(Parameter, {M.Kind, M.Loc, Arguments});
}

void instantiateParameterMarks(Session &Run, FunctionDecl *Function) {
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
  if (!Pattern || Function->isTemplated()) return;
  for (const FunctionDecl *Other : Pattern->redecls()) {
    // A pack stands for the parameters that the others leave.
    unsigned Next = 0;
    for (const ParmVarDecl *Written : Other->parameters()) {
      const unsigned Count =
          Written->isParameterPack() ? Function->getNumParams() + 1 - Other->getNumParams() : 1;
      for (const unsigned End = Next + Count; Next < std::min(End, Function->getNumParams());
           Next++)
        for (const Mark &M : marksOn(Written))
          if (M.Kind == SMEM_ATTRIBUTE_CHUNK && !hasMark(Function->getParamDecl(Next), M.Kind))
            instantiateMark(Run.Compiler.getSema(), Function, Function->getParamDecl(Next), M);
    }
  }
}

// Attributes are handled when the parser has just passed the declarator. It is the preprocessor's
// code completion handler, which is the only way to it from here.
static bool initialiserFollows(const Sema &S) {
  const auto *Parsing = static_cast<Parser *>(S.getPreprocessor().getCodeCompletionHandler());
  return Parsing &&
         Parsing->getCurToken().isOneOf(tok::equal, tok::l_paren, tok::l_brace, tok::colon);
}

// A first argument that is a bare name arrives as an identifier.
static Expr *argumentOf(Session &Run, Sema &S, const ParsedAttr &Parsed, unsigned Index) {
  ExprResult Result;
  if (Parsed.isArgIdent(Index)) {
    const IdentifierLoc *Name = Parsed.getArgAsIdent(Index);
    const SourceLocation Loc = compat::locationOf(Name);
    LookupResult Found(S, compat::identifierOf(Name), Loc, Sema::LookupOrdinaryName);
    const bool IsDeclared = S.LookupName(Found, S.getCurScope());
    Found.suppressDiagnostics();
    if (!IsDeclared || Found.getAsSingle<TypeDecl>()) {
      const std::string Text =
          "'" + compat::identifierOf(Name)->getName().str() + "' names no value";
      Run.reportError(SMEM_TAG_ATTRIBUTE, Message{S.getSourceManager().getFileLoc(Loc), Text});
      return nullptr;
    }
    const EnterExpressionEvaluationContext AsOtherArguments(
        S, Sema::ExpressionEvaluationContext::ConstantEvaluated);
    CXXScopeSpec Unqualified;
    UnqualifiedId Id;
    Id.setIdentifier(compat::identifierOf(Name), Loc);
    Result = S.ActOnIdExpression(S.getCurScope(), Unqualified, SourceLocation(), Id,
                                 /*HasTrailingLParen=*/false, /*IsAddressOfOperand=*/false);
  } else {
    Result = Parsed.getArgAsExpr(Index);
  }
  if (Result.isUsable()) Result = S.CheckPlaceholderExpr(Result.get());
  if (!Result.isUsable() || S.DiagnoseUnexpandedParameterPack(Result.get())) return nullptr;
  return Result.get();
}

static void notePreparationNeeded(Session &Run, const Sema &S, const Decl *D) {
  const SourceManager &Sources = S.getSourceManager();
  Run.MarkedFiles.insert(Sources.getFileID(Sources.getExpansionLoc(D->getLocation())));
}

static bool apply(Session &Run, Sema &S, Decl *D, const ParsedAttr &Parsed, smem_attribute Kind) {
  SmallVector<Expr *, 3> Arguments;
  for (unsigned Index = 0; Index < Parsed.getNumArgs(); Index++)
    Arguments.push_back(argumentOf(Run, S, Parsed, Index));
  const bool Parses = !llvm::is_contained(Arguments, nullptr);
  if (!Parses && Kind != SMEM_ATTRIBUTE_SHARED) return false;
  if (!Parses) Arguments.clear();

  Mark New{Kind, Parsed.getLoc(), Arguments};
  smem_attribute_use Use = describe(D, New);
  Use.has_initialiser = Use.subject == SMEM_ON_VARIABLE && initialiserFollows(S);
  const smem_attribute_ruling Ruling = smem_rule_on_attribute(Run.arena(), &Use);
  const bool IsObject = Kind == SMEM_ATTRIBUTE_SHARED && Use.subject == SMEM_ON_VARIABLE;
  if (Ruling.wrong) {
    const bool Shown = reportWrong(Run, Ruling, New, nullptr);
    if (!IsObject) return false;
    // Clang would add errors of its own, here and at each use.
    if (Shown && Ruling.argument < 0) D->setInvalidDecl();
    New.Arguments = {};
    Use.argument_count = 0;
  }
  if (IsObject && !D->isInvalidDecl()) {
    placeInSharedMemory(cast<VarDecl>(D), Use.has_initialiser);
    align(cast<VarDecl>(D), Use, New.Loc);
  }
  addMark(D, New);
  Run.SawMark = true;
  notePreparationNeeded(Run, S, D);
  return true;
}

namespace {

class CudaAttribute : public ParsedAttrInfo {
public:
  bool acceptsLangOpts(const LangOptions &Language) const override {
    return Language.CUDA && !Language.HIP;
  }
};

template <smem_attribute Kind> class Attribute final : public CudaAttribute {
public:
  Attribute() {
    OptArgs = 15; // any number: the core words the complaint
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Parsed) const override {
    Session *Run = sessionFor(S, Parsed);
    return Run && apply(*Run, S, D, Parsed, Kind) ? AttributeApplied : AttributeNotApplied;
  }

  bool diagAppertainsToStmt(Sema &S, const ParsedAttr &Parsed, const Stmt *) const override {
    if (Session *Run = sessionFor(S, Parsed)) {
      smem_attribute_use Use{};
      Use.attribute = Kind;
      Use.subject = SMEM_ON_OTHER;
      reportWrong(*Run, smem_rule_on_attribute(Run->arena(), &Use), {Kind, Parsed.getLoc(), {}},
                  nullptr);
    }
    return false;
  }

private:
  static Session *sessionFor(Sema &S, const ParsedAttr &Parsed) {
    Session *Run = Session::of(S.Context);
    if (Run && (Parsed.hasScope() || !Parsed.isCXX11Attribute())) return Run;
    S.Diag(Parsed.getLoc(), diag::warn_attribute_ignored) << Parsed;
    return nullptr;
  }

  const std::string Scoped = std::string("smem::") + smem_attribute_name(Kind);
  const std::string Prefixed = std::string("smem_") + smem_attribute_name(Kind);
  // Clang drops the arguments of a scoped attribute unless the bare name is a spelling too.
  const Spelling Names[3] = {{ParsedAttr::AS_CXX11, Scoped.c_str()},
                             {ParsedAttr::AS_GNU, Prefixed.c_str()},
                             {ParsedAttr::AS_CXX11, smem_attribute_name(Kind)}};
};

// `__shared__` as nvcc has it, for `smem check`: the object is not annotated, but may be of any
// class.
class NvccShared final : public CudaAttribute {
public:
  NvccShared() {
    static constexpr Spelling Names[] = {{ParsedAttr::AS_GNU, "smem_nvcc_shared"}};
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Parsed) const override {
    Session *Run = Session::of(S.Context);
    if (!Run || subjectOf(D) != SMEM_ON_VARIABLE) {
      S.Diag(Parsed.getLoc(), diag::warn_attribute_ignored) << Parsed;
      return AttributeNotApplied;
    }
    placeInSharedMemory(cast<VarDecl>(D), initialiserFollows(S));
    if (D->hasAttr<AliasAttr>()) notePreparationNeeded(*Run, S, D);
    return AttributeApplied;
  }
};

template <class Info> using Register = ParsedAttrInfoRegistry::Add<Info>;
const Register<Attribute<SMEM_ATTRIBUTE_SHARED>> Shared("smem-shared", "");
const Register<Attribute<SMEM_ATTRIBUTE_VIEW>> View("smem-view", "");
const Register<Attribute<SMEM_ATTRIBUTE_CHUNK>> Chunk("smem-shared-chunk", "");
const Register<Attribute<SMEM_ATTRIBUTE_BLOCK>> Block("smem-block", "");
const Register<NvccShared> Plain("smem-nvcc-shared", "");

} // namespace
} // namespace smem
