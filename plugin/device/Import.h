// Translates a flat LLVM function into the kernel IR.
#ifndef SMEM_PLUGIN_DEVICE_IMPORT_H
#define SMEM_PLUGIN_DEVICE_IMPORT_H

#include "base/arena.h"
#include "ir/kernel.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class GlobalVariable;
class Instruction;
class Value;
} // namespace llvm

namespace smem {

class Source;

// Where an instruction of the kernel IR came from.
struct Origin {
  llvm::Instruction *Inst = nullptr; // the one whose translation built it
  llvm::Value *Value = nullptr;      // if it is a scalar of that value, number `Part`
  unsigned Part = 0;
};

// A kernel with the memory that it lives in.
struct ImportedKernel {
  smem_kernel Kernel{};
  std::unique_ptr<smem_arena, void (*)(smem_arena *)> Arena{smem_arena_new(), smem_arena_free};
  std::vector<smem_object> Objects;
  std::vector<smem_param> Params;
  std::vector<llvm::GlobalVariable *> Variables; // of the objects
  std::vector<Origin> Origins;                   // of the instructions
  std::vector<llvm::BasicBlock *> Blocks;        // that each block is part of
  bool ForChecks = false;                        // to be set before the import; see smem_builder
  bool HasUnmodelled = false, HasUnknownCall = false;

  // The object's index. One that is listed already, by its symbol, keeps its place.
  smem_id addObject(llvm::GlobalVariable &Variable, Source &Names);
  void sortObjects(llvm::function_ref<uint64_t(const llvm::GlobalVariable *)> Rank);
  // Points `Kernel` at the tables.
  void publish();
};

// Fills the kernel's code, or sets its refusal. Objects and parameters that `Into` has already keep
// their indices.
void importKernel(llvm::Function &Flat, Source &Names, ImportedKernel &Into);

// Replaces the tests of an address's space that the core can settle. Returns whether there were
// any.
bool settleSpaceTests(llvm::Function &Flat, Source &Names);

} // namespace smem

#endif
