// Keeps accesses where they are written, by withdrawing from the real module the promises that the
// core has found to let LLVM move one.
#ifndef SMEM_PLUGIN_DEVICE_PINS_H
#define SMEM_PLUGIN_DEVICE_PINS_H

#include "report/result.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace smem {

class Pins {
public:
  void add(const smem_kernel &Kernel, const smem_pins &Found);
  // The other kernels keep their code, except in a helper that is weak, or has its address taken.
  void apply(llvm::Module &Module, llvm::function_ref<bool(const llvm::Function &)> IsKernel) const;
  bool empty() const { return Kernels.empty(); }

private:
  bool changes(const llvm::Function &Function) const;
  void pin(llvm::Function &Function, llvm::StringRef Symbol) const;

  struct Helper {
    llvm::SmallSet<unsigned, 4> Parameters;
    bool LosesPurity = false;
  };
  llvm::StringSet<> Kernels, Assembly;
  llvm::StringMap<Helper> Helpers;
};

} // namespace smem

#endif
