// What the importer needs to know about the program and cannot read from LLVM IR.
#ifndef SMEM_PLUGIN_DEVICE_SOURCE_H
#define SMEM_PLUGIN_DEVICE_SOURCE_H

#include "ir/kernel.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/StringSaver.h"

namespace llvm {
class DISubprogram;
class Function;
class GlobalValue;
class GlobalVariable;
} // namespace llvm

namespace smem {

enum AddressSpace : unsigned {
  GenericSpace = 0,
  GlobalSpace = 1,
  SharedSpace = 3,
  ClusterSpace = 7
};

// Names, places and shapes, which outlive both the private module and the AST.
struct Descriptions {
  llvm::BumpPtrAllocator Memory;
  llvm::UniqueStringSaver Strings{Memory};
  llvm::StringSet<> LibraryFunctions;         // by `keyOf`
  llvm::StringSet<> Symbols;                  // of the private module's kernels and shared objects
  llvm::StringMap<uint64_t> RaisedAlignments; // of extern arrays, by symbol
  llvm::StringSet<> WrittenArrays;            // extern and `const`, in an annotated kernel
};

// Identifies a function in the private and in the real module.
std::string keyOf(const llvm::DISubprogram &Function);

// Whether the core knows what the function does, so that a body is neither needed nor wanted.
bool isKnown(const llvm::Function &Function);

// All that it returns lives at least as long as the imported kernel.
class Source {
public:
  virtual ~Source() = default;
  virtual const char *save(llvm::StringRef Text) = 0;
  virtual const char *nameOf(const llvm::GlobalValue &Global) = 0;
  // Sets `function` and `in_library`.
  virtual void describe(const llvm::DISubprogram &Function, smem_place &Place) = 0;
  // Sets `name`, `annotated`, `shape` and `place`, for the kernel that is being imported.
  virtual void describe(const llvm::GlobalVariable &Variable, smem_object &Object) = 0;
  // Sets `name` and `is_signed`, likewise.
  virtual void describe(smem_param &Param) = 0;
};

} // namespace smem

#endif
