#include "host/KernelTables.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smem::host {

static const ConstantArray *entriesOf(HostModule &Host, const Value *Table) {
  const auto *Global = dyn_cast<GlobalVariable>(Table);
  if (!Global || !Global->isConstant() || !Global->hasDefinitiveInitializer()) return nullptr;
  const auto *Entries = dyn_cast<ConstantArray>(Global->getInitializer());
  const auto LeadsToKernel = [&](const Use &Entry) {
    const Function *Source = Host.sourceOf(Entry.get());
    return Source && (Source->IsKernel || Source->LeadsToKernel);
  };
  return Entries && Entries->getNumOperands() <= SMEM_HOST_MAX_ELEMENTS &&
                 any_of(Entries->operands(), LeadsToKernel)
             ? Entries
             : nullptr;
}

static bool onlyLoadsEntry(const User *By, const ConstantArray &Entries) {
  const auto *Entry = dyn_cast<GetElementPtrInst>(By);
  return Entry && Entry->getSourceElementType() == Entries.getType() &&
         Entry->getNumIndices() == 2 && isa<Constant>(Entry->getOperand(1)) &&
         cast<Constant>(Entry->getOperand(1))->isNullValue() &&
         all_of(Entry->users(), [](const User *Load) {
           return isa<LoadInst>(Load) && Load->getType()->isPointerTy();
         });
}

// An index outside the array is undefined, and picks nothing.
static void expand(GetElementPtrInst &Entry, const ConstantArray &Entries) {
  IRBuilder<> Builder(&Entry);
  Value *Index = Entry.getOperand(2);
  Value *Choice = Constant::getNullValue(Builder.getPtrTy());
  for (const Use &One : Entries.operands())
    Choice = Builder.CreateSelect(
        Builder.CreateICmpEQ(Index, ConstantInt::get(Index->getType(), One.getOperandNo())), One,
        Choice);
  for (User *Load : make_early_inc_range(Entry.users())) {
    Load->replaceAllUsesWith(Choice);
    cast<Instruction>(Load)->eraseFromParent();
  }
  Entry.eraseFromParent();
}

// Clang fills a local array by one copy from a constant.
static void expandLocal(MemCpyInst &Copy, const ConstantArray &Entries) {
  auto *Local = dyn_cast<AllocaInst>(Copy.getRawDest());
  const auto IsHarmless = [&](const User *By) {
    return By == &Copy || cast<Instruction>(By)->isLifetimeStartOrEnd() ||
           onlyLoadsEntry(By, Entries);
  };
  const auto *Bytes = dyn_cast<ConstantInt>(Copy.getLength());
  if (!Local || !Bytes ||
      Bytes->getZExtValue() !=
          Copy.getModule()->getDataLayout().getTypeAllocSize(Entries.getType()) ||
      !all_of(Local->users(), IsHarmless))
    return;
  for (User *By : make_early_inc_range(Local->users()))
    if (auto *Entry = dyn_cast<GetElementPtrInst>(By)) expand(*Entry, Entries);
  Copy.eraseFromParent();
}

void expandKernelTables(HostModule &Host, llvm::Function &Code) {
  SmallSetVector<GlobalVariable *, 2> Tables;
  for (Instruction &Inst : instructions(Code))
    for (Value *Operand : Inst.operands())
      if (entriesOf(Host, Operand)) Tables.insert(cast<GlobalVariable>(Operand));
  for (GlobalVariable *Table : Tables) {
    const ConstantArray &Entries = *entriesOf(Host, Table);
    for (User *By : make_early_inc_range(Table->users())) {
      if (!isa<Instruction>(By) || cast<Instruction>(By)->getFunction() != &Code) continue;
      if (onlyLoadsEntry(By, Entries))
        expand(*cast<GetElementPtrInst>(By), Entries);
      else if (auto *Copy = dyn_cast<MemCpyInst>(By))
        expandLocal(*Copy, Entries);
    }
    // The kernels of a table that is left count as launched from anywhere. A static one is left,
    // since code that is not in this module may use it.
    if (!Table->use_empty() || !Table->hasPrivateLinkage()) continue;
    auto *Contents = cast<ConstantArray>(Table->getInitializer());
    Table->setInitializer(Constant::getNullValue(Contents->getType()));
    if (Contents->use_empty()) Contents->destroyConstant();
  }
}

} // namespace smem::host
