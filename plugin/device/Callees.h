#ifndef SMEM_PLUGIN_DEVICE_CALLEES_H
#define SMEM_PLUGIN_DEVICE_CALLEES_H

#include "llvm/ADT/SetVector.h"

namespace llvm {
class Function;
} // namespace llvm

namespace smem {

using FunctionSet = llvm::SmallSetVector<llvm::Function *, 8>;

// The roots, and each function with a body that they may get to.
FunctionSet calledFrom(llvm::ArrayRef<llvm::Function *> Roots);

} // namespace smem

#endif
