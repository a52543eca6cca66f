// Writes run-time checks into a flat kernel of the real module.
#ifndef SMEM_PLUGIN_DEVICE_CHECKS_H
#define SMEM_PLUGIN_DEVICE_CHECKS_H

#include "check/check.h"
#include "device/Import.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

namespace smem {

// Collects conditions, and turns them into branches only at the end, which leaves the blocks as the
// importer saw them until then.
class Guards {
public:
  // With `Explains`, a failed check prints its place and text as a failed assertion does.
  explicit Guards(bool Explains) : Explains(Explains) {}
  void require(llvm::Value *Condition, llvm::Instruction &Before, const smem_place *Place,
               const char *Text);
  void branch();

private:
  struct Guard {
    llvm::Value *Condition;
    llvm::Instruction *Before;
    const smem_place *Place;
    const char *Text;
  };
  bool Explains;
  llvm::SmallVector<Guard> Pending;
};

// Translates the core's instructions back into LLVM's. All values are integers. A null value means
// that it cannot be had at that point.
class CheckWriter {
public:
  CheckWriter(llvm::Function &Kernel, const ImportedKernel &Imported);

  llvm::Value *entryCondition(const smem_expression &Entry, llvm::Instruction &Before);
  // To be tested before the instruction that the check's own came from.
  llvm::Value *condition(const smem_runtime_check &Check);

private:
  llvm::Value *value(smem_id Id);
  llvm::Value *rebuild(const smem_inst &Inst, llvm::ArrayRef<llvm::Value *> In);
  llvm::Value *scalar(llvm::Value *Whole, unsigned Part);
  llvm::Value *parameter(const smem_param &Param);
  llvm::Value *specialRegister(const llvm::Twine &Name);
  llvm::Value *convert(llvm::Value *Address, bool FromShared, bool ToShared);
  llvm::Value *dynamicBytes();
  llvm::Value *accessedBytes(const smem_inst &Access);
  llvm::Value *fits(llvm::Value *Offset, llvm::Value *Bytes, llvm::Value *Room);
  llvm::Value *insideObject(smem_id Address, smem_id Object, llvm::Value *Bytes);
  llvm::Value *insideOrigin(smem_id Address, llvm::Value *Bytes);
  llvm::Value *onClaim(smem_id Address, smem_id Claim, llvm::Value *Bytes);
  llvm::Value *objectNumber(smem_id Address);
  void allowOutOfBounds(llvm::Instruction &Access);

  llvm::Function &Function;
  const ImportedKernel &Imported;
  const smem_kernel &Kernel;
  llvm::DominatorTree Dominators;
  llvm::IRBuilder<> Builder;
  const smem_id *Origins = nullptr;
  llvm::DenseMap<smem_id, llvm::Value *> Values; // at the builder's point
  llvm::DenseMap<smem_id, llvm::Value *> ObjectNumbers;
  bool LostNumber = false; // one of those phis lacks an operand
  llvm::SmallPtrSet<llvm::Value *, 16> Relaxed;
};

} // namespace smem

#endif
