#include "device/BlockShape.h"

#include "Compat.h"

#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

constexpr StringLiteral BlockAttribute = "smem-block";

void annotateBlock(Function &Kernel, const unsigned (&Block)[3]) {
  NamedMDNode *Annotations = Kernel.getParent()->getOrInsertNamedMetadata("nvvm.annotations");
  SmallVector<MDNode *> Entries(Annotations->operands());
  Annotations->clearOperands();
  for (MDNode *Entry : Entries) {
    auto *Key = Entry->getNumOperands() == 3 ? dyn_cast<MDString>(Entry->getOperand(1)) : nullptr;
    if (!Key || !Key->getString().starts_with("maxntid") ||
        mdconst::dyn_extract_or_null<Function>(Entry->getOperand(0)) != &Kernel)
      Annotations->addOperand(Entry);
  }
  LLVMContext &Context = Kernel.getContext();
  for (auto [Key, Extent] : zip(std::array{"reqntidx", "reqntidy", "reqntidz"}, Block)) {
    Constant *Value = ConstantInt::get(Type::getInt32Ty(Context), Extent);
    Annotations->addOperand(
        MDNode::get(Context, {ConstantAsMetadata::get(&Kernel), MDString::get(Context, Key),
                              ConstantAsMetadata::get(Value)}));
  }
}

// PTX does not allow `.maxntid` beside `.reqntid`.
void requireBlock(Function &Kernel, const unsigned (&Block)[3], bool UsesLibrary) {
  std::string Shape = (Twine(Block[0]) + "," + Twine(Block[1]) + "," + Twine(Block[2])).str();
  if (compat::KernelsHaveAttributes) {
    Kernel.removeFnAttr("nvvm.maxntid");
    Kernel.addFnAttr("nvvm.reqntid", Shape);
  }
  // Chunks number their threads over all three axes. Other kernels keep plain CUDA's code.
  if (UsesLibrary) Kernel.addFnAttr(BlockAttribute, Shape);
}

bool foldBlockShape(Function &Kernel, bool BoundIndices) {
  if (!Kernel.hasFnAttribute(BlockAttribute)) return false;
  SmallVector<StringRef, 3> Extents;
  Kernel.getFnAttribute(BlockAttribute).getValueAsString().split(Extents, ',');
  bool Changed = false;
  for (Instruction &Inst : make_early_inc_range(instructions(Kernel))) {
    auto *Read = dyn_cast<IntrinsicInst>(&Inst);
    StringRef Name = Read ? Read->getCalledFunction()->getName() : "";
    if (!Name.consume_front("llvm.nvvm.read.ptx.sreg.")) continue;
    auto Axis = static_cast<size_t>(Name.back() - 'x');
    unsigned Extent = 0;
    if (Axis >= Extents.size() || Extents[Axis].getAsInteger(10, Extent)) continue;
    bool IsExtent = Name.starts_with("ntid.");
    if (!IsExtent && !Name.starts_with("tid.")) continue;
    if (!IsExtent && Extent > 1) {
      if (BoundIndices) Read->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, Extent)));
      Changed |= BoundIndices;
      continue;
    }
    Read->replaceAllUsesWith(ConstantInt::get(Read->getType(), IsExtent ? Extent : 0));
    Read->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

} // namespace smem
