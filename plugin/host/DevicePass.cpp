// The files are read as raw tokens, because what the preprocessor skipped matters as much as what
// it kept. A macro differs if it is defined under a condition that does, or names one that does.
#include "host/DevicePass.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace smem::host {
namespace {

// Each is the start of the names of some macros.
constexpr llvm::StringLiteral PassMacros[] = {"__CUDA_ARCH", "__NVPTX__", "__PTX__", "NV_IF_",
                                              "NV_DISPATCH_TARGET"};

struct Word {
  StringRef Text;
  SourceLocation At;
  bool IsMember = false;
};

struct Conditional {
  std::vector<StringRef> Tested;
  size_t First = 0, End = 0; // its words
  SourceRange Range;
  SourceLocation Else;
  unsigned Branch = 0;
  bool Includes = false;       // one of the user's headers
  bool HostTakesFirst = false; // !defined(__CUDA_ARCH__) || ...
};

// The tokens of a declaration up to its body or its end.
struct Heading {
  bool IsKernel = false, HasDefault = false;
  StringRef Last;
  SourceLocation Name;
  DevicePass::Branch Under;
};

struct Text {
  void read(const ASTContext &Context, FileID File);
  void directive(ArrayRef<Word> Line, std::vector<Conditional> &Open);
  void follow(const Token &Next, Word Read, ArrayRef<Conditional> Open);
  bool differs(StringRef Name) const {
    return Macros.contains(Name) ||
           (Name != "__CUDA_ARCH_LIST__" &&
            llvm::any_of(PassMacros, [&](StringRef Start) { return Name.starts_with(Start); }));
  }
  bool differs(ArrayRef<StringRef> Names) const {
    return llvm::any_of(Names, [&](StringRef Name) { return differs(Name); });
  }
  void findMacros();

  std::vector<Word> Words; // outside directives, and the names that they define
  std::vector<Conditional> Conditionals;
  llvm::StringMap<std::vector<StringRef>> Bodies;
  llvm::DenseSet<size_t> Definitions;
  llvm::StringSet<> Macros; // that differ
  Heading Current;
  llvm::DenseMap<SourceLocation, DevicePass::Branch> KernelNames;
};

struct Uses : RecursiveASTVisitor<Uses> {
  static bool shouldVisitImplicitCode() { return true; }
  bool VisitDeclRefExpr(DeclRefExpr *E) { return add(E->getDecl()); }
  bool VisitMemberExpr(MemberExpr *E) { return add(E->getMemberDecl()); }
  bool VisitCXXConstructExpr(CXXConstructExpr *E) { return add(E->getConstructor()); }
  bool VisitTypedefType(TypedefType *T) { return add(T->getDecl()); }
  bool VisitRecordType(RecordType *T) {
    for (const FieldDecl *Field : T->getAsRecordDecl()->fields()) add(Field);
    return true;
  }
  // Another function's body is generated apart, unless Clang can fold it into a constant.
  bool add(const Decl *D) {
    const auto *Function = dyn_cast<FunctionDecl>(D);
    if (!Function || Function->isConstexpr()) Found.push_back(D);
    return true;
  }
  std::vector<const Decl *> Found;
};

} // namespace

void Text::directive(ArrayRef<Word> Line, std::vector<Conditional> &Open) {
  const StringRef Kind = Line[0].Text;
  std::vector<StringRef> Rest;
  std::string Joined;
  for (const Word &Next : Line.drop_front()) {
    Rest.push_back(Next.Text);
    if (Next.Text != "(" && Next.Text != ")") Joined += Next.Text;
  }
  if (Kind.starts_with("if")) {
    const bool HostTakesFirst = StringRef(Joined).starts_with("!defined__CUDA_ARCH__||") &&
                                Rest[0] == "!" && Rest[1] == "defined";
    Open.push_back({Rest, Words.size(), 0, Line[0].At, {}, 0, false, HostTakesFirst});
  } else if ((Kind == "define" || Kind == "undef") && !Rest.empty()) {
    Definitions.insert(Words.size());
    Words.push_back(Line[1]);
    llvm::append_range(Bodies[Rest[0]], ArrayRef(Rest).drop_front());
  } else if (Kind == "include" && !Rest.empty() && Rest[0] != "<") {
    for (Conditional &Around : Open) Around.Includes = true;
  } else if (Kind.starts_with("el") && !Open.empty()) {
    llvm::append_range(Open.back().Tested, Rest);
    ++Open.back().Branch;
    if (Open.back().Else.isInvalid()) Open.back().Else = Line[0].At;
  } else if (Kind == "endif" && !Open.empty()) {
    Open.back().End = Words.size();
    Open.back().Range.setEnd(Line[0].At);
    Conditionals.push_back(std::move(Open.back()));
    Open.pop_back();
  }
}

// Finds the names in `__global__ void name(...)` that have no default argument.
void Text::follow(const Token &Next, Word Read, ArrayRef<Conditional> Open) {
  if (Next.isOneOf(tok::semi, tok::l_brace, tok::r_brace)) {
    if (Current.Name.isValid() && !Current.HasDefault) KernelNames[Current.Name] = Current.Under;
    Current = {};
    return;
  }
  Current.IsKernel |= Read.Text == "__global__";
  Current.HasDefault |= Next.is(tok::equal);
  if (Current.IsKernel && Current.Last == "void" && Current.Name.isInvalid() && !Open.empty()) {
    Current.Name = Read.At;
    Current.Under = {Open.back().Range.getBegin(), Open.back().Branch};
  }
  Current.Last = Read.Text;
}

void Text::read(const ASTContext &Context, FileID File) {
  const SourceManager &Sources = Context.getSourceManager();
  Lexer Raw(File, Sources.getBufferOrFake(File), Sources, Context.getLangOpts());
  std::vector<Conditional> Open;
  std::vector<Word> Line;
  bool InDirective = false, IsMember = false;
  for (Token Next; Raw.LexFromRawLexer(Next), true;) {
    if (Next.isAtStartOfLine() || Next.is(tok::eof)) {
      if (!Line.empty()) directive(Line, Open);
      Line.clear();
      if (Next.is(tok::eof)) return;
      if ((InDirective = Next.is(tok::hash))) continue;
    }
    const Word Read{{Raw.getBufferLocation() - Next.getLength(), Next.getLength()},
                    Next.getLocation(),
                    IsMember};
    IsMember = Next.isOneOf(tok::period, tok::arrow);
    if (InDirective)
      Line.push_back(Read);
    else if (Next.is(tok::raw_identifier))
      Words.push_back(Read);
    if (!InDirective) follow(Next, Read, Open);
  }
}

void Text::findMacros() {
  for (size_t Before = SIZE_MAX; std::exchange(Before, Macros.size()) != Macros.size();) {
    for (const auto &Macro : Bodies)
      if (differs(Macro.second)) Macros.insert(Macro.first());
    for (const Conditional &Branches : Conditionals)
      if (differs(Branches.Tested))
        for (size_t At = Branches.First; At < Branches.End; ++At)
          if (Definitions.contains(At)) Macros.insert(Words[At].Text);
  }
}

static std::vector<FileID> usersFiles(const SourceManager &Sources) {
  std::vector<FileID> Files;
  auto Consider = [&](const SrcMgr::SLocEntry &Entry) {
    if (Entry.isFile() && !SrcMgr::isSystem(Entry.getFile().getFileCharacteristic()) &&
        Entry.getFile().getContentCache().OrigEntry)
      Files.push_back(Sources.getFileID(SourceLocation::getFromRawEncoding(Entry.getOffset())));
  };
  for (unsigned I = 1; I < Sources.local_sloc_entry_size(); ++I)
    Consider(Sources.getLocalSLocEntry(I));
  for (unsigned I = 0; I < Sources.loaded_sloc_entry_size(); ++I)
    Consider(Sources.getLoadedSLocEntry(I));
  return Files;
}

DevicePass::DevicePass(ASTContext &Context)
    : Context(Context), HasArchitecture(Context.Idents.get("__CUDA_ARCH__").hasMacroDefinition()) {
  if (!HasArchitecture) return;
  const SourceManager &Sources = Context.getSourceManager();
  const std::vector<FileID> Files = usersFiles(Sources);
  if (llvm::none_of(Files, [&](FileID File) {
        const StringRef Contents = Sources.getBufferOrFake(File).getBuffer();
        return llvm::any_of(PassMacros, [&](StringRef Name) { return Contents.contains(Name); });
      }))
    return;
  Text All;
  for (const FileID File : Files) All.read(Context, File);
  All.findMacros();
  KernelNames = std::move(All.KernelNames);
  for (const auto [At, Next] : llvm::enumerate(All.Words))
    if (All.differs(Next.Text) && !All.Definitions.contains(At)) Differing.emplace_back(Next.At);
  for (const Conditional &Branches : All.Conditionals) {
    if (!All.differs(Branches.Tested)) continue;
    Includes |= Branches.Includes;
    // What the AST has of a branch that the host takes, the host has too.
    if (!Branches.HostTakesFirst) Differing.push_back(Branches.Range);
    Differing.emplace_back(Branches.Range.getBegin());
    if (Branches.Else.isValid()) Differing.emplace_back(Branches.Else, Branches.Range.getEnd());
    for (const Word &Next :
         ArrayRef(All.Words).slice(Branches.First, Branches.End - Branches.First)) {
      if (Next.IsMember) Members[Next.Text].push_back(Next.At);
      llvm::StringSet<> Seen;
      for (SmallVector<StringRef> Work{Next.Text}; !Work.empty();) {
        const StringRef Name = Work.pop_back_val();
        if (!Seen.insert(Name).second) continue;
        Mentions[Name].push_back(Next.At);
        const auto Body = All.Bodies.find(Name);
        if (Body == All.Bodies.end() || Body->second.empty()) continue;
        llvm::append_range(Work, Body->second);
        for (const auto [Before, Part] : llvm::zip(Body->second, llvm::drop_begin(Body->second)))
          if (Before == "." || Before == "->") Members[Part].push_back(Next.At);
      }
    }
  }
}

// A file's locations are contiguous, so those of different files never interleave.
bool DevicePass::overlaps(SourceRange Range) const {
  if (Range.isInvalid()) return false;
  const SourceManager &Sources = Context.getSourceManager();
  const SourceRange Written = Sources.getExpansionRange(Range).getAsRange();
  auto Meets = [&](SourceRange Own) {
    return llvm::any_of(Differing, [&](SourceRange Other) {
      return Other.getBegin() <= Own.getEnd() && Own.getBegin() <= Other.getEnd();
    });
  };
  if (Meets(Written)) return true;
  for (SourceLocation At = Written.getBegin();
       (At = Sources.getIncludeLoc(Sources.getFileID(At))).isValid();)
    if (Meets(At)) return true;
  return false;
}

bool DevicePass::differs(const Decl *D) {
  const SourceManager &Sources = Context.getSourceManager();
  const StringRef Written = Lexer::getSourceText(Sources.getExpansionRange(D->getSourceRange()),
                                                 Sources, Context.getLangOpts());
  // Neither parse has OpenMP, so a region that each thread runs would be read as running once.
  if (Written.count("omp parallel") > Written.count("omp parallel for")) return true;
  // A library's function that differs is not worth a second parse.
  if (Sources.isInSystemHeader(D->getLocation()))
    return HasArchitecture && Written.contains("__CUDA_ARCH__");
  if (Differing.empty()) return false;
  llvm::DenseSet<const Decl *> Seen;
  for (std::vector<const Decl *> Work{D}; !Work.empty();) {
    const Decl *Next = Work.back();
    Work.pop_back();
    if (const auto *Function = dyn_cast<FunctionDecl>(Next); Function && Function->getDefinition())
      Next = Function->getDefinition();
    if (const auto *Var = dyn_cast<VarDecl>(Next); Var && Var->getInitializingDeclaration())
      Next = Var->getInitializingDeclaration();
    const auto Earlier = Known.find(Next);
    if (Earlier != Known.end() && !Earlier->second) continue;
    if (!Seen.insert(Next).second || Sources.isInSystemHeader(Next->getLocation())) continue;
    // An enumerator counts on from the one before it.
    if (isa<EnumConstantDecl>(Next)) Next = cast<Decl>(Next->getDeclContext());
    if (Earlier != Known.end() || overlaps(Next->getSourceRange()))
      return HasMattered = Known[D] = true;
    Uses Used;
    Used.TraverseDecl(const_cast<Decl *>(Next));
    llvm::append_range(Work, Used.Found);
  }
  for (const Decl *Same : Seen) Known[Same] = false;
  return false;
}

void DevicePass::noteParsed(SourceLocation Name) {
  if (Mentions.empty()) return;
  Parsed.insert(Context.getSourceManager().getFileLoc(Name));
}

void DevicePass::noteTemplate(const FunctionDecl *Pattern) {
  if (Pattern->hasBody() && !Pattern->hasAttr<CUDADeviceAttr>() &&
      !Pattern->hasAttr<CUDAGlobalAttr>())
    Templates.push_back(Pattern);
}

bool DevicePass::hidesCode() {
  HasMattered |= Includes;
  return Includes || llvm::any_of(Templates, [&](const NamedDecl *D) { return hidesUseOf(D); });
}

std::vector<const char *> DevicePass::hiddenWords() const {
  std::vector<const char *> Words(Includes, "");
  for (const auto &Word : Mentions) Words.push_back(Word.getKeyData());
  return Words;
}

// No kernel's signature may depend on __CUDA_ARCH__ (CUDA C++ Programming Guide, "Preprocessor
// Symbols"), so what another branch declares in its place is the same kernel.
bool DevicePass::redeclares(SourceLocation Name, const NamedDecl *D) const {
  const auto Other = KernelNames.find(Name);
  return Other != KernelNames.end() && llvm::any_of(D->redecls(), [&](const Decl *Again) {
           const auto Own = KernelNames.find(Again->getLocation());
           return Own != KernelNames.end() && Own->second.Of == Other->second.Of &&
                  Own->second.Number != Other->second.Number;
         });
}

bool DevicePass::hidesUseOf(const NamedDecl *D) {
  // An operator is called without a name.
  if (const auto *Fn = dyn_cast<FunctionDecl>(D); Fn && Fn->isOverloadedOperator() &&
                                                  !Fn->isTemplated() && !isLambdaCallOperator(Fn) &&
                                                  !Mentions.empty())
    return HasMattered = true;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(D); Method && !D->getIdentifier())
    D = Method->getParent();
  // Only a method can name a field without its object.
  const auto *Owner = isa<FieldDecl>(D) ? dyn_cast<CXXRecordDecl>(D->getDeclContext()) : nullptr;
  const auto &Among =
      Owner && llvm::all_of(Owner->methods(), [](const Decl *M) { return M->isImplicit(); })
          ? Members
          : Mentions;
  const auto Found = D->getIdentifier() ? Among.find(D->getName()) : Among.end();
  if (Found == Among.end()) return false;
  for (const Decl *Again : D->redecls()) noteParsed(Again->getLocation());
  const bool Hides = llvm::any_of(
      Found->second, [&](SourceLocation At) { return !Parsed.contains(At) && !redeclares(At, D); });
  HasMattered |= Hides;
  return Hides;
}

} // namespace smem::host
