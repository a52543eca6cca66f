#include "Session.h"

#include "ast/StatementFixIt.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace clang;

namespace smem {

// Clang gives an attribute's handler no way to reach the plugin's AST consumer.
static thread_local Session *Current = nullptr;

Session *Session::of(const ASTContext &Context) {
  const bool Matches = Current && Current->Compiler.hasASTContext() &&
                       &Current->Compiler.getASTContext() == &Context;
  return Matches ? Current : nullptr;
}

static smem_report *newReport(CompilerInstance &Compiler) {
  const LangOptions &Language = Compiler.getLangOpts();
  std::string Defines;
  std::string Setup =
      llvm::formatv("{0} {1} {2}", int(Language.LangStd), bool(Language.CharIsSigned),
                    bool(Language.GPURelocatableDeviceCode));
  for (const auto &[Macro, IsUndef] : Compiler.getPreprocessorOpts().Macros) {
    std::string &Into = StringRef(Macro).starts_with("__") ? Setup : Defines;
    Into += (Twine(Into.empty() ? "" : " ") + (IsUndef ? "-U" : "-D") + Macro).str();
  }
  auto AddPath = [&](const std::string &Path) {
    SmallString<256> Real;
    Setup += "\n" + (llvm::sys::fs::real_path(Path, Real) ? Path : Real.str().str());
  };
  for (const auto &Entry : Compiler.getHeaderSearchOpts().UserEntries) AddPath(Entry.Path);
  llvm::for_each(Compiler.getPreprocessorOpts().Includes, AddPath);
  const auto &Inputs = Compiler.getFrontendOpts().Inputs;
  const std::string Source = !Inputs.empty() && Inputs[0].isFile() ? Inputs[0].getFile().str() : "";
  const bool OnDevice = Language.CUDAIsDevice;
  return smem_report_new(Source.c_str(), OnDevice ? Compiler.getTargetOpts().CPU.c_str() : "host",
                         Defines.c_str(), Setup.c_str());
}

Session::Session(CompilerInstance &Compiler, std::vector<std::string> Arguments)
    : Compiler(Compiler), Arguments(std::move(Arguments)), Arena(smem_arena_new(), smem_arena_free),
      Report(nullptr, smem_report_free),
      Where(Compiler.getSourceManager(), Compiler.getLangOpts(), Arena.get(),
            llvm::any_of(Compiler.getFrontendOpts().Inputs,
                         std::mem_fn(&FrontendInputFile::isPreprocessed))),
      Outer(Current) {
  if (!Arena) llvm::report_bad_alloc_error("smem");
  for (const std::string &Argument : this->Arguments)
    if (const char *Problem = smem_parse_option(arena(), &Options, Argument.c_str()))
      showPlainError(Problem);
  // These would leave out of the code what its proof needs.
  if (Compiler.getFrontendOpts().ProgramAction != frontend::ParseSyntaxOnly) {
    Options.cache = Options.kernels = nullptr;
    Options.repair = false;
  }
  if (Options.lookups) Looked = watchLookups(Compiler);
  Options.context = &Where;
  Options.line_silences = [](void *Context, const smem_place *Place, smem_tag Tag) {
    auto *In = static_cast<Places *>(Context);
    return In->isSilent(In->locate(Place), Tag);
  };
  if (Options.report) Report.reset(newReport(Compiler));
  if (Options.links && !(Links = smem_links_open(Options.links)))
    showPlainError(Twine("cannot read '") + Options.links + "'");
  Current = this;
}

Session::~Session() {
  if (Current == this) Current = Outer;
}

void Session::showPlainError(const Twine &Text) {
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  Engine.Report(Engine.getCustomDiagID(DiagnosticsEngine::Error, "smem: %0")) << Text.str();
}

void Session::show(smem_tag Tag, smem_severity Severity, ArrayRef<Message> Messages) {
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  const unsigned ErrorsBefore = Engine.getNumErrors();
  DiagnosticsEngine::Level Level = DiagnosticsEngine::Error;
  if (Severity == SMEM_WARNING) Level = DiagnosticsEngine::Warning;
  if (Severity == SMEM_REMARK) Level = DiagnosticsEngine::Remark;
  std::string Suffix = std::string(" [smem-") + smem_tag_name(Tag) + "]";
  for (const Message &Part : Messages) {
    const DiagnosticBuilder Builder = Engine.Report(Part.Loc, Engine.getCustomDiagID(Level, "%0"));
    Builder << Part.Text + Suffix;
    if (Part.Range.isValid()) Builder << Part.Range;
    for (const FixItHint &Fix : Part.Fixes) Builder << Fix;
    Level = DiagnosticsEngine::Note;
    Suffix.clear();
  }
  ErrorsFromFindings += Engine.getNumErrors() - ErrorsBefore;
}

// Instantiations, and the callers of a helper, often have one fault in common. A finding stands
// only for one that counts the same: a warning or a silenced error must not hide an error.
bool Session::isNew(smem_tag Tag, smem_severity Severity, bool Silenced, const Message &First) {
  return Seen.emplace(First.Loc, Tag, Severity, Silenced, First.Text).second;
}

bool Session::reportError(smem_tag Tag, ArrayRef<Message> Messages, SourceLocation Annotation) {
  const bool Silenced =
      (Options.allowed >> Tag & 1) ||
      llvm::any_of(Messages, [&](const Message &Part) { return Where.isSilent(Part.Loc, Tag); });
  if (!isNew(Tag, SMEM_ERROR, Silenced, Messages.front())) return !Silenced;
  if (!Silenced) show(Tag, SMEM_ERROR, Messages);
  if (!Report) return !Silenced;

  SmallVector<smem_place, 4> Named;
  for (const Message &Part : Messages) Named.push_back(Where.describe(Part.Loc));
  SmallVector<smem_note, 4> Notes;
  for (size_t Index = 1; Index < Messages.size(); Index++)
    Notes.push_back({&Named[Index], Messages[Index].Text.c_str(), nullptr, false});
  std::deque<smem_place> Others;
  SmallVector<smem_fix, 2> Fixes;
  for (const Message &Part : Messages)
    for (const FixItHint &Fix : Part.Fixes)
      Fixes.push_back({&Others.emplace_back(Where.describe(Fix.RemoveRange.getBegin())),
                       Fix.CodeToInsert.c_str()});
  smem_finding Finding{};
  if (Annotation.isValid()) Finding.annotation = &Others.emplace_back(Where.describe(Annotation));
  Finding.fixes = {Fixes.data(), Fixes.size(), Fixes.size()};
  Finding.tag = Tag;
  Finding.severity = SMEM_ERROR;
  Finding.place = &Named.front();
  Finding.text = Messages.front().Text.c_str();
  Finding.notes = {Notes.data(), Notes.size(), Notes.size()};
  Finding.object = SMEM_NONE;
  Finding.silenced = Silenced;
  smem_report_add_finding(Report.get(), &Finding);
  HasOwnFindings = true;
  return !Silenced;
}

Message Session::translate(const smem_place *Place, const char *Text) {
  Message Result{Where.locate(Place), text(Text)};
  if (Result.Loc.isInvalid() && Place && Place->file)
    Result.Text = (Twine(Place->file) + ":" + Twine(Place->line) + ": " + Result.Text).str();
  return Result;
}

bool Session::wasShownEarlier(const smem_finding &Finding, const Message &First) {
  const std::string Place = First.Loc.printToString(Compiler.getSourceManager());
  return Finding.severity != SMEM_ERROR && Earlier &&
         Earlier->showed(Place + smem_tag_name(Finding.tag) + First.Text);
}

// Each finding is a statement to insert, which becomes the edits that do so.
void Session::reportRepair(const smem_kernel &Kernel, const smem_result &Result) {
  for (smem_finding &Finding : MutableArrayRef(Result.findings.items, Result.findings.count)) {
    Message At = translate(Finding.place, Finding.text);
    if (Finding.severity == SMEM_REMARK)
      insertStatement(Compiler.getASTContext(), Decls, Finding.text, At);
    Finding.fixes = {SMEM_NEW(arena(), smem_fix, At.Fixes.size()), 0, At.Fixes.size()};
    for (const FixItHint &Fix : At.Fixes)
      if (auto *Place = SMEM_NEW(arena(), smem_place, 1); Place && Finding.fixes.items) {
        *Place = Where.describe(Fix.RemoveRange.getBegin());
        Finding.fixes.items[Finding.fixes.count++] = {
            Place, smem_format(arena(), "%s", Fix.CodeToInsert.c_str())};
      }
  }
  smem_report_add_kernel(Report.get(), &Kernel, &Result);
}

void Session::reportKernel(const smem_kernel &Kernel, const smem_result &Result) {
  if (Options.repair) return reportRepair(Kernel, Result);
  if (!Earlier) Earlier.emplace(Compiler.getTargetOpts().CPU);
  if (Report) smem_report_add_kernel(Report.get(), &Kernel, &Result);
  for (const smem_finding &Finding : ArrayRef(Result.findings.items, Result.findings.count)) {
    if (Finding.silenced || Finding.folded) continue;
    SmallVector<Message, 4> Messages{
        translate(Finding.place ? Finding.place : Kernel.place, Finding.text)};
    // Each instantiation that is proved gets its remark.
    if (Finding.tag != SMEM_TAG_PROVED &&
        !isNew(Finding.tag, Finding.severity, /*Silenced=*/false, Messages.front()))
      continue;
    if (wasShownEarlier(Finding, Messages.front())) continue;
    for (const smem_note &Note : ArrayRef(Finding.notes.items, Finding.notes.count)) {
      Messages.push_back(translate(Note.place, Note.text));
      if (Note.insertion)
        insertStatement(Compiler.getASTContext(), Decls, Note.insertion, Messages.back());
    }
    show(Finding.tag, Finding.severity, Messages);
  }
}

void Session::reportTemplates(const Decl *D) {
  if (Compiler.getDiagnostics().getSuppressSystemWarnings() &&
      Compiler.getSourceManager().isInSystemHeader(D->getLocation()))
    return;
  if (isa<NamespaceDecl, LinkageSpecDecl>(D))
    for (const Decl *Inner : cast<DeclContext>(D)->decls()) reportTemplates(Inner);
  const auto *Template = dyn_cast<FunctionTemplateDecl>(D);
  if (!Template || !Template->isThisDeclarationADefinition() ||
      !Template->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>())
    return;
  const smem_place Place = Where.describe(D->getLocation());
  smem_report_add_template(Report.get(), Template->getNameAsString().c_str(), &Place,
                           llvm::any_of(Template->specializations(), [](const FunctionDecl *One) {
                             return One->isTemplateInstantiation() && One->isDefined();
                           }));
}

void Session::finish() {
  if (!smem_links_close(std::exchange(Links, nullptr), Options.links))
    showPlainError(Twine("cannot write '") + Options.links + "'");
  // Even without a kernel, the last architecture removes what the others left.
  if (!Earlier && (SawMark || Options.audit)) Earlier.emplace(Compiler.getTargetOpts().CPU);
  if (Earlier) Earlier->finish(Compiler.getDiagnostics().hasErrorOccurred());
  if (!Options.report || !(Compiler.getLangOpts().CUDAIsDevice || HasOwnFindings)) return;
  const bool Compiled = Compiler.getDiagnostics().getNumErrors() == ErrorsFromFindings;
  if (Options.audit && Compiled)
    for (const Decl *D : Decls) reportTemplates(D);
  const SourceManager &Sources = Compiler.getSourceManager();
  if (Options.report_inputs)
    for (const auto &File : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      smem_report_add_input(Report.get(), File.first.getName().str().c_str());
  if (const char *Problem = smem_report_write(Report.get(), Options.report, Compiled))
    showPlainError(Twine("cannot write the report '") + Options.report + "': " + Problem);
  else if (Looked)
    writeLookups(Compiler, *Looked, Options.lookups);
}

} // namespace smem
