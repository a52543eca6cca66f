// Slices each entry point of the host code, then each function whose address escaped from one.
// Every use of a kernel's address is either the operand of a mark that was sliced, or makes it
// unseen.
#include "host/Reader.h"

#include "host/Slice.h"

#include "clang/AST/Decl.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace smem::host {
namespace {

constexpr size_t MaxArenaBytes = size_t{256} << 20;

class Reader {
public:
  Reader(HostModule &Host, ArrayRef<uint16_t> Gpus, smem_arena *Keep)
      : Host(Host), Marks(Host), Gpus(Gpus), Keep(Keep) {}
  void run();

private:
  bool guarded(smem_arena *Scratch, function_ref<bool()> Work);
  bool addOtherFiles(Function &F, smem_launch_set &Into);
  void enter(Function &Entry, smem_entry Kind, const smem_launch *Caller = nullptr);
  bool slice(llvm::Function &Code, Start From);
  bool onlyLaunches(const Use &Address) const;
  void escape(Function &F);
  void enterEscaped();
  void noteIfUnreached(Function &Kernel);
  void readUnreached(ArrayRef<Function *> Kernels, smem_entry Kind);

  HostModule &Host;
  Simplifier Marks;
  ArrayRef<uint16_t> Gpus;
  smem_arena *Keep;
  std::vector<Function *> Escaped;
  DenseSet<const Function *> Reachable, Closed; // the latter accept no further launch
  DenseSet<std::pair<const void *, const void *>> OptedIn;
  std::set<std::string> Tables; // that any slice relied on
  uint64_t WorkLeft = SMEM_HOST_FILE_WORK;
};

} // namespace

// False also if memory ran out.
bool Reader::guarded(smem_arena *Scratch, function_ref<bool()> Work) {
  jmp_buf OutOfMemory;
  smem_arena_guard(Scratch, &OutOfMemory, MaxArenaBytes);
  smem_arena_guard(Keep, &OutOfMemory, MaxArenaBytes);
  if (setjmp(OutOfMemory)) return false; // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  return Work();
}

bool Reader::addOtherFiles(Function &F, smem_launch_set &Into) {
  Index &All = Host.Functions;
  if (!All.Links || !All.isLinkable(F)) return false;
  bool Known = true;
  const char *Symbol = All.symbolOf(F);
  Into.unseen |= !guarded(Keep, [&] {
    Known = smem_links_calls(All.Links, Symbol, Keep, &Into);
    return true;
  });
  return Known;
}

bool Reader::onlyLaunches(const Use &Address) const {
  SmallPtrSet<const User *, 8> Seen;
  for (SmallVector<const Use *> Work{&Address}; !Work.empty();) {
    const Use &Next = *Work.pop_back_val();
    const User *By = Next.getUser();
    if (isa<PHINode, SelectInst>(By)) {
      if (Seen.insert(By).second) append_range(Work, make_pointer_range(By->uses()));
    } else if (!isa<ICmpInst>(By) && !((Marks.isLaunch(*By) || Marks.isOptIn(*By)) &&
                                       Next.getOperandNo() == MarkKernel)) {
      return false;
    }
  }
  return true;
}

// Once for each GPU that the code tells from the others.
bool Reader::slice(llvm::Function &Code, Start From) {
  Marks.flatten(Code);
  bool HasMarks = false;
  for (Instruction &Inst : instructions(Code)) {
    HasMarks |= Marks.isLaunch(Inst) || Marks.isOptIn(Inst);
    for (const Use &Operand : Inst.operands())
      if (Function *Named = isa<llvm::Function>(Operand) ? Host.sourceOf(Operand) : nullptr;
          Named && !onlyLaunches(Operand))
        escape(*Named);
  }
  if (!HasMarks) return true;
  TimeTraceScope Timer("smem host slice");
  Flow Analyses(Code, Marks);
  std::set<std::vector<const Constant *>> Answered;
  for (size_t Next = 0; Next < std::max<size_t>(Gpus.size(), 1); ++Next) {
    if (!Gpus.empty() && !Answered.insert(Analyses.answersOf(Gpus[Next], Host)).second) continue;
    const std::unique_ptr<smem_arena, decltype(&smem_arena_free)> Scratch(smem_arena_new(),
                                                                          smem_arena_free);
    From.Gpu = Gpus.empty() ? 0 : Gpus[Next];
    Slice Of(Host, Marks, Analyses, From, Scratch.get(),
             std::min<uint64_t>(WorkLeft, SMEM_HOST_ENTRY_WORK));
    auto Launch = [&](Function &Kernel, CallBase &Mark, smem_launch Found,
                      const smem_host_path *Reached) {
      Found.place = Host.placeOf(Mark, Keep);
      Found.may_pick_gpu =
          Next > 0 || (Gpus.empty() && Of.AsksForGpu) || From.Kind == SMEM_ENTRY_ANY_FLAGS;
      if (Closed.contains(&Kernel)) return;
      smem_record_launch(&Of.Values, &Found, Reached, Keep, &Kernel.Calls);
      for (const std::string &Table : Of.Tables)
        smem_note_table(&Kernel.Calls, Table.c_str(), Keep);
    };
    auto OptIn = [&](Function &Kernel, uint64_t Bytes) {
      smem_note_opt_in(&Kernel.Calls, Bytes, OptedIn.insert({&Kernel, &Code}).second);
    };
    const bool Complete = Scratch && guarded(Scratch.get(), [&] { return Of.run(Launch, OptIn); });
    Tables.insert(Of.Tables.begin(), Of.Tables.end());
    WorkLeft -= std::min(WorkLeft, Of.Work);
    if (!Complete || !Of.AsksForGpu) return Complete;
  }
  return true;
}

void Reader::enter(Function &Entry, smem_entry Kind, const smem_launch *Caller) {
  if (!Caller && Entry.Entered >= Kind) return;
  if (!Caller) Entry.Entered = Kind;
  for (SmallVector<Function *, 16> Work{&Entry}; !Work.empty();)
    if (Function *F = Work.pop_back_val(); F->LeadsToKernel && Reachable.insert(F).second)
      append_range(Work, F->Names);
  const ArrayRef<llvm::Function *> Definitions = Host.codeOf(Entry);
  if (Definitions.empty() ||
      !all_of(Definitions, [&](llvm::Function *Code) { return slice(*Code, {Kind, Caller, 0}); }))
    for (Function *Named : Entry.Names) escape(*Named);
}

void Reader::escape(Function &F) {
  F.Calls.unseen |= F.IsWanted && !Closed.contains(&F);
  if (F.LeadsToKernel) Escaped.push_back(&F);
}

void Reader::enterEscaped() {
  while (!Escaped.empty()) {
    Function *Next = Escaped.back();
    Escaped.pop_back();
    enter(*Next, SMEM_ENTRY_UNKNOWN);
  }
}

void Reader::noteIfUnreached(Function &Kernel) {
  smem_launch_set &Calls = Kernel.Calls;
  if (!Kernel.IsKernel || Calls.launches.count || Calls.unseen || Kernel.NamedBy.empty()) return;
  Calls.is_unreached = guarded(Keep, [&] {
    for (const std::string &Table : Tables) smem_note_table(&Calls, Table.c_str(), Keep);
    return true;
  });
}

// A kernel that this program's values never reach is still meant for the launches that name it.
// The outermost functions go first, since each further one knows less of the block.
void Reader::readUnreached(ArrayRef<Function *> Kernels, smem_entry Kind) {
  for (unsigned Height = SMEM_HOST_MAX_HELPER_DEPTH; Height; --Height) {
    SetVector<Function *> Above;
    for (Function *Kernel : Kernels) {
      if (Kernel->Calls.launches.count || Kernel->Calls.unseen) Closed.insert(Kernel);
      if (!Closed.contains(Kernel)) Above.insert(Kernel);
    }
    for (unsigned Step = 0; Step < Height; ++Step)
      for (const Function *Named : Above.takeVector())
        Above.insert(Named->NamedBy.begin(), Named->NamedBy.end());
    for (Function *Namer : Above) enter(*Namer, Kind);
    enterEscaped();
  }
}

void Reader::run() {
  Index &All = Host.Functions;
  SmallVector<Function *, 32> Leaders, Kernels;
  for (Function &F : All.Functions) {
    if (F.LeadsToKernel) Leaders.push_back(&F);
    if (F.IsWanted) Kernels.push_back(&F);
  }
  const bool HidesCode = All.Pass.hidesCode();
  // Launches in a system header's own functions are not looked for.
  for (Function *Kernel : Kernels)
    if (HidesCode || Kernel->NamedOutsideFunctions || Kernel->ImplicitlyCalled ||
        (All.Relaunches && Kernel->IsKernel) || All.inSystemHeader(Kernel->Decl->getFirstDecl()) ||
        All.Pass.hidesUseOf(Kernel->Decl))
      escape(*Kernel);
  for (Function *F : Leaders) {
    smem_launch_set Callers{};
    F->CallersKnown = addOtherFiles(*F, Callers) && (Callers.launches.count || !F->NamedBy.empty());
    for (const smem_launch &Call : ArrayRef(Callers.launches.items, Callers.launches.count))
      enter(*F, SMEM_ENTRY_UNKNOWN, &Call);
    if (Callers.unseen) escape(*F);
    All.TakesSymbolAddress |= Callers.passes_variables;
  }
  for (const smem_entry Kind : {SMEM_ENTRY_FREE, SMEM_ENTRY_UNKNOWN})
    for (Function *F : Leaders)
      if (All.entryFor(*F) == Kind) enter(*F, Kind);
  // Clang may have folded the call of a function that it was not given.
  for (Function *F : Leaders)
    if (!Reachable.contains(F) || Host.codeOf(*F).empty()) enter(*F, SMEM_ENTRY_UNKNOWN);
  for (const llvm::Function &Code : *Host.module())
    if (Function *F = Host.sourceOf(&Code);
        F && any_of(Code.users(), [](const User *By) { return !isa<Instruction>(By); }))
      escape(*F);
  enterEscaped();
  for (Function *Kernel : Kernels) {
    addOtherFiles(*Kernel, Kernel->Calls);
    // A file that shares its header may opt in for it, and only `smem check` looks.
    if (!All.Links && All.isLinkable(*Kernel) && All.isInHeader(*Kernel))
      smem_note_opt_in(&Kernel->Calls, UINT32_MAX, 2);
    Kernel->Calls.passes_variables |= All.TakesSymbolAddress;
  }
  for (Function *Kernel : Kernels) noteIfUnreached(*Kernel);
  const auto Entered = map_to_vector(Leaders, [](const Function *F) { return F->Entered; });
  readUnreached(Kernels, SMEM_ENTRY_UNKNOWN);
  Gpus = {};
  readUnreached(Kernels, SMEM_ENTRY_ANY_FLAGS);
  // Those entries have told nothing of the other kernels.
  for (const auto [F, Kind] : zip_equal(Leaders, Entered)) F->Entered = Kind;
}

void readCalls(clang::CompilerInstance &Compiler, Index &Functions, ArrayRef<uint16_t> Gpus,
               smem_arena *Keep) {
  HostModule Host(Compiler, Functions);
  if (Keep && Host.module()) return Reader(Host, Gpus, Keep).run();
  for (Function &F : Functions.Functions) F.Calls.unseen = true;
}

} // namespace smem::host
