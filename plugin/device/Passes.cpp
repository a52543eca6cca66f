#include "device/Lowering.h"

#include "Compat.h"
#include "device/BlockShape.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TimeProfiler.h"

// An Any is told by the address of this, so the plugin must use LLVM's own, not a hidden copy.
extern template struct llvm::Any::TypeId<const llvm::Module *>;

using namespace llvm;

namespace smem {
namespace {

struct LoweringPass : PassInfoMixin<LoweringPass> {
  explicit LoweringPass(std::shared_ptr<Decisions> Decided) : Decided(std::move(Decided)) {}

  PreservedAnalyses run(Module &Module, ModuleAnalysisManager &) {
    TimeTraceScope Timer("smem lowering");
    lower(Module, *Decided);
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }

  std::shared_ptr<Decisions> Decided;
};

struct BlockShapePass : PassInfoMixin<BlockShapePass> {
  explicit BlockShapePass(bool BoundIndices) : BoundIndices(BoundIndices) {}

  PreservedAnalyses run(Function &Function, FunctionAnalysisManager &) {
    return foldBlockShape(Function, BoundIndices) ? PreservedAnalyses::none()
                                                  : PreservedAnalyses::all();
  }

  bool BoundIndices;
};

} // namespace

void registerLowering(PassBuilder &Builder, const std::shared_ptr<Decisions> &Decided) {
  // The back end remembers a kernel's annotations from the first time that it looks, and its own
  // passes come before any of ours.
  if (!compat::KernelsHaveAttributes)
    Builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback(
        [Decided, Done = false](StringRef, const Any &Unit) mutable {
          const auto *const *Whole = llvm::any_cast<const Module *>(&Unit);
          if (Whole && !std::exchange(Done, true))
            annotateBlocks(const_cast<Module &>(**Whole), *Decided);
        });
  Builder.registerPipelineStartEPCallback([Decided](ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(LoweringPass(Decided));
  });
  // This point comes after inlining, and before loops are unrolled.
  Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
    Passes.addPass(BlockShapePass(false));
  });
  // Given the ranges any earlier, LLVM narrows divisions to 8 bits, which cost more on a GPU.
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(BlockShapePass(true)); });
}

} // namespace smem
