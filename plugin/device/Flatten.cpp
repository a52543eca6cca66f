// Helpers are flattened first, each once, so that what is copied into a caller is already small.
// The kernel is then inlined into and simplified in turns, because promoting its variables can
// reveal the target of a function pointer or the end of a recursion.
#include "device/Flatten.h"

#include "device/Import.h"
#include "device/Simplify.h"
#include "device/Source.h"
#include "import/calls.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/FixIrreducible.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace smem {

// Together they keep flattening within a few seconds and a few hundred megabytes.
constexpr size_t MaxInstructions = 200'000, MaxWork = 600'000;
constexpr unsigned MaxCallDepth = 512, MaxRounds = 40, MaxSimplifications = 12;

Flattener::Flattener(unsigned Architecture, bool KeepHelpers)
    : Architecture(Architecture), KeepHelpers(KeepHelpers) {
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  Analyses.registerPass([] { return LoopAnalysis(); });
  Analyses.registerPass([] { return CycleAnalysis(); });
}

Flattener::~Flattener() {
  for (Function *Clone : Clones) Clone->eraseFromParent();
}

// A program may define `free` itself. Only libdevice's bodies, which Clang links in, are not its
// own.
bool isKnown(const Function &Function) {
  bool IsOwn = !Function.isDeclaration() &&
               (Function.getSubprogram() || !Function.getName().starts_with("__nv_"));
  return (IsOwn ? smem_is_of_wide_tiles : smem_is_known_function)(Function.getName().str().c_str());
}

static Function *inlinableCallee(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallInst>(&Inst);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->isDeclaration() || Callee->isVarArg()) return nullptr;
  return Callee->isInterposable() || isKnown(*Callee) ? nullptr : Callee;
}

// Last first, so that splitting a block at a call never moves more than what follows up to the
// next.
static SmallVector<CallBase *> inlinableCalls(Function &Function) {
  SmallVector<CallBase *> Calls;
  for (BasicBlock &Block : reverse(Function))
    for (Instruction &Inst : reverse(Block))
      if (inlinableCallee(Inst)) Calls.push_back(cast<CallBase>(&Inst));
  return Calls;
}

static bool hasVariables(Function &Function) {
  return any_of(Function.getEntryBlock(), [](Instruction &Inst) { return isa<AllocaInst>(Inst); });
}

void Flattener::simplify(Function &Function) {
  constexpr size_t ManyBlocks = 256;
  if (!KeepHelpers && Function.size() > ManyBlocks) promoteScalars(Function);
  for (unsigned Round = 0; Round < MaxSimplifications; ++Round) {
    if (hasVariables(Function)) {
      if (!KeepHelpers && Function.size() > 1) {
        EliminateUnreachableBlocks(Function);
        freezeUnsetFields(Function, Analyses.getResult<DominatorTreeAnalysis>(Function));
      }
      SROAPass(SROAOptions::PreserveCFG).run(Function, Analyses);
      Analyses.clear();
    }
    if (!foldConstants(Function, Architecture) || !hasVariables(Function)) break;
  }
}

static uint64_t scalarsIn(const Type *Type) {
  if (Type->isArrayTy())
    return SaturatingMultiply(Type->getArrayNumElements(), scalarsIn(Type->getArrayElementType()));
  uint64_t Count = 0;
  if (Type->isStructTy())
    for (const llvm::Type *Field : Type->subtypes()) Count = SaturatingAdd(Count, scalarsIn(Field));
  return std::max<uint64_t>(Count, 1);
}

// SROA takes a struct that is loaded or stored whole apart, into an access for each scalar.
static size_t sizeOf(Function &Function) {
  size_t Size = 0;
  for (Instruction &Inst : instructions(Function))
    Size += isa<LoadInst, StoreInst>(Inst)
                ? std::min<uint64_t>(scalarsIn(getLoadStoreType(&Inst)), MaxInstructions + 1)
                : 1;
  return Size;
}

// Inlining would answer `__builtin_constant_p`, which the compile that ships may answer otherwise.
static void keepConstantTestsOpen(Function &Function) {
  for (Instruction &Inst : instructions(Function))
    if (auto *Test = dyn_cast<IntrinsicInst>(&Inst);
        Test && Test->getIntrinsicID() == Intrinsic::is_constant)
      Test->addFnAttr(Attribute::NoBuiltin);
}

static void prepare(Function &Function) {
  keepConstantTestsOpen(Function);
  supplyMissingReturn(Function);
  skipEmptyCleanups(Function);
  freezeUninitialised(Function);
  endBlocksAtExits(Function);
}

Flattener::Helper Flattener::helper(Function &Function, unsigned Depth) {
  Exhausted |= Depth > MaxCallDepth;
  if (Exhausted) return {};
  auto [Known, IsNew] = Helpers.try_emplace(&Function, Helper{nullptr, 0, true});
  if (!IsNew) return Known->second;
  llvm::Function *Flat = &Function;
  if (KeepHelpers) {
    ValueToValueMapTy Map;
    Flat = Clones.emplace_back(CloneFunction(&Function, Map));
  }
  prepare(*Flat);
  if (!inlineHelpers(*Flat, Depth)) {
    // Only its size is the helper's own fault. Another kernel may reach it with more to spare.
    if (Exhausted)
      Helpers.erase(&Function);
    else
      Helpers[&Function] = {};
    return {};
  }
  simplify(*Flat);
  return Helpers[&Function] = {Flat, sizeOf(*Flat), false};
}

bool Flattener::inlineOne(CallBase &Call, const Helper &Callee, size_t &Size) {
  Size += Callee.Size;
  Work += Callee.Size;
  Exhausted |= Work > MaxWork;
  if (!Callee.Flat || Size > MaxInstructions || Exhausted) return false;
  Function *Original = Call.getCalledFunction();
  Call.setCalledFunction(Callee.Flat);
  InlineFunctionInfo Info;
  if (!InlineFunction(Call, Info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false)
           .isSuccess())
    Call.setCalledFunction(Original);
  return true;
}

// False if a limit is passed. A recursive call is left as it is.
bool Flattener::inlineHelpers(Function &Function, unsigned Depth) {
  size_t Size = sizeOf(Function);
  if (Size > MaxInstructions) return false;
  for (CallBase *Call : inlinableCalls(Function)) {
    llvm::Function *Target = Call->getCalledFunction();
    Helper Callee = Target == &Function ? Helper{nullptr, 0, true} : helper(*Target, Depth + 1);
    if (!Callee.Open && !inlineOne(*Call, Callee, Size)) return false;
  }
  return true;
}

static bool callsItself(Function &Function) {
  return any_of(instructions(Function),
                [&](Instruction &Inst) { return inlinableCallee(Inst) == &Function; });
}

// A recursion can only be followed to its end if a constant steers it.
static bool isEndless(const CallBase &Call) {
  return none_of(Call.args(), [](const Use &Argument) { return isa<ConstantInt>(Argument); }) &&
         callsItself(*Call.getCalledFunction());
}

std::string Flattener::inlineAll(Function &Kernel, Source &Names) {
  Work = 0;
  Exhausted = false;
  prepare(Kernel);
  Function *Recursive = nullptr;
  auto Recursion = [&] {
    return "it calls '" + std::string(Names.nameOf(*Recursive)) + "', which is recursive";
  };
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    if (!inlineHelpers(Kernel, 0))
      return Recursive && callsItself(*Recursive)
                 ? Recursion()
                 : "it has more than " + std::to_string(MaxInstructions) +
                       " instructions, or calls nested too deeply, after inlining";
    simplify(Kernel);
    SmallVector<CallBase *> Left = inlinableCalls(Kernel);
    if (Left.empty()) return {};
    auto *Endless = find_if(Left, [](CallBase *Call) { return isEndless(*Call); });
    Recursive = (Endless == Left.end() ? Left[0] : *Endless)->getCalledFunction();
    if (Endless != Left.end()) break;
  }
  return Recursion();
}

void Flattener::normalise(Function &Kernel) {
  endBlocksAtExits(Kernel);
  lowerSwitches(Kernel);
  EliminateUnreachableBlocks(Kernel);
  ReversePostOrderTraversal<const Function *> Order(&Kernel);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Analyses.getResult<LoopAnalysis>(Kernel))) {
    FixIrreduciblePass().run(Kernel, Analyses);
    Analyses.clear();
  }
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(Kernel);
  auto &Loops = Analyses.getResult<LoopAnalysis>(Kernel);
  for (Loop *Outermost : SmallVector<Loop *>(Loops.begin(), Loops.end()))
    simplifyLoop(Outermost, &Dominators, &Loops, nullptr, nullptr, nullptr, false);
  for (Loop *Outermost : Loops) formLCSSARecursively(*Outermost, Dominators, &Loops, nullptr);
  Analyses.clear();
}

std::string Flattener::flatten(Function &Kernel, Source &Names) {
  std::string Refusal = inlineAll(Kernel, Names);
  if (!Refusal.empty()) return Refusal;
  for (BasicBlock &Block : Kernel)
    if (!isa<BranchInst, SwitchInst, ReturnInst, UnreachableInst>(Block.getTerminator()))
      return "it has a computed 'goto', or assembly that jumps to a label";
  isolateArguments(Kernel);
  // Without the code for other address spaces, more variables become values, and the other way
  // round.
  for (unsigned Round = 1;; ++Round) {
    do simplify(Kernel);
    while (forwardCopies(Kernel) || expandInitialisers(Kernel) || expandTables(Kernel));
    if (Round == MaxSimplifications || none_of(instructions(Kernel), isSpaceTest)) break;
    normalise(Kernel);
    if (!settleSpaceTests(Kernel, Names)) break;
  }
  if (KeepHelpers) definePoison(Kernel);
  splitBitFields(Kernel);
  normalise(Kernel);
  return {};
}

} // namespace smem
