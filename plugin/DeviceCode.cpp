// Each kernel that reaches a checked object is flattened in a private module, imported and handed
// to the core. What the core wants changed is kept for the pass that runs on the real module.
#include "DeviceCode.h"

#include "ast/StatementPoints.h"
#include "check/arguments.h"
#include "check/enforcement.h"
#include "check/recall.h"
#include "device/Flatten.h"
#include "device/Generated.h"
#include "device/Lowering.h"
#include "device/ModuleObjects.h"
#include "device/OtherFiles.h"
#include "device/PrivateModule.h"
#include "ir/print.h"

#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TimeProfiler.h"

namespace smem {
namespace {

class Checker {
public:
  Checker(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
          PrivateModule &Private, Decisions &Decided, smem_links *Links);
  void run(ResultHandler Handle);

private:
  struct Pending {
    std::unique_ptr<Decision> Outcome = std::make_unique<Decision>();
    const clang::FunctionDecl *Decl = nullptr;
    smem_outline Outline{};
    bool IsChecked = false;
  };

  smem_outline outline(const llvm::Function &Function, const Reach &Reached);
  void translate(llvm::Function &Function, const Reach &Reached, ImportedKernel &Into);
  Pending prepare(llvm::Function &Function, const Reach &Reached);
  void check(Pending Next, const Reach &Reached, ResultHandler Handle);
  void checkExported(const llvm::Function &Function, ResultHandler Handle);

  clang::CompilerInstance &Compiler;
  llvm::ArrayRef<clang::Decl *> Decls;
  PrivateModule &Private;
  Decisions &Decided;
  const smem_options &Options;
  smem_links *Links;
  ReachMap Reaches;
  std::optional<Flattener> Flat;
  std::optional<PromisingHelpers> Promising;
  ModuleObjects Objects;
  std::unique_ptr<smem_siblings, void (*)(smem_siblings *)> Siblings{smem_siblings_new(),
                                                                     smem_siblings_free};
};

} // namespace

Checker::Checker(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                 PrivateModule &Private, Decisions &Decided, smem_links *Links)
    : Compiler(Compiler), Decls(Decls), Private(Private), Decided(Decided),
      Options(Decided.Options), Links(Links),
      Reaches(*Private.module(), Private.kernels(),
              Compiler.getLangOpts().GPURelocatableDeviceCode),
      Objects(Reaches.shared(), Compiler.getLangOpts().GPURelocatableDeviceCode) {}

void Checker::run(ResultHandler Handle) {
  std::vector<Reach> Reached;
  for (llvm::Function *Kernel : Private.kernels())
    Objects.countKernel(Reached.emplace_back(Reaches.from(*Kernel)));
  for (const llvm::Function *Function : Reaches.exported()) checkExported(*Function, Handle);
  // The host code is read once for all kernels, when it is known what they need of it.
  std::vector<Pending> All;
  std::vector<Launches::Wanted> Checked;
  for (auto [Function, From] : llvm::zip(Private.kernels(), Reached))
    if (const Pending &Next = All.emplace_back(prepare(*Function, From)); Next.IsChecked)
      Checked.push_back({Next.Decl, &Next.Outcome->Checked.Kernel});
  if (!Checked.empty() || Links) Decided.Host.emplace(Compiler, Decls, Checked, Options, Links);
  for (auto [Next, From] : llvm::zip(All, Reached)) check(std::move(Next), From, Handle);
}

void Checker::checkExported(const llvm::Function &Function, ResultHandler Handle) {
  Reach Reached = Reaches.from(Function);
  smem_outline Outline = outline(Function, Reached);
  if (smem_checks_all_conditions(&Options, &Outline, nullptr))
    Decided.CheckedFunctions.push_back(Private.save(Function.getName()));
  if (Reached.Named.empty()) return;
  ImportedKernel Exported;
  if (!Private.select(Function, Reached, Exported.Kernel)) return;
  for (const auto &Entry : Reached.Named)
    if (Private.isAnnotated(*Entry.first)) Exported.addObject(*Entry.first, Private);
  if (Exported.Objects.empty()) return;
  Exported.publish();
  Exported.Kernel.refusal = smem_refusal_of_exported(Function.isDiscardableIfUnused());
  smem_result Result;
  smem_check_kernel(Exported.Arena.get(), &Exported.Kernel, &Options, nullptr, &Result);
  Handle(Exported.Kernel, Result);
}

smem_outline Checker::outline(const llvm::Function &Function, const Reach &Reached) {
  smem_outline Outline{};
  Outline.reaches_conditions = Reached.HasChecks;
  Outline.waits = Reached.Waits;
  Outline.is_quiet =
      Compiler.getDiagnostics().getSuppressSystemWarnings() && Private.isInSystemHeader(Function);
  for (const Reach::Objects *List : {&Reached.Named, &Reached.Possible})
    for (const auto &Entry : *List) {
      Outline.reaches_object = true;
      Outline.reaches_annotated_object |= Private.isAnnotated(*Entry.first);
      Outline.reaches_users_object |= !Private.isInSystemHeader(*Entry.first);
    }
  return Outline;
}

void Checker::translate(llvm::Function &Function, const Reach &Reached, ImportedKernel &Into) {
  llvm::TimeTraceScope Timer("smem import", Into.Kernel.name);
  if (!Promising) Promising.emplace(*Private.module());
  if (!Flat) Flat.emplace(Into.Kernel.architecture, /*KeepHelpers=*/false);
  std::string Refusal = Flat->flatten(Function, Private);
  if (Refusal.empty())
    importKernel(Function, Private, Into);
  else
    Into.Kernel.refusal = Private.save(Refusal);
  // Code that the core does not see may use objects that the rest does not.
  if (Into.Kernel.refusal || Into.HasUnmodelled)
    for (const auto &Entry : Reached.Named) Into.addObject(*Entry.first, Private);
  if (Into.Kernel.refusal || Into.HasUnknownCall)
    for (const auto &Entry : Reached.Possible) Into.addObject(*Entry.first, Private);
  Objects.describe(Function, Reached, Into);
  Into.publish();
  if (!Into.Kernel.refusal && !describeGenerated(Into, &*Promising, Private))
    Into.Kernel.refusal = "there is not enough memory to translate it";
  Into.Origins = {};
  Into.Blocks = {};
  Function.deleteBody();
}

static void dump(clang::DiagnosticsEngine &Diagnostics, const ImportedKernel &Imported) {
  if (const char *Text = smem_print_kernel(Imported.Arena.get(), &Imported.Kernel))
    Diagnostics.Report(Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Remark, "%0")) << Text;
}

Checker::Pending Checker::prepare(llvm::Function &Function, const Reach &Reached) {
  Pending Next;
  ImportedKernel &Imported = Next.Outcome->Checked;
  smem_kernel &Kernel = Imported.Kernel;
  Next.Decl = Private.select(Function, Reached, Kernel);
  Decided.Architecture = Kernel.architecture;
  Next.Outline = outline(Function, Reached);
  Next.Outline.declares_block = Kernel.declared_block[0];
  const bool IsSearched = Next.Decl && smem_is_searched(&Options, &Next.Outline);
  // A kernel that is launched here and defined in another file is checked there.
  Next.IsChecked = (IsSearched || smem_is_checked(&Options, &Next.Outline)) &&
                   !isLinked(Function) && !smem_links_skip(Links, Kernel.symbol) &&
                   smem_picks_kernel(Options.kernels, Kernel.name);
  if (Next.IsChecked) translate(Function, Reached, Imported);
  if (Next.IsChecked && IsSearched && !Options.self_check)
    Next.IsChecked = smem_needs_launches(&Kernel);
  // A dump shows all that can be read.
  if (Next.IsChecked && !Options.dump_ir) smem_mark_idle_params(&Kernel, Imported.Params.data());
  return Next;
}

void Checker::check(Pending Next, const Reach &Reached, ResultHandler Handle) {
  auto &[Outcome, Decl, Outline, IsChecked] = Next;
  ImportedKernel &Imported = Outcome->Checked;
  smem_kernel &Kernel = Imported.Kernel;
  smem_result &Result = Outcome->Result;
  if (IsChecked) {
    Decided.Host->describe(Kernel);
    if (Options.dump_ir) dump(Compiler.getDiagnostics(), Imported);
    llvm::TimeTraceScope Timer("smem proof", Kernel.name);
    smem_arena *Arena = Imported.Arena.get();
    smem_recall_or_check(Arena, &Kernel, &Options, Siblings.get(), &Result);
    Decided.Host->exportEntries(Kernel, Result);
    Decided.Pinned.add(Kernel, Result.pins);
    if (Result.annotated)
      for (const auto &Entry : Reached.Named) Private.withdrawConst(Entry.first);
    if (Result.verdict != SMEM_VERDICT_SKIPPED || Result.findings.count) Handle(Kernel, Result);
  }
  Result.is_unpicked =
      smem_is_checked(&Options, &Outline) && !smem_picks_kernel(Options.kernels, Kernel.name);
  Result.left_out = Result.is_unpicked || (Decl && smem_is_left_out(&Options, &Outline));
  if (Result.left_out) Handle(Kernel, Result);

  Outcome->UsesLibrary = Reached.UsesLibrary;
  Outcome->Changes = smem_enforcement_of(&Options, &Outline, &Kernel, &Result);
  if (!Outcome->Changes.needs_result) {
    Result = {};
    Imported.Arena.reset();
  }
  if (Outcome->Changes.changes_code) Decided.Kernels.push_back(std::move(Outcome));
}

static bool hasMarks(const llvm::Module &Module) {
  return llvm::any_of(Module, [](const auto &F) { return F.getName().starts_with("__smem_"); });
}

void checkDeviceCode(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                     const smem_options &Options, smem_links *Links, ResultHandler Handle) {
  llvm::TimeTraceScope Timer("smem");
  auto Decided = std::make_shared<Decisions>();
  Decided->Options = Options;
  const bool OnlyReads = smem_links_only_read(Links);
  if (OnlyReads) (void)Launches(Compiler, Decls, {}, Options, Links);
  if (OnlyReads && !smem_links_want_code(Links)) return;
  std::optional<StatementPoints> Points;
  if (Options.repair) Points.emplace(Compiler.getASTContext(), Decls);
  PrivateModule Private(Compiler, Decls, Decided->Store, Links);
  Points.reset();
  if (!Private.module()) return;
  if (Links && Compiler.getLangOpts().GPURelocatableDeviceCode)
    exportDeviceCode(*Private.module(), Private, Links);
  if (OnlyReads) return;
  Checker(Compiler, Decls, Private, *Decided, Links).run(Handle);

  clang::CodeGenOptions &Generation = Compiler.getCodeGenOpts();
  Decided->Options.line_silences = nullptr;
  Decided->Explains = Generation.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly;
  if (Decided->Explains && !Decided->Kernels.empty()) Private.listLibraryFunctions();
  Generation.PassBuilderCallbacks.emplace_back(
      [Decided](llvm::PassBuilder &Builder) { registerLowering(Builder, Decided); });
  // Under -save-temps the passes would run in a later process, which knows nothing of the verdicts.
  if (!Decided->Kernels.empty() || !Decided->Pinned.empty() ||
      !Decided->Store.RaisedAlignments.empty() || !Decided->Store.WrittenArrays.empty() ||
      hasMarks(*Private.module()))
    Generation.DisableLLVMPasses = false;
}

} // namespace smem
