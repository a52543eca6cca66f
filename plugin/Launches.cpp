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

Launches::Launches(CompilerInstance &Compiler, ArrayRef<Decl *> Decls, ArrayRef<Wanted> Checked,
                   const smem_options &Options, smem_links *Links)
    : Links(Links) {
  llvm::TimeTraceScope Timer("smem launches");
  uint16_t Gpus[SMEM_MOST_GPUS];
  const smem_kernel *First = Checked.empty() ? nullptr : Checked[0].Kernel;
  const size_t GpuCount =
      First ? smem_gpus_of(&Options, First->architecture, First->architecture_specific, Gpus) : 0;
  for (const Wanted &Each : Checked) Kernels[Each.Kernel->symbol].Calls.unseen = true;
  // Unless it insists, it gives up where the host pass has other text.
  auto Read = [&](CompilerInstance &Of, host::Index &Functions, bool Insists) {
    if (Functions.want() && (Insists || !Functions.Pass.HasMattered))
      host::readCalls(Of, Functions, {Gpus, GpuCount}, Keep.get());
    if (Insists || !Functions.Pass.HasMattered) take(Functions);
    return Insists || !Functions.Pass.HasMattered;
  };
  auto OwnIndex = [&] {
    auto Functions = std::make_unique<host::Index>(Compiler.getASTContext(), Decls, Links);
    for (const auto &[Decl, Kernel] : Checked)
      if (Decl) Functions->get(cast<FunctionDecl>(Decl)).Checked = Kernel;
    return Functions;
  };
  if (Read(Compiler, *OwnIndex(), false)) return;

  // Unnamed types are numbered as they are met, so their kernels cannot be matched.
  const std::unique_ptr<host::Index> Own = OwnIndex();
  llvm::StringMap<const smem_kernel *> Matched;
  for (host::Function &F : Own->Functions)
    if (F.Checked && !StringRef(Own->symbolOf(F)).contains("$_")) Matched[F.Symbol] = F.Checked;
  bool IsRead = false;
  host::parseAsHost(Compiler, [&](CompilerInstance &Host, ArrayRef<Decl *> HostDecls) {
    host::Index Functions(Host.getASTContext(), HostDecls, Links);
    for (host::Function &F : Functions.Functions)
      if (F.IsKernel) F.Checked = Matched.lookup(Functions.symbolOf(F));
    IsRead = Read(Host, Functions, true);
  });
  if (!IsRead) Read(Compiler, *Own, true);
}

void Launches::take(host::Index &Functions) {
  auto Save = [&](StringRef Name) { return Names.insert(Name).first->getKeyData(); };
  for (host::Function &F : Functions.Functions) {
    if (!F.IsWanted) continue;
    Reading Found{F.Calls, {}};
    llvm::SmallSetVector<host::Function *, 16> Above;
    Above.insert(&F);
    for (size_t Next = 0; Next < Above.size(); ++Next) {
      host::Function &Way = *Above[Next];
      Above.insert(Way.NamedBy.begin(), Way.NamedBy.end());
      Found.SharesLauncher |= Functions.hasOneCopy(Way);
      if (Functions.isLinkable(Way) && !Way.Decl->isMain())
        Found.Entries.push_back({Save(Functions.symbolOf(Way)),
                                 Save(host::Index::identifierOf(Way)),
                                 Way.Entered != SMEM_ENTRY_NONE && !Way.IsKernel,
                                 Way.Entered == SMEM_ENTRY_UNKNOWN && !Way.NamedBy.empty(),
                                 Functions.takesValues(Way)});
    }
    if (F.Checked) {
      Kernels[F.Checked->symbol] = std::move(Found);
      continue;
    }
    smem_links_add_calls(Links, Functions.symbolOf(F), &F.Calls);
    for (const smem_link_entry &Way : Found.Entries)
      smem_links_add_entry(Links, Functions.symbolOf(F), &Way, nullptr, nullptr);
  }
  if (Links) Functions.exportLinks();
}

void Launches::describe(smem_kernel &Kernel) {
  Reading &Found = Kernels[Kernel.symbol];
  smem_give_launches(&Found.Calls, &Kernel);
  Kernel.external |= Found.SharesLauncher && Kernel.in_header;
  Kernel.launched_elsewhere =
      llvm::any_of(Found.Entries, [](const smem_link_entry &Way) { return !Way.is_covered; });
  Kernel.may_be_put_off = llvm::any_of(Found.Entries, [&](const smem_link_entry &Way) {
    return smem_links_may_put_off(Links, &Way, &Kernel, Kernels.size());
  });
}

void Launches::exportEntries(const smem_kernel &Kernel, const smem_result &Result) {
  if (Result.is_put_off) smem_links_put_off(Links, Kernel.symbol);
  for (const smem_link_entry &Way : Kernels[Kernel.symbol].Entries)
    smem_links_add_entry(Links, Kernel.symbol, &Way, &Kernel, &Result);
}

} // namespace smem
