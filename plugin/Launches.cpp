// Evaluates each entry point of the host code, then each function whose address escaped from one.
// Nothing is done until a kernel is asked for.
#include "Launches.h"

#include "host/Evaluator.h"

#include <optional>

using namespace clang;

namespace smem {

using host::Function;

namespace {

constexpr size_t MaxArenaBytes = size_t{256} << 20;

using Arena = std::unique_ptr<smem_arena, decltype(&smem_arena_free)>;

struct Progress {
  smem_launch_set Set{};
  bool Escaped = false, Reachable = false, Evaluated = false, AcceptsLaunches = true;
};

} // namespace

struct Launches::State {
  State(ASTContext &Context, ArrayRef<Decl *> Decls) : Context(Context), Decls(Decls) {}

  void analyse();
  void enter(Function &Entry, smem_entry Kind);
  bool evaluate(host::Evaluator &Host, Function &Entry, smem_entry Kind);
  void escape(Function &F);
  void enterEscaped();
  void markReachable(Function &From);
  Progress &of(const Function &F) { return ByNumber[F.Number]; }

  ASTContext &Context;
  std::vector<Decl *> Decls;
  Arena Keep{smem_arena_new(), smem_arena_free};
  std::optional<host::File> In;
  std::map<unsigned, Progress> ByNumber;
  std::vector<Function *> Escaped;
  uint64_t WorkLeft = 0;
};

// False also if memory ran out.
bool Launches::State::evaluate(host::Evaluator &Host, Function &Entry, smem_entry Kind) {
  jmp_buf OutOfMemory;
  smem_arena_guard(Host.Values.arena, &OutOfMemory, MaxArenaBytes);
  smem_arena_guard(Keep.get(), &OutOfMemory, MaxArenaBytes);
  if (setjmp(OutOfMemory)) return false; // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  if (!Host.run(Entry, Kind)) return false;
  for (const host::FoundLaunch &Found : Host.Found)
    if (of(*Found.Kernel).AcceptsLaunches)
      smem_record_launch(&Host.Values, &Found.Launch, Keep.get(), &of(*Found.Kernel).Set);
  return true;
}

void Launches::State::enter(Function &Entry, smem_entry Kind) {
  if (Kind == SMEM_ENTRY_UNKNOWN && std::exchange(of(Entry).Evaluated, true)) return;
  markReachable(Entry);
  Arena Scratch(smem_arena_new(), smem_arena_free);
  uint64_t Allowed = SMEM_HOST_ENTRY_WORK + uint64_t{SMEM_HOST_WORK_PER_NODE} * Entry.Size;
  host::Evaluator Host(*In, Scratch.get(), std::min(WorkLeft, Allowed));
  bool Followed = Scratch && Keep && evaluate(Host, Entry, Kind);
  WorkLeft -= std::min(WorkLeft, Host.Memory.work);
  for (unsigned Number :
       ArrayRef(Host.Memory.escaped_functions.items, Host.Memory.escaped_functions.count))
    escape(In->Functions.Functions[Number]);
  if (!Followed)
    for (Function *Named : Entry.Names) escape(*Named);
}

void Launches::State::escape(Function &F) {
  if (F.IsKernel) of(F).Set.unseen |= of(F).AcceptsLaunches;
  if (F.LeadsToKernel && !std::exchange(of(F).Escaped, true)) Escaped.push_back(&F);
}

void Launches::State::enterEscaped() {
  while (!Escaped.empty()) {
    Function *Next = Escaped.back();
    Escaped.pop_back();
    enter(*Next, SMEM_ENTRY_UNKNOWN);
  }
}

void Launches::State::markReachable(Function &From) {
  SmallVector<Function *, 16> Work{&From};
  while (!Work.empty()) {
    Function *F = Work.pop_back_val();
    if (F->LeadsToKernel && !std::exchange(of(*F).Reachable, true))
      llvm::append_range(Work, F->Names);
  }
}

void Launches::State::analyse() {
  In.emplace(host::File{Context, host::Index(Context, Decls), Keep.get(), {}});
  host::Index &Index = In->Functions;
  WorkLeft = SMEM_HOST_FILE_WORK + SMEM_HOST_WORK_PER_NODE * Index.TotalSize;
  SmallVector<Function *, 32> Leaders, Kernels;
  for (Function &F : Index.Functions) {
    if (F.LeadsToKernel) Leaders.push_back(&F);
    if (F.IsKernel) Kernels.push_back(&F);
  }
  // Launches in a system header's own functions are not looked for.
  for (Function *Kernel : Kernels)
    if (Kernel->NamedOutsideFunctions || Index.inSystemHeader(Kernel->Decl->getFirstDecl()))
      escape(*Kernel);
  for (Function *F : Leaders)
    if (Index.entryFor(*F) == SMEM_ENTRY_FREE) enter(*F, SMEM_ENTRY_FREE);
  for (Function *F : Leaders)
    if (Index.entryFor(*F) == SMEM_ENTRY_UNKNOWN) enter(*F, SMEM_ENTRY_UNKNOWN);
  for (Function *F : Leaders)
    if (!of(*F).Reachable) enter(*F, SMEM_ENTRY_UNKNOWN); // only named by each other
  enterEscaped();

  // A kernel that this program's values never reach is still meant for the launches that name it.
  for (Function *Kernel : Kernels)
    of(*Kernel).AcceptsLaunches = of(*Kernel).Set.launches.count == 0;
  for (Function *Kernel : Kernels)
    if (of(*Kernel).AcceptsLaunches && !of(*Kernel).Set.unseen)
      for (Function *Namer : Kernel->NamedBy) escape(*Namer);
  enterEscaped();
}

Launches::Launches(ASTContext &Context, ArrayRef<Decl *> Decls)
    : Self(std::make_unique<State>(Context, Decls)) {}

Launches::~Launches() = default;

void Launches::describe(const FunctionDecl *Kernel, smem_kernel &Into) {
  if (!Self->In) Self->analyse();
  const smem_launch_set &Set = Self->of(Self->In->Functions.get(Kernel)).Set;
  Into.launch_count = Set.launches.count;
  Into.launches = Set.launches.items;
  Into.launched_unseen = Set.unseen;
}

} // namespace smem
