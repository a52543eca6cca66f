// Turns a kernel into one function in the form that the kernel IR has, without moving, merging or
// dropping any access to memory that other threads can see, or any barrier.
#ifndef SMEM_PLUGIN_DEVICE_FLATTEN_H
#define SMEM_PLUGIN_DEVICE_FLATTEN_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/PassManager.h"

#include <string>

namespace llvm {
class CallBase;
} // namespace llvm

namespace smem {

class Source;

class Flattener {
public:
  // `KeepHelpers` is for the module that is compiled: no function but the kernels is changed.
  Flattener(unsigned Architecture, bool KeepHelpers);
  ~Flattener();

  // Empty, or why the kernel is left only partly flat, in which case its meaning is still the same.
  std::string flatten(llvm::Function &Kernel, Source &Names);
  // Only inlines, which leaves the rest to the user's optimisation level.
  std::string inlineAll(llvm::Function &Kernel, Source &Names);

private:
  struct Helper {
    llvm::Function *Flat = nullptr; // null while it is being flattened, or if it is too large
    size_t Size = 0;
    bool Open = false;
  };

  Helper helper(llvm::Function &Function, unsigned Depth);
  bool inlineHelpers(llvm::Function &Function, unsigned Depth);
  bool inlineOne(llvm::CallBase &Call, const Helper &Callee, size_t &Size);
  void simplify(llvm::Function &Function);
  void normalise(llvm::Function &Kernel);

  unsigned Architecture;
  bool KeepHelpers;
  size_t Work = 0;        // instructions copied for the present kernel
  bool Exhausted = false; // it has passed the limit on those, or on the depth of calls
  llvm::DenseMap<const llvm::Function *, Helper> Helpers;
  llvm::SmallVector<llvm::Function *> Clones;
  llvm::FunctionAnalysisManager Analyses;
};

} // namespace smem

#endif
