#include "ast/TypeRules.h"

#include "Marks.h"
#include "ast/Declarators.h"
#include "ast/SharedUses.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/StringSaver.h"

using namespace clang;

namespace smem {

static const FunctionDecl *patternOf(const FunctionDecl *Function) {
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern(false);
  return Pattern ? Pattern : Function;
}

// The declarations that the user wrote for it: a template's, not its instantiation's.
static SmallVector<const DeclaratorDecl *, 2> writtenDeclarations(const Destination &To) {
  SmallVector<const DeclaratorDecl *, 2> All;
  const auto *Declarator = dyn_cast_or_null<DeclaratorDecl>(To.Declaration);
  if (!Declarator) return All;
  if (!To.Function) return {Declarator};
  if (Declarator == To.Function) {
    llvm::append_range(All, patternOf(To.Function)->redecls());
    return All;
  }
  // A pack makes many parameters out of one.
  const FunctionDecl *Pattern = patternOf(To.Function);
  unsigned Index = cast<ParmVarDecl>(Declarator)->getFunctionScopeIndex();
  for (const FunctionDecl *Other : Pattern->redecls())
    for (const ParmVarDecl *Parameter : Other->parameters())
      if (Parameter->getLocation() == Declarator->getLocation())
        Index = Parameter->getFunctionScopeIndex();
  for (const FunctionDecl *Other : Pattern->redecls())
    if (Index < Other->getNumParams()) All.push_back(Other->getParamDecl(Index));
  return All;
}

static QualType writtenType(const DeclaratorDecl *D) {
  return D->getTypeSourceInfo() ? D->getTypeSourceInfo()->getType() : D->getType();
}

// Not so for a typedef of a pointer, a plain `auto`, a `T &&` or a pointer to a pointer.
static bool takesConst(const DeclaratorDecl *D) {
  const Type *Written = writtenType(D).IgnoreParens().getTypePtr();
  if (const auto *Adjusted = dyn_cast<AdjustedType>(Written))
    Written = Adjusted->getOriginalType().getTypePtr();
  const bool Leads = isa<PointerType, LValueReferenceType>(Written) ||
                     (isa<ParmVarDecl>(D) && isa<ArrayType>(Written));
  return Leads && isa<VarDecl>(D) && cast<VarDecl>(D)->hasLocalStorage();
}

static bool hasConstOverload(const CXXMethodDecl *Method) {
  return llvm::any_of(Method->getParent()->lookup(Method->getDeclName()), [](const NamedDecl *D) {
    const auto *Other = dyn_cast_or_null<CXXMethodDecl>(D->getAsFunction());
    return Other && Other->isConst();
  });
}

static bool isDeduced(const DeclaratorDecl *D) {
  const QualType Written = writtenType(D);
  return Written->getContainedAutoType() || (isa<ParmVarDecl>(D) && Written->isDependentType());
}

static bool isLambda(const Decl *D) {
  const auto *Method = dyn_cast<CXXMethodDecl>(D);
  return Method && Method->getParent()->isLambda();
}

// Invalid where the pointer comes out of a library. `this` has no declaration but its function.
static SourceLocation annotationBehind(const SharedUse &U) {
  const Decl *Root = rootOf(U.From) ? rootOf(U.From) : U.In;
  if (!Root || isLibrary(Root)) return {};
  const auto Marks = marksOf(Root, U.From.origin == SMEM_FROM_OBJECT ? SMEM_ATTRIBUTE_SHARED
                                                                     : SMEM_ATTRIBUTE_VIEW);
  return Marks.empty() ? SourceLocation() : Marks.front().Loc;
}

namespace {

class Rules {
public:
  explicit Rules(Session &Run) : Run(Run), Finder(Run.Compiler.getASTContext()) {}

  void apply() {
    Finder.search(Run.Decls);
    for (const SharedUse &U : Finder.Found) rule(U);
  }

private:
  const char *nameOf(const NamedDecl *D) {
    if (!D || isLambda(D) || isa<DecompositionDecl>(D)) return nullptr;
    // An instantiation's constructor or conversion operator has its arguments in its name.
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(D))
      return nameOf(Constructor->getParent());
    if (const auto *Conversion = dyn_cast<CXXConversionDecl>(D))
      return Names
          .save("operator " + patternOf(Conversion)
                                  ->getReturnType()
                                  .getAsString(D->getASTContext().getPrintingPolicy()))
          .data();
    return Names.save(D->getNameAsString()).data();
  }

  smem_source describe(const Lead &From) {
    const char *Name = nameOf(rootOf(From));
    return {From.origin, Name, Name && isa<FunctionDecl>(rootOf(From)), From.lanes};
  }

  bool isGrouped(const DeclaratorDecl *D) const {
    const auto *Field = dyn_cast<FieldDecl>(D);
    if (!Field) return Finder.Grouped.contains(D->getLocation());
    return llvm::any_of(Field->getParent()->fields(), [&](const FieldDecl *Other) {
      return Other != Field && Other->getBeginLoc() == Field->getBeginLoc();
    });
  }

  // Whether other code depends on its exact type, which a `const` would change.
  bool hasFixedType(const FunctionDecl *Function) const {
    const auto *Method = dyn_cast<CXXMethodDecl>(Function);
    if (Method && Method->isVirtual()) return true;
    if (Finder.TimesAddressed.lookup(Function->getCanonicalDecl()) > 0) return true;
    if (const FunctionTemplateDecl *Template = Function->getPrimaryTemplate())
      for (const FunctionDecl *Other : Template->specializations())
        if (Other->getTemplateSpecializationKind() > TSK_ImplicitInstantiation) return true;
    const auto Overloads =
        Function->getDeclContext()->getRedeclContext()->lookup(Function->getDeclName());
    return llvm::count_if(Overloads, [&](const NamedDecl *D) {
             const FunctionDecl *Other = D->getAsFunction();
             return Other && !Other->isImplicit() &&
                    Other->getNumParams() == patternOf(Function)->getNumParams();
           }) > 1;
  }

  smem_handover describe(const SharedUse &U, ArrayRef<const DeclaratorDecl *> Written) {
    const Destination &To = U.To;
    smem_handover Handover{};
    Handover.source = describe(U.From);
    Handover.form = U.Form;
    Handover.destination = To.Kind;
    Handover.name = nameOf(To.Declaration);
    Handover.function = nameOf(To.Function);
    Handover.is_marked = To.IsMarked;
    Handover.is_library = To.IsLibrary;
    Handover.is_by_library = U.IsByLibrary;
    Handover.is_by_alias = U.Through.has_value();
    if (U.Through) Handover.alias = Finder.describe(*U.Through);
    if (Written.empty()) return Handover;
    if (To.Kind == SMEM_INTO_THIS) {
      Handover.is_deduced = hasConstOverload(cast<CXXMethodDecl>(To.Function));
      Handover.only_reads = Handover.is_deduced && !Finder.changesOwnObject(To.Function);
    } else if (isa<VarDecl>(To.Declaration)) {
      Handover.is_deduced = isDeduced(Written.front());
      // A library's body is not searched. One that takes anything by `T &&` mostly reads it.
      Handover.only_reads = To.IsLibrary
                                ? writtenType(Written.front())->isRValueReferenceType()
                                : !To.IsMarked && (!To.Function || To.Function->hasBody()) &&
                                      !Finder.Values.needsMutable(To.Declaration);
      const Type *Target = To.Declaration->getType()->getPointeeType().getTypePtrOrNull();
      Handover.takes_const = llvm::all_of(Written, takesConst) && !isGrouped(Written.front()) &&
                             Target && !Target->getBaseElementTypeUnsafe()->isPointerType() &&
                             !(To.Function && hasFixedType(To.Function));
    }
    return Handover;
  }

  // Where the text can be edited: not inside a macro, unless at its start.
  SourceLocation editable(SourceLocation Loc) const {
    const SourceManager &Sources = Run.Compiler.getSourceManager();
    if (Loc.isMacroID() && Sources.isMacroArgExpansion(Loc)) Loc = Sources.getFileLoc(Loc);
    if (Loc.isMacroID() &&
        !Lexer::isAtStartOfMacroExpansion(Loc, Sources, Run.Compiler.getLangOpts(), &Loc))
      return {};
    return Loc;
  }

  FixItHint fixFor(const DeclaratorDecl *D, smem_cure Cure) const {
    const bool HasMacro = Run.Compiler.getPreprocessor().isMacroDefined("SMEM_VIEW");
    std::string Text = HasMacro ? "SMEM_VIEW " : "__attribute__((smem_view)) ";
    SourceLocation Loc = D->getInnerLocStart();
    if (Cure == SMEM_CURE_CONST) {
      Text = "const ";
    } else if (isLambda(D)) {
      const FunctionTypeLoc Signature = cast<FunctionDecl>(D)->getFunctionTypeLoc();
      const bool HasParentheses = Signature && Signature.getLParenLoc() != Signature.getRParenLoc();
      if (!HasParentheses || Signature.getRParenLoc().isMacroID()) return {};
      Loc = Signature.getRParenLoc().getLocWithOffset(1);
      Text = " " + StringRef(Text).rtrim().str();
    } else if (isGrouped(D)) {
      Loc = D->getLocation();
    }
    Loc = editable(Loc);
    return Loc.isValid() ? FixItHint::CreateInsertion(Loc, Text) : FixItHint();
  }

  // Clang shows a fix-it only beside the line that it edits, so one for another line gets a note.
  void addCure(smem_cure Cure, ArrayRef<const DeclaratorDecl *> Written,
               SmallVectorImpl<Message> &Messages) const {
    const SourceManager &Sources = Run.Compiler.getSourceManager();
    const DeclaratorDecl *First = *llvm::min_element(Written, [&](const Decl *A, const Decl *B) {
      return Sources.isBeforeInTranslationUnit(A->getLocation(), B->getLocation());
    });
    const auto LineOf = [&](SourceLocation Loc) {
      Loc = Sources.getFileLoc(Loc);
      return std::pair(Sources.getFileID(Loc), Sources.getSpellingLineNumber(Loc));
    };
    if (LineOf(First->getInnerLocStart()) != LineOf(Messages.front().Loc))
      Messages.push_back({First->getLocation(), "declared here"});
    for (const DeclaratorDecl *D : Written)
      if (const FixItHint Fix = fixFor(D, Cure); !Fix.isNull())
        Messages.back().Fixes.push_back(Fix);
  }

  void rule(const SharedUse &U) {
    const auto Written = writtenDeclarations(U.To);
    smem_ruling Ruling;
    if (U.IsWrite) {
      const smem_source Target = describe(U.From);
      Ruling = smem_rule_on_write(Run.arena(), &Target, Run.Options.strict);
    } else {
      const smem_handover Handover = describe(U, Written);
      Ruling = smem_rule_on_handover(Run.arena(), &Handover);
    }
    if (Ruling.tag == SMEM_TAG_COUNT) return;

    SourceRange Range = U.At->getSourceRange();
    if (Range.isInvalid()) Range = U.At->getExprLoc();
    SmallVector<Message, 3> Messages{{Range.getBegin(), Session::text(Ruling.text), Range}};
    if (Ruling.cure != SMEM_CURE_NONE && !Written.empty()) addCure(Ruling.cure, Written, Messages);
    if (U.In) noteInstantiation(U.In, Messages);
    Run.reportError(Ruling.tag, Messages, annotationBehind(U));
  }

  Session &Run;
  SharedUseFinder Finder;
  llvm::BumpPtrAllocator Memory;
  llvm::UniqueStringSaver Names{Memory};
};

} // namespace

void applyTypeRules(Session &Run) { Rules(Run).apply(); }

} // namespace smem
