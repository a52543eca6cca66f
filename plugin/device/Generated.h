// Tells the core what LLVM's code says of an imported kernel besides its meaning.
#ifndef SMEM_PLUGIN_DEVICE_GENERATED_H
#define SMEM_PLUGIN_DEVICE_GENERATED_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class DISubprogram;
class Function;
class Module;
} // namespace llvm

namespace smem {

struct ImportedKernel;
class Source;

// The functions that promise something about memory.
struct PromisingHelpers {
  explicit PromisingHelpers(const llvm::Module &Module);

  llvm::DenseMap<const llvm::DISubprogram *, const llvm::Function *> Traced;
  llvm::SmallVector<const llvm::Function *> Untraced; // `nodebug`
};

// Sets the kernel's `generated`, with no promises if `Helpers` is null. False if memory ran out.
bool describeGenerated(ImportedKernel &Imported, const PromisingHelpers *Helpers, Source &Names);

} // namespace smem

#endif
