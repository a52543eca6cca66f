// The pass on the real module: it adds `.reqntid`, run-time checks and placement as the core has
// decided, and removes the marks. It runs before any optimisation, when the AST may be gone.
#ifndef SMEM_PLUGIN_DEVICE_LOWERING_H
#define SMEM_PLUGIN_DEVICE_LOWERING_H

#include "Launches.h"
#include "check/check.h"
#include "check/enforcement.h"
#include "device/Import.h"
#include "device/Pins.h"
#include "device/Source.h"

#include <optional>

namespace llvm {
class Module;
class PassBuilder;
} // namespace llvm

namespace smem {

// A kernel whose code changes.
struct Decision {
  ImportedKernel Checked; // as the core saw it; its LLVM pointers are stale
  smem_result Result{};
  smem_enforcement Changes{};
  bool UsesLibrary = false;
};

struct Decisions {
  Descriptions Store;
  std::optional<Launches> Host; // which owns the kernels' launches
  smem_options Options{};
  unsigned Architecture = 0;
  bool Explains = false; // a failed check says which it is
  std::vector<std::unique_ptr<Decision>> Kernels;
  std::vector<const char *> CheckedFunctions; // those that other files call, with marks to check
  Pins Pinned;
};

void lower(llvm::Module &Module, Decisions &Decided);
// The declared blocks, where they are entries of "nvvm.annotations" and not attributes.
void annotateBlocks(llvm::Module &Module, const Decisions &Decided);
void registerLowering(llvm::PassBuilder &Builder, const std::shared_ptr<Decisions> &Decided);

} // namespace smem

#endif
