// Helps SROA with the thread's own memory, so that indices and addresses end up as values.
#include "device/Simplify.h"

#include "device/Source.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

static SmallVector<AllocaInst *> variablesOf(Function &Function) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &Inst : Function.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&Inst); Variable && !Variable->isArrayAllocation())
      Variables.push_back(Variable);
  return Variables;
}

// Most variables are parameters or have an initialiser: one store comes before all other uses.
static bool isSetAtOnce(const AllocaInst &Variable) {
  return any_of(Variable.users(), [&](const User *U) {
    const auto *Store = dyn_cast<StoreInst>(U);
    return Store && Store->getPointerOperand() == &Variable &&
           isa<Argument>(Store->getValueOperand()) && Store->getParent()->isEntryBlock();
  });
}

void freezeUninitialised(Function &Function) {
  BasicBlock &Entry = Function.getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  for (Instruction &Inst : make_range(Entry.begin(), Builder.GetInsertPoint())) {
    auto *Variable = dyn_cast<AllocaInst>(&Inst);
    if (!Variable) break;
    Type *Scalar = Variable->getAllocatedType();
    if (Scalar->isIntOrPtrTy() && !Variable->isArrayAllocation() && !isSetAtOnce(*Variable))
      Builder.CreateStore(Builder.CreateFreeze(PoisonValue::get(Scalar)), Variable);
  }
}

// Whether the memory is only read, by loads and copies, apart from the copies listed in `Writes`.
static bool isOnlyRead(Value *Pointer, SmallVectorImpl<MemTransferInst *> &Writes) {
  for (Use &U : Pointer->uses()) {
    User *Reader = U.getUser();
    if (auto *Copy = dyn_cast<MemTransferInst>(Reader)) {
      if (U.getOperandNo() == 0) Writes.push_back(Copy);
    } else if (isa<GetElementPtrInst>(Reader)) {
      if (!isOnlyRead(Reader, Writes)) return false;
    } else if (!isa<LoadInst>(Reader)) {
      return false;
    }
  }
  return true;
}

void isolateArguments(Function &Kernel) {
  const DataLayout &Layout = Kernel.getParent()->getDataLayout();
  BasicBlock &Entry = Kernel.getEntryBlock();
  for (Argument &Parameter : Kernel.args()) {
    SmallVector<MemTransferInst *> Writes;
    if (!Parameter.hasByValAttr() || (isOnlyRead(&Parameter, Writes) && Writes.empty())) continue;
    Type *Record = Parameter.getParamByValType();
    Align Alignment = Parameter.getParamAlign().valueOrOne();
    IRBuilder<> Builder(&Entry, Entry.begin());
    AllocaInst *Copy = Builder.CreateAlloca(Record);
    Copy->setAlignment(Alignment);
    Parameter.replaceAllUsesWith(Copy);
    Builder.SetInsertPoint(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
    Builder.CreateMemCpy(Copy, Alignment, &Parameter, Alignment, Layout.getTypeAllocSize(Record));
  }
}

static bool neverChanges(const Value *Object) {
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return Global->isConstant() && Global->getAddressSpace() != SharedSpace;
  const auto *Parameter = dyn_cast<Argument>(Object);
  return Parameter && Parameter->hasByValAttr();
}

bool forwardCopies(Function &Kernel) {
  const DataLayout &Layout = Kernel.getParent()->getDataLayout();
  BasicBlock &Entry = Kernel.getEntryBlock();
  bool Changed = false;
  for (AllocaInst *Variable : variablesOf(Kernel)) {
    SmallVector<MemTransferInst *> Writes;
    if (!isOnlyRead(Variable, Writes) || Writes.size() != 1) continue;
    MemTransferInst *Copy = Writes[0];
    auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
    APInt Offset(64, 0);
    Value *Object = Copy->getRawSource()->stripAndAccumulateConstantOffsets(Layout, Offset, true);
    if (Copy->getRawDest() != Variable || !Length || !neverChanges(Object) ||
        Length->getZExtValue() != Layout.getTypeAllocSize(Variable->getAllocatedType()) ||
        Copy->getSourceAlign().valueOrOne() < Variable->getAlign())
      continue;
    Copy->eraseFromParent();
    IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
    Value *Original = Builder.CreateAddrSpaceCast(Object, Variable->getType());
    Variable->replaceAllUsesWith(Builder.CreateInBoundsPtrAdd(Original, Builder.getInt(Offset)));
    Variable->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

} // namespace smem
