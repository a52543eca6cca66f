// Each kernel that reaches a checked object is flattened in a private module, imported and handed
// to the core. What the core wants changed is kept for the pass that runs on the real module.
#include "DeviceCode.h"

#include "check/origins.h"
#include "device/Flatten.h"
#include "device/Lowering.h"
#include "device/ModuleObjects.h"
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
          PrivateModule &Private, Decisions &Decided);
  void run(ResultHandler Handle);

private:
  bool reachesCheckedObject(const llvm::Function &Kernel, const Reach &Reached);
  void translate(llvm::Function &Function, const Reach &Reached, ImportedKernel &Into);
  void findLaunches(const clang::FunctionDecl *Decl, smem_kernel &Kernel);
  void check(llvm::Function &Function, const Reach &Reached, ResultHandler Handle);
  void checkExported(const llvm::Function &Function, ResultHandler Handle);

  clang::CompilerInstance &Compiler;
  llvm::ArrayRef<clang::Decl *> Decls;
  PrivateModule &Private;
  Decisions &Decided;
  const smem_options &Options;
  ReachMap Reaches;
  std::optional<Flattener> Flat;
  ModuleObjects Objects;
};

} // namespace

Checker::Checker(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                 PrivateModule &Private, Decisions &Decided)
    : Compiler(Compiler), Decls(Decls), Private(Private), Decided(Decided),
      Options(Decided.Options), Reaches(*Private.module(), Private.kernels(),
                                        Compiler.getLangOpts().GPURelocatableDeviceCode),
      Objects(Reaches.shared(), Compiler.getLangOpts().GPURelocatableDeviceCode) {}

void Checker::run(ResultHandler Handle) {
  std::vector<Reach> Reached;
  for (llvm::Function *Kernel : Private.kernels())
    Objects.countKernel(Reached.emplace_back(Reaches.from(*Kernel)));
  for (const llvm::Function *Function : Reaches.exported()) checkExported(*Function, Handle);
  for (auto [Kernel, From] : llvm::zip(Private.kernels(), Reached)) check(*Kernel, From, Handle);
}

// A kernel in another file would use the function's annotated objects without any proof.
void Checker::checkExported(const llvm::Function &Function, ResultHandler Handle) {
  Reach Reached = Reaches.from(Function);
  if (Reached.HasChecks && Options.checks == SMEM_CHECKS_ON)
    Decided.CheckedFunctions.push_back(Private.save(Function.getName()));
  if (Reached.Named.empty()) return;
  ImportedKernel Exported;
  if (!Private.select(Function, Reached, Exported.Kernel)) return;
  for (const auto &Entry : Reached.Named)
    if (Private.isAnnotated(*Entry.first)) Exported.addObject(*Entry.first, Private);
  if (Exported.Objects.empty()) return;
  Exported.publish();
  Exported.Kernel.refusal =
      Function.isDiscardableIfUnused()
          ? "with -fgpu-rdc its address can reach kernels in other files, which are not checked"
          : "with -fgpu-rdc, kernels in other files can call it unchecked; make it 'static' or "
            "'inline'";
  smem_result Result;
  smem_check_kernel(Exported.Arena.get(), &Exported.Kernel, &Options, &Result);
  Handle(Exported.Kernel, Result);
}

// Audit leaves a system header's own kernels alone, as Clang's warnings do, unless they reach one
// of the user's objects.
bool Checker::reachesCheckedObject(const llvm::Function &Kernel, const Reach &Reached) {
  bool IsWanted =
      !Compiler.getDiagnostics().getSuppressSystemWarnings() || !Private.isInSystemHeader(Kernel);
  auto IsChecked = [&](const auto &Entry) {
    return (Options.audit && (IsWanted || !Private.isInSystemHeader(*Entry.first))) ||
           Private.isAnnotated(*Entry.first);
  };
  return llvm::any_of(Reached.Named, IsChecked) || llvm::any_of(Reached.Possible, IsChecked);
}

void Checker::translate(llvm::Function &Function, const Reach &Reached, ImportedKernel &Into) {
  llvm::TimeTraceScope Timer("smem import", Into.Kernel.name);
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
  Decided.Pinned.find(Function, Into);
  Into.Origins = {};
  Into.Blocks = {};
  Function.deleteBody();
}

void Checker::findLaunches(const clang::FunctionDecl *Decl, smem_kernel &Kernel) {
  llvm::TimeTraceScope Timer("smem launches", Kernel.name);
  if (!Decided.Host) Decided.Host.emplace(Compiler.getASTContext(), Decls);
  Decided.Host->describe(Decl, Kernel);
}

static void dump(clang::DiagnosticsEngine &Diagnostics, const ImportedKernel &Imported) {
  if (const char *Text = smem_print_kernel(Imported.Arena.get(), &Imported.Kernel))
    Diagnostics.Report(Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Remark, "%0")) << Text;
}

void Checker::check(llvm::Function &Function, const Reach &Reached, ResultHandler Handle) {
  auto Outcome = std::make_unique<Decision>();
  ImportedKernel &Imported = Outcome->Checked;
  smem_kernel &Kernel = Imported.Kernel;
  smem_result &Result = Outcome->Result;
  const clang::FunctionDecl *Decl = Private.select(Function, Reached, Kernel);
  Decided.Architecture = Kernel.architecture;
  if (Kernel.declared_block[0] || reachesCheckedObject(Function, Reached)) {
    translate(Function, Reached, Imported);
    findLaunches(Decl, Kernel);
    if (Options.dump_ir) dump(Compiler.getDiagnostics(), Imported);
    llvm::TimeTraceScope Timer("smem proof", Kernel.name);
    smem_arena *Arena = Imported.Arena.get();
    smem_check_kernel(Arena, &Kernel, &Options, &Result);
    Outcome->MayLoseChecks = smem_report_lost_origins(Arena, &Kernel, &Options, &Result);
    if (Result.verdict != SMEM_VERDICT_SKIPPED || Result.findings.count) Handle(Kernel, Result);
  }

  Outcome->UsesLibrary = Reached.UsesLibrary;
  // A kernel that is past a limit compiles if that is silenced, and then has no checks planned.
  bool IsPlanned =
      Result.annotated && (Result.verdict != SMEM_VERDICT_SILENCED || Result.checks.count);
  Outcome->ChecksMarks = Reached.HasChecks && !IsPlanned && Options.checks == SMEM_CHECKS_ON;
  Outcome->TrapsUnreachable =
      Result.annotated && Options.checks == SMEM_CHECKS_ON &&
      llvm::any_of(llvm::ArrayRef(Kernel.blocks, Kernel.block_count),
                   [](const smem_block &Block) { return Block.exit == SMEM_EXIT_UNREACHABLE; });
  bool Enforced = Result.annotated && (Result.checks.count || Result.entry.count ||
                                       Result.placement.overlaps || Outcome->TrapsUnreachable);
  if (!Enforced) {
    Result = {};
    Imported.Arena.reset();
  }
  if (Enforced || Outcome->ChecksMarks || Kernel.declared_block[0])
    Decided.Kernels.push_back(std::move(Outcome));
}

static bool hasMarks(const llvm::Module &Module) {
  return llvm::any_of(Module, [](const auto &F) { return F.getName().starts_with("__smem_"); });
}

void checkDeviceCode(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                     const smem_options &Options, ResultHandler Handle) {
  llvm::TimeTraceScope Timer("smem");
  auto Decided = std::make_shared<Decisions>();
  Decided->Options = Options;
  PrivateModule Private(Compiler, Decls, Decided->Store);
  if (!Private.module()) return;
  Checker(Compiler, Decls, Private, *Decided).run(Handle);

  clang::CodeGenOptions &Generation = Compiler.getCodeGenOpts();
  Decided->Options.line_silences = nullptr;
  Decided->Explains = Generation.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly;
  if (Decided->Explains && !Decided->Kernels.empty()) Private.listLibraryFunctions();
  Generation.PassBuilderCallbacks.emplace_back(
      [Decided](llvm::PassBuilder &Builder) { registerLowering(Builder, Decided); });
  // Under -save-temps the passes would run in a later process, which knows nothing of the verdicts.
  if (!Decided->Kernels.empty() || !Decided->Pinned.empty() ||
      !Decided->Store.RaisedAlignments.empty() || hasMarks(*Private.module()))
    Generation.DisableLLVMPasses = false;
}

} // namespace smem
