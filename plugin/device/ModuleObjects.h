// Tells the core what the places of a kernel's shared objects depend on in the rest of the module.
#ifndef SMEM_PLUGIN_DEVICE_MODULEOBJECTS_H
#define SMEM_PLUGIN_DEVICE_MODULEOBJECTS_H

#include "device/Reach.h"

#include <cstdint>

namespace smem {

struct ImportedKernel;

class ModuleObjects {
public:
  ModuleObjects(llvm::ArrayRef<llvm::GlobalVariable *> Shared, bool Linked);

  // Call for every kernel before any is described.
  void countKernel(const Reach &Reached);

  // Also sorts the kernel's objects into the module's order.
  void describe(const llvm::Function &Kernel, const Reach &Reached, ImportedKernel &Into) const;

private:
  struct Facts {
    uint64_t Position = 0, AlignmentBefore = 0;
    unsigned Kernels = 0;
  };

  llvm::DenseMap<const llvm::GlobalVariable *, Facts> All;
  uint64_t DynamicAlignment = 0;
  bool Linked;
};

} // namespace smem

#endif
