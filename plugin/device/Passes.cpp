#include "device/Lowering.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TimeProfiler.h"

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
