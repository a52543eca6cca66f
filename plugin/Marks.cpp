// A plugin cannot define an attribute class, so a mark is an `acquired_after` attribute whose first
// argument is a string such as "smem::view". That attribute carries any expression through
// redeclaration, template instantiation and precompiled headers, and code generation ignores it.
#include "Marks.h"

#include "ir/kernel.h"
#include "rules/provenance.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace smem {

static constexpr llvm::StringLiteral Prefix = "smem::";

void addMark(Decl *D, const Mark &New) {
  ASTContext &Context = D->getASTContext();
  const std::string Name = Prefix.str() + smem_attribute_name(New.Kind);
  const QualType Type = Context.getStringLiteralArrayType(Context.CharTy, Name.size());
  SmallVector<Expr *, 4> Arguments{StringLiteral::Create(Context, Name, StringLiteralKind::Ordinary,
                                                         /*Pascal=*/false, Type, New.Loc)};
  llvm::append_range(Arguments, New.Arguments);
  auto *Carrier =
      AcquiredAfterAttr::CreateImplicit(Context, Arguments.data(), Arguments.size(), New.Loc);
  Carrier->setAttrName(&Context.Idents.get(MarkName));
  D->addAttr(Carrier);
}

SmallVector<Mark, 1> marksOn(const Decl *D) {
  SmallVector<Mark, 1> Marks;
  for (const auto *Carrier : D->specific_attrs<AcquiredAfterAttr>()) {
    const ArrayRef<Expr *> Arguments(Carrier->args_begin(), Carrier->args_end());
    const auto *Label = Arguments.empty() ? nullptr : dyn_cast<StringLiteral>(Arguments.front());
    StringRef Name = Label ? Label->getBytes() : "";
    if (!Name.consume_front(Prefix)) continue;
    for (int Number = 0; Number < SMEM_ATTRIBUTE_COUNT; Number++)
      if (const auto Kind = static_cast<smem_attribute>(Number); Name == smem_attribute_name(Kind))
        Marks.push_back(
            {Kind, Carrier->getLocation(), Arguments.drop_front(), Carrier->isInherited()});
  }
  return Marks;
}

static bool isDependent(const Mark &M) {
  return llvm::any_of(M.Arguments, [](const Expr *E) { return E->isInstantiationDependent(); });
}

// An instantiation copies the attributes of only one of its template's declarations.
static SmallVector<const FunctionDecl *, 4> declarationsOf(const FunctionDecl *Function) {
  SmallVector<const FunctionDecl *, 4> All;
  llvm::append_range(All, Function->redecls());
  if (const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern(false))
    llvm::append_range(All, Pattern->redecls());
  return All;
}

// An explicit specialisation follows its template only where it says nothing itself.
static void preferSpecialised(const FunctionDecl *Function, SmallVectorImpl<Mark> &Marks) {
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern(false);
  if (!Pattern || Function->getTemplateSpecializationKind() != TSK_ExplicitSpecialization) return;
  const auto IsOfTemplate = [&](const Mark &M) {
    return llvm::any_of(Pattern->redecls(), [&](const FunctionDecl *Declaration) {
      return llvm::any_of(marksOn(Declaration), [&](const Mark &Own) { return Own.Loc == M.Loc; });
    });
  };
  if (!llvm::all_of(Marks, IsOfTemplate)) llvm::erase_if(Marks, IsOfTemplate);
}

SmallVector<Mark, 1> marksOf(const Decl *D, smem_attribute Kind) {
  SmallVector<Mark, 1> Marks;
  const auto Collect = [&](const Decl *From) {
    for (const Mark &M : marksOn(From))
      if (M.Kind == Kind && !M.Inherited && (From == D || !isDependent(M))) Marks.push_back(M);
  };
  Collect(D);
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(D)) {
    const auto *Function = dyn_cast<FunctionDecl>(Parameter->getDeclContext());
    const unsigned Index = Parameter->getFunctionScopeIndex();
    if (!Function || !llvm::is_contained(Function->parameters(), Parameter)) return Marks;
    for (const FunctionDecl *Other : declarationsOf(Function))
      if (Other != Function && Other->getNumParams() == Function->getNumParams() &&
          Index < Other->getNumParams())
        Collect(Other->getParamDecl(Index));
  } else if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    for (const FunctionDecl *Other : declarationsOf(Function))
      if (Other != Function) Collect(Other);
    preferSpecialised(Function, Marks);
  } else {
    for (const Decl *Other : D->redecls())
      if (Other != D) Collect(Other);
  }
  return Marks;
}

// Whether `Loc` is in the function that holds this local declaration.
static bool isWrittenBeside(const Decl *Local, SourceLocation Loc) {
  const FunctionDecl *Outermost = nullptr;
  for (const DeclContext *In = Local->getLexicalDeclContext(); In; In = In->getLexicalParent())
    if (const auto *Function = dyn_cast<FunctionDecl>(In)) Outermost = Function;
  if (!Outermost || Loc.isInvalid()) return false;
  const SourceManager &Sources = Local->getASTContext().getSourceManager();
  // The function's end is unknown while its body is being parsed, and the declaration's will do.
  const SourceLocation End = Outermost->hasBody() ? Outermost->getEndLoc() : Local->getEndLoc();
  const CharSourceRange Range =
      Sources.getExpansionRange(SourceRange(Outermost->getLocation(), End));
  return Sources.isPointWithin(Sources.getExpansionLoc(Loc), Range.getBegin(), Range.getEnd());
}

bool isAnnotatedShared(const VarDecl *Var) {
  if (!Var->hasAttr<CUDASharedAttr>()) return false;
  const bool IsDynamic = Var->getType()->isIncompleteArrayType();
  const auto Annotates = [&](const VarDecl *Declaration) {
    return llvm::any_of(marksOn(Declaration), [&](const Mark &M) {
      if (M.Kind != SMEM_ATTRIBUTE_SHARED) return false;
      return IsDynamic && Declaration->isLocalExternDecl() ? isWrittenBeside(Var, M.Loc)
                                                           : !M.Inherited;
    });
  };
  if (Annotates(Var)) return true;
  return llvm::any_of(Var->redecls(), [&](const VarDecl *Other) {
    return !(IsDynamic && Other->isLocalExternDecl()) && Annotates(Other);
  });
}

std::array<unsigned, 3> declaredBlock(const FunctionDecl *Kernel) {
  for (const Mark &M : marksOf(Kernel, SMEM_ATTRIBUTE_BLOCK)) {
    if (isDependent(M) || M.Arguments.size() > 3) continue;
    std::array<unsigned, 3> Block{1, 1, 1};
    for (size_t Axis = 0; Axis < M.Arguments.size(); Axis++) {
      Expr::EvalResult Result;
      const bool Known = M.Arguments[Axis]->EvaluateAsInt(Result, Kernel->getASTContext());
      Block[Axis] = Known ? Result.Val.getInt().getLimitedValue(SMEM_MAX_THREADS + 1) : 0;
    }
    // A wrong shape gets here only if its error was silenced.
    if (smem_is_possible_block(Block.data())) return Block;
  }
  return {0, 0, 0};
}

bool isLibrary(const Decl *D) {
  const SourceManager &Sources = D->getASTContext().getSourceManager();
  if (D->getLocation().isValid() && Sources.isInSystemHeader(D->getLocation())) return true;
  const NamespaceDecl *Outermost = nullptr;
  for (const DeclContext *In = D->getDeclContext(); In; In = In->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(In); Space && !Space->isInline())
      Outermost = Space;
  return Outermost &&
         smem_is_library_namespace(Outermost->getName().data(), Outermost->getName().size());
}

bool isBelowUserCode(const NamedDecl *D) {
  const NamedDecl *Outer = D, *Inner = D;
  for (const DeclContext *In = D->getDeclContext(); In; In = In->getParent())
    if (const auto *Named = dyn_cast<NamedDecl>(In); Named && !In->isInlineNamespace())
      Inner = std::exchange(Outer, Named);
  const auto NameOf = [](const NamedDecl *Of) {
    return Of->getIdentifier() ? Of->getIdentifier()->getNameStart() : "";
  };
  return isLibrary(D) ||
         (isa<NamespaceDecl>(Outer) && smem_wraps_instructions(NameOf(Outer), NameOf(Inner)));
}

bool isUnderTypeRules(const Decl *D) {
  const SourceManager &Sources = D->getASTContext().getSourceManager();
  if (D->getLocation().isInvalid() || Sources.isInSystemHeader(D->getLocation())) return false;
  return D->hasAttr<CUDAGlobalAttr>() || !isLibrary(D);
}

unsigned chunkScope(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition()) return 0;
  Class = Class->getDefinition();
  ASTContext &Context = Class->getASTContext();
  for (const NamedDecl *Member : Class->lookup(&Context.Idents.get("smem_scope"))) {
    const auto *Scope = dyn_cast<VarDecl>(Member);
    const Expr *Value = Scope ? Scope->getAnyInitializer() : nullptr;
    Expr::EvalResult Result;
    if (Value && !Value->isValueDependent() && Value->EvaluateAsInt(Result, Context))
      return Result.Val.getInt().getLimitedValue(SMEM_MAX_THREADS);
  }
  return 0;
}

} // namespace smem
