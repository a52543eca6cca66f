#include "Launches.h"

#include "host/HostPass.h"
#include "host/Reader.h"
#include "layout/gpus.h"

#include "clang/AST/Decl.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/TimeProfiler.h"

using namespace clang;

namespace smem {

Launches::Launches(CompilerInstance &Compiler, ArrayRef<Decl *> Decls,
                   ArrayRef<std::pair<const Decl *, smem_kernel>> Checked,
                   const smem_options &Options, smem_links *Links)
    : Links(Links) {
  llvm::TimeTraceScope Timer("smem launches");
  uint16_t Gpus[SMEM_MOST_GPUS];
  const size_t GpuCount = Checked.empty() ? 0 : smem_gpus_of(&Options, Checked[0].second.architecture,
                                                             Checked[0].second.architecture_specific, Gpus);
  llvm::DenseMap<const Decl *, const char *> Symbols;
  for (const auto &[Decl, Kernel] : Checked) {
    if (Decl) Symbols[Decl->getCanonicalDecl()] = Kernel.symbol;
    Kernels[Kernel.symbol].Calls.unseen = true;
  }
  // False if the host pass's text is needed, and `Insists` is not.
  auto Read = [&](CompilerInstance &Of, host::Index &Functions, auto KernelOf, bool Insists) {
    if (Functions.want([&](const host::Function &F) { return KernelOf(F.Decl) != nullptr; })) {
      if (Functions.Pass.HasMattered && !Insists) return false;
      host::readCalls(Of, Functions, {Gpus, GpuCount}, Keep.get());
    }
    if (Functions.Pass.HasMattered && !Insists) return false;
    take(Functions, KernelOf);
    return true;
  };
  auto ByDecl = [&](const Decl *D) { return Symbols.lookup(D->getCanonicalDecl()); };
  if (host::Index Functions(Compiler.getASTContext(), Decls, Links); Read(Compiler, Functions, ByDecl, false))
    return;

  // Unnamed types are numbered as they are met, so their kernels cannot be matched.
  llvm::StringMap<const char *> Matched;
  host::Index Own(Compiler.getASTContext(), Decls, Links);
  for (const auto &[Decl, Symbol] : Symbols)
    if (const StringRef Name = Own.symbolOf(Own.get(cast<FunctionDecl>(Decl))); !Name.contains("$_"))
      Matched[Name] = Symbol;
  bool IsRead = false;
  host::parseAsHost(Compiler, [&](CompilerInstance &Host, ArrayRef<Decl *> HostDecls) {
    host::Index Functions(Host.getASTContext(), HostDecls, Links);
    IsRead = Read(Host, Functions, [&](const Decl *D) {
      host::Function &F = Functions.get(cast<FunctionDecl>(D));
      return F.IsKernel ? Matched.lookup(Functions.symbolOf(F)) : nullptr;
    }, true);
  });
  if (!IsRead) Read(Compiler, Own, ByDecl, true);
}

void Launches::take(host::Index &Functions, llvm::function_ref<const char *(const Decl *)> KernelOf) {
  auto Save = [&](StringRef Name) { return Names.insert(Name).first->getKeyData(); };
  for (host::Function &F : Functions.Functions) {
    if (!F.IsWanted) continue;
    Reading Found{F.Calls, {}};
    llvm::SmallSetVector<host::Function *, 16> Above;
    Above.insert(&F);
    for (size_t Next = 0; Next < Above.size(); ++Next) {
      host::Function &Way = *Above[Next];
      Above.insert(Way.NamedBy.begin(), Way.NamedBy.end());
      if (Functions.isLinkable(Way) && !Way.Decl->isMain())
        Found.Entries.push_back({Save(Functions.symbolOf(Way)), Save(host::Index::identifierOf(Way)),
                                 Way.Entered != SMEM_ENTRY_NONE && !Way.IsKernel,
                                 Way.Entered == SMEM_ENTRY_UNKNOWN && !Way.NamedBy.empty(),
                                 Functions.takesValues(Way)});
    }
    if (const char *Kernel = KernelOf(F.Decl)) {
      Kernels[Kernel] = std::move(Found);
      continue;
    }
    smem_links_add_calls(Links, Functions.symbolOf(F), &F.Calls);
    for (const smem_link_entry &Way : Found.Entries)
      smem_links_add_entry(Links, Functions.symbolOf(F), &Way, nullptr, nullptr);
  }
  if (Links) Functions.exportNames();
}

void Launches::describe(smem_kernel &Kernel) {
  Reading &Found = Kernels[Kernel.symbol];
  smem_give_launches(&Found.Calls, &Kernel);
  Kernel.launched_elsewhere = llvm::any_of(Found.Entries, [](const smem_link_entry &Way) { return !Way.is_covered; });
}

void Launches::exportEntries(const smem_kernel &Kernel, const smem_result &Result) {
  for (const smem_link_entry &Way : Kernels[Kernel.symbol].Entries)
    smem_links_add_entry(Links, Kernel.symbol, &Way, &Kernel, &Result);
}

} // namespace smem
