// The state of one translation, shared by the files that do it. An LLVM value becomes a list of
// scalars: one for each element or field, and for each 64 bits of a wider integer.
#ifndef SMEM_PLUGIN_DEVICE_IMPORTER_H
#define SMEM_PLUGIN_DEVICE_IMPORTER_H

#include "device/Import.h"
#include "device/Source.h"
#include "import/calls.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
class MemTransferInst;
} // namespace llvm

namespace smem {

struct Leaf {
  smem_scalar Type;
  uint64_t Offset; // in memory, as is `Bytes`
  unsigned Bytes;
};

using Leaves = llvm::SmallVector<Leaf, 4>;

// Nothing for a type with tens of thousands of scalars.
std::optional<Leaves> leavesOf(llvm::Type *Type, const llvm::DataLayout &Layout);

class Importer {
public:
  Importer(llvm::Function &Flat, Source &Names, ImportedKernel &Into);
  void run();

private:
  using Parts = llvm::SmallVector<smem_id, 2>;

  // Import.cpp: blocks, places and globals.
  void importBlock(llvm::BasicBlock &Block, llvm::DominatorTree &Dominators, llvm::LoopInfo &Loops);
  void importInstruction(llvm::Instruction &Inst);
  void connect(llvm::BasicBlock &Block, llvm::LoopInfo &Loops);
  const smem_place *placeOf(const llvm::DILocation *Location);
  smem_id addressOf(llvm::GlobalValue &Global);
  void revealObjects(llvm::GlobalVariable &Holder);
  const char *text(const llvm::Twine &Text);
  void refuse(const char *Reason);

  // ImportValues.cpp: what has no effect.
  Leaves leaves(llvm::Type *Type);
  Parts partsOf(llvm::Value *Value);
  smem_id scalarOf(llvm::Value *Value) { return partsOf(Value).front(); }
  Parts constant(llvm::Constant *Value);
  Parts operation(llvm::User &Op);
  Parts unknown(const llvm::Twine &Name, llvm::Type *Type, llvm::ArrayRef<smem_id> Inputs,
                bool Pure);
  Parts opaque(llvm::User &Op);
  Parts reinterpret(llvm::ArrayRef<smem_id> Bits, llvm::Type *Type, unsigned Offset = 0);
  Parts wideOperation(llvm::User &Op);
  Parts restructure(llvm::User &Op);
  smem_id scalarOperation(llvm::User &Op, smem_scalar Type, llvm::ArrayRef<smem_id> In);
  smem_id compare(llvm::CmpInst::Predicate Predicate, smem_id X, smem_id Y);
  smem_id byteOffset(llvm::GEPOperator &Address);
  smem_id integer(uint64_t Value) { return smem_build_constant(&Builder, 64, Value); }

  // ImportEffects.cpp: memory and calls.
  Parts effect(llvm::Instruction &Inst);
  Parts load(llvm::LoadInst &Load);
  void store(llvm::StoreInst &Store);
  Parts atomic(llvm::Instruction &Inst);
  Parts call(llvm::CallInst &Call);
  Parts assembly(llvm::CallInst &Call);
  Parts unmodelled(llvm::Instruction &Inst, const llvm::Twine &Name);
  smem_id advance(smem_id Address, uint64_t Bytes);
  uint16_t continuation(llvm::Instruction &Access, const Leaf &Part);
  void alignVector(smem_id Part, smem_scalar Type);

  // ImportArguments.cpp: the kernel's parameters.
  struct ArgumentAddress {
    llvm::Argument *Parameter;
    smem_id Offset;
    int64_t Constant; // the offset is this, plus a multiple of `Stride`
    uint64_t Stride;
  };
  Parts argument(llvm::Argument &Parameter);
  smem_id field(llvm::Argument &Parameter, const Leaf &Field);
  const Leaves &fieldsOf(llvm::Argument &Parameter);
  smem_id readField(llvm::Argument &Parameter, uint64_t Offset, const Leaf &Part);
  smem_id readArgument(const ArgumentAddress &Address, const Leaf &Part);
  bool followArgument(llvm::GetElementPtrInst &Address);
  bool copyArgument(llvm::MemTransferInst &Copy);
  smem_id addressInArgument(const ArgumentAddress &Address);

  struct Span {
    smem_id First, Last; // assembly can split a block
  };
  struct VectorAccess {
    const llvm::Instruction *Last = nullptr;
    const llvm::Value *Base = nullptr;
    int64_t Start = 0, Next = 0, End = 0;
    smem_id First = SMEM_NONE;
  };

  llvm::Function &Flat;
  const llvm::DataLayout &Layout;
  Source &Names;
  ImportedKernel &Into;
  smem_builder Builder{};
  std::vector<Origin> Origins; // by the builder's numbers
  llvm::DenseMap<const llvm::Value *, Parts> Values;
  llvm::DenseMap<std::pair<const llvm::PHINode *, const llvm::BasicBlock *>, Parts> Incoming;
  llvm::DenseMap<const llvm::BasicBlock *, Span> Blocks;
  llvm::DenseMap<const llvm::Loop *, smem_id> LoopNumbers;
  llvm::DenseMap<const llvm::DILocation *, const smem_place *> Places;
  llvm::DenseMap<const llvm::Value *, smem_id> Addresses; // of globals and by-value arguments
  llvm::DenseMap<const llvm::Value *, ArgumentAddress> ArgumentAddresses;
  llvm::DenseMap<const llvm::Argument *, Leaves> Fields;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, smem_id> ParamNumbers;
  VectorAccess Vector;
};

} // namespace smem

#endif
