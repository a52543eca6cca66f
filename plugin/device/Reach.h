// What a function can get to through calls, addresses and initialisers, before any flattening.
#ifndef SMEM_PLUGIN_DEVICE_REACH_H
#define SMEM_PLUGIN_DEVICE_REACH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Function;
class GlobalValue;
class GlobalVariable;
class Module;
class Value;
} // namespace llvm

namespace smem {

struct Reach {
  // Each shared object, with the functions that name it.
  using Objects =
      llvm::MapVector<llvm::GlobalVariable *, llvm::SmallVector<const llvm::Function *, 2>>;
  Objects Named;
  Objects Possible;         // only through a call whose target is not known
  bool HasChecks = false;   // __smem_check or __smem_requires
  bool Waits = false;       // a barrier, or a call with a mask
  bool UsesLibrary = false; // a mark that only the device library leaves
};

class ReachMap {
public:
  // With `Linked`, other translation units may call this one's functions.
  ReachMap(llvm::Module &Module, llvm::ArrayRef<llvm::Function *> Kernels, bool Linked);

  Reach from(const llvm::GlobalValue &Root) const;
  llvm::ArrayRef<llvm::GlobalVariable *> shared() const { return Shared; }
  // The functions that other translation units can call without having their code.
  llvm::ArrayRef<const llvm::Function *> exported() const { return Exported; }

private:
  struct Uses {
    llvm::SmallVector<llvm::GlobalValue *, 4> Globals;
    bool CallsPointer = false, CallsOutside = false, Waits = false;
  };

  void add(Uses &Into, llvm::Value *Operand, llvm::DenseSet<const llvm::Value *> &Seen);
  void scan(llvm::Function &Function);

  llvm::DenseMap<const llvm::GlobalValue *, Uses> Direct;
  llvm::DenseSet<const llvm::GlobalValue *> Kernels;
  llvm::SmallVector<llvm::GlobalVariable *> Shared;
  llvm::SmallVector<const llvm::Function *> AddressTaken, Exported;
};

} // namespace smem

#endif
