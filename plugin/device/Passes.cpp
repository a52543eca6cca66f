#include "device/Lowering.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace smem {
namespace {

struct LoweringPass : PassInfoMixin<LoweringPass> {
  explicit LoweringPass(std::shared_ptr<Decisions> Decided) : Decided(std::move(Decided)) {}

  PreservedAnalyses run(Module &Module, ModuleAnalysisManager &) {
    lower(Module, *Decided);
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }

  std::shared_ptr<Decisions> Decided;
};

struct BlockShapePass : PassInfoMixin<BlockShapePass> {
  PreservedAnalyses run(Function &Function, FunctionAnalysisManager &) {
    return foldBlockShape(Function) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

} // namespace

void registerLowering(PassBuilder &Builder, const std::shared_ptr<Decisions> &Decided) {
  Builder.registerPipelineStartEPCallback([Decided](ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(LoweringPass(Decided));
  });
  // This point comes after inlining, and before loops are unrolled.
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(BlockShapePass()); });
}

} // namespace smem
