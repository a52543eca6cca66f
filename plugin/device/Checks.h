// Writes run-time checks into a flat kernel of the real module.
#ifndef SMEM_PLUGIN_DEVICE_CHECKS_H
#define SMEM_PLUGIN_DEVICE_CHECKS_H

#include "check/check.h"
#include "device/Import.h"
#include "device/Source.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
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

// Translates the core's code into LLVM's. All values are integers.
class CheckWriter {
public:
  // Puts the code's own phis and selects beside the kernel's.
  CheckWriter(llvm::Function &Kernel, const ImportedKernel &Imported, const smem_check_code &Code);

  // Null if the kernel lacks something that the core took it to have.
  llvm::Value *valueBefore(smem_id Id, llvm::Instruction &Before);
  // An `inbounds` address that is outside is poison, which would let LLVM drop its check.
  void allowOutOfBounds(llvm::Instruction &Access);

private:
  using Cache = llvm::DenseMap<smem_id, llvm::Value *>;

  void connect(smem_id Id);
  llvm::Value *value(smem_id Id, Cache &Here);
  llvm::Value *translate(const smem_inst &Inst, llvm::ArrayRef<llvm::Value *> In);
  llvm::Value *arithmetic(llvm::Instruction::BinaryOps Op, llvm::Value *Left, llvm::Value *Right);
  llvm::Value *scalar(llvm::Value *Whole, unsigned Part);
  llvm::Value *parameter(const smem_param &Param);
  llvm::Value *specialRegister(const llvm::Twine &Name);
  llvm::Value *convert(llvm::Value *Address, AddressSpace From, AddressSpace To);
  llvm::Value *dynamicBytes();
  llvm::Value *missing(unsigned Bits);

  llvm::Function &Function;
  const ImportedKernel &Imported;
  const smem_check_code &Code;
  llvm::IRBuilder<> Builder;
  Cache Merges;
  bool Failed = false;
  llvm::SmallPtrSet<llvm::Value *, 16> Relaxed;
};

} // namespace smem

#endif
