// Each kernel that reaches a checked object is flattened in a private module, imported and handed
// to the core. What the core wants changed is kept for the pass that runs on the real module.
#include "DeviceCode.h"

#include "Launches.h"
#include "device/Flatten.h"
#include "device/Import.h"
#include "device/PrivateModule.h"
#include "kernel/print.h"

#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/Module.h"

namespace smem {

static bool reachesCheckedObject(PrivateModule &Private, const Reach &Reached, bool Audit) {
  auto IsChecked = [&](const auto &Entry) { return Audit || Private.isAnnotated(*Entry.first); };
  return llvm::any_of(Reached.Named, IsChecked) || llvm::any_of(Reached.Possible, IsChecked);
}

static void translate(llvm::Function &Function, const Reach &Reached, PrivateModule &Private,
                      Flattener &Flat, ImportedKernel &Into) {
  std::string Refusal = Flat.flatten(Function, Private);
  if (Refusal.empty())
    importKernel(Function, Private, Into);
  else
    Into.Kernel.refusal = Private.save(Refusal);
  // Code that the core does not see may use objects that the rest does not.
  if (Into.Kernel.refusal || Into.HasUnmodelled)
    for (const auto &Entry : Reached.Named) Into.addObject(*Entry.first, Private);
  if (Into.Kernel.refusal || Into.HasUnknownCall)
    for (const auto &Entry : Reached.Possible) Into.addObject(*Entry.first, Private);
  Into.publish();
  Into.Origins = {};
  Function.deleteBody();
}

static void dump(clang::DiagnosticsEngine &Diagnostics, const ImportedKernel &Imported) {
  if (const char *Text = smem_print_kernel(Imported.Arena.get(), &Imported.Kernel))
    Diagnostics.Report(Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Remark, "%0")) << Text;
}

void checkDeviceCode(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                     const smem_options &Options, ResultHandler Handle) {
  Descriptions Store;
  PrivateModule Private(Compiler, Decls, Store);
  if (!Private.module()) return;
  ReachMap Reaches(*Private.module(), Private.kernels(),
                   Compiler.getLangOpts().GPURelocatableDeviceCode);
  std::optional<Flattener> Flat;
  std::optional<Launches> Host;
  for (llvm::Function *Function : Private.kernels()) {
    Reach Reached = Reaches.from(*Function);
    ImportedKernel Imported;
    smem_kernel &Kernel = Imported.Kernel;
    const clang::FunctionDecl *Decl = Private.select(*Function, Reached, Kernel);
    if (!Kernel.declared_block[0] && !reachesCheckedObject(Private, Reached, Options.audit))
      continue;
    if (!Flat) Flat.emplace(Kernel.architecture, /*KeepHelpers=*/false);
    if (!Host) Host.emplace(Compiler.getASTContext(), Decls);
    translate(*Function, Reached, Private, *Flat, Imported);
    Host->describe(Decl, Kernel);
    if (Options.dump_ir) dump(Compiler.getDiagnostics(), Imported);
    smem_result Result{};
    smem_check_kernel(Imported.Arena.get(), &Kernel, &Options, &Result);
    if (Result.verdict != SMEM_VERDICT_SKIPPED || Result.findings.count) Handle(Kernel, Result);
  }
}

} // namespace smem
