// The proof takes each access to happen where it is written. These are the ways in which source
// lets LLVM move one across a barrier, found in the private module and undone in the real one.
#ifndef SMEM_PLUGIN_DEVICE_PINS_H
#define SMEM_PLUGIN_DEVICE_PINS_H

#include "llvm/ADT/StringSet.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace smem {

struct ImportedKernel;

class Pins {
public:
  void find(const llvm::Function &Flat, const ImportedKernel &Imported);
  void apply(llvm::Module &Module) const;
  bool empty() const { return Assembly.empty() && Helpers.empty(); }

private:
  void findAssembly(const ImportedKernel &Imported);
  void findHelpers(const llvm::Function &Flat);

  llvm::StringSet<> Assembly; // accesses that are neither `volatile` nor clobber memory
  llvm::StringSet<> Helpers;  // with a barrier, and a `__restrict__` parameter in shared memory
};

} // namespace smem

#endif
