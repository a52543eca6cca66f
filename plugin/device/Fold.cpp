// LLVM's passes assume that there are no races and no undefined values, so these few steps stand in
// for them. None looks at memory other than constants, and none exploits `undef`.
#include "device/Simplify.h"

#include "device/ImportRegisters.h"
#include "device/Source.h"
#include "import/calls.h"
#include "import/space_tests.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace smem {

static Value *foldCall(CallInst &Call, unsigned Architecture) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Call.arg_empty()) return nullptr;
  StringRef Name = Callee->getName(), Text;
  if (Name.starts_with("llvm.expect")) return Call.getArgOperand(0);
  if ((Name == "__nvvm_reflect" || Name == "llvm.nvvm.reflect") &&
      getConstantStringInfo(Call.getArgOperand(0)->stripPointerCasts(), Text) &&
      Text == "__CUDA_ARCH")
    return ConstantInt::get(Call.getType(), 10 * uint64_t{Architecture});
  return nullptr;
}

static Value *foldValue(Instruction &Inst, const SimplifyQuery &Query, unsigned Architecture) {
  if (auto *Call = dyn_cast<CallInst>(&Inst)) {
    if (Value *Known = foldCall(*Call, Architecture)) return Known;
    if (!isa<IntrinsicInst>(Call) || !Call->doesNotAccessMemory()) return nullptr;
  }
  if (auto *Load = dyn_cast<LoadInst>(&Inst)) {
    const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand()));
    if (!Global || Global->getAddressSpace() == SharedSpace) return nullptr;
  }
  // Building and taking apart aggregates is all that may look through an undefined operand.
  if (auto *Extract = dyn_cast<ExtractValueInst>(&Inst))
    if (Value *Inserted = FindInsertedValue(Extract->getAggregateOperand(), Extract->getIndices()))
      return Inserted;
  if (any_of(Inst.operands(), [](const Use &Operand) { return isa<UndefValue>(Operand); }))
    return nullptr;
  return simplifyInstruction(&Inst, Query);
}

static bool isDroppable(const Instruction &Inst) {
  if (const auto *Load = dyn_cast<LoadInst>(&Inst)) {
    const Value *Object = getUnderlyingObject(Load->getPointerOperand());
    const auto *Global = dyn_cast<GlobalVariable>(Object);
    return Global ? Global->isConstant() && Global->getAddressSpace() != SharedSpace
                  : isa<AllocaInst>(Object);
  }
  if (isa<CallBase>(Inst)) return isa<IntrinsicInst>(Inst) && !Inst.mayReadOrWriteMemory();
  return true;
}

static bool removeDeadValues(ArrayRef<BasicBlock *> Order) {
  bool Changed = false;
  for (BasicBlock *Block : reverse(Order))
    for (Instruction &Inst : make_early_inc_range(reverse(*Block)))
      if (Inst.use_empty() && !isa<AssumeInst>(Inst) && isDroppable(Inst) &&
          isInstructionTriviallyDead(&Inst)) {
        Inst.eraseFromParent();
        Changed = true;
      }
  return Changed;
}

static bool foldOnce(Function &Function, unsigned Architecture) {
  SimplifyQuery Query = SimplifyQuery(Function.getParent()->getDataLayout()).getWithoutUndef();
  ReversePostOrderTraversal<llvm::Function *> Traversal(&Function);
  SmallVector<BasicBlock *> Order(Traversal.begin(), Traversal.end());
  bool Changed = false;
  for (BasicBlock *Block : Order) {
    // Leaving dead blocks at once lets a chain of constant conditions fold in one round.
    if (!Block->isEntryBlock() && pred_empty(Block)) {
      changeToUnreachable(Block->getTerminator(), /*PreserveLCSSA=*/true);
      continue;
    }
    for (Instruction &Inst : *Block) {
      if (Inst.use_empty()) continue;
      Value *Simpler = foldValue(Inst, Query, Architecture);
      if (!Simpler || Simpler == &Inst ||
          (isa<UndefValue>(Simpler) && !isa<ExtractValueInst>(Inst)))
        continue;
      Inst.replaceAllUsesWith(Simpler);
      Changed = true;
    }
    // Of any other switch, LLVM would drop a default that is unreachable, and with it the trap.
    auto *Switch = dyn_cast<SwitchInst>(Block->getTerminator());
    if (!Switch || isa<ConstantInt>(Switch->getCondition()))
      Changed |= ConstantFoldTerminator(Block);
  }
  removeDeadValues(Order);
  Changed |= EliminateUnreachableBlocks(Function);
  return Changed;
}

bool foldConstants(Function &Function, unsigned Architecture) {
  constexpr unsigned MaxRounds = 16;
  unsigned Round = 0;
  while (Round < MaxRounds && foldOnce(Function, Architecture)) ++Round;
  for (BasicBlock &Block : make_early_inc_range(Function)) MergeBlockIntoPredecessor(&Block);
  return Round > 0;
}

// The variable in which Clang notes where to go on after a clean-up.
static bool isCleanupSlot(const AllocaInst &Slot) {
  return all_of(Slot.users(), [&](const User *U) {
    if (const auto *Store = dyn_cast<StoreInst>(U))
      return isa<ConstantInt>(Store->getValueOperand()) &&
             Store->getValueOperand()->getType() == Slot.getAllocatedType();
    return isa<LoadInst>(U) && U->getType() == Slot.getAllocatedType() && U->hasOneUse() &&
           isa<SwitchInst>(U->user_back());
  });
}

static BasicBlock *destinationWith(BasicBlock *Block, const AllocaInst &Slot,
                                   const ConstantInt *Choice) {
  constexpr unsigned MaxSteps = 64;
  for (unsigned Step = 0; Step < MaxSteps; ++Step) {
    BasicBlock *Next = nullptr;
    auto *Load = dyn_cast<LoadInst>(&Block->front());
    if (isa<BranchInst>(Block->front()))
      Next = Block->getSingleSuccessor();
    else if (Load && Load->getPointerOperand() == &Slot && Load->getNextNode() == Load->user_back())
      Next = cast<SwitchInst>(Load->user_back())->findCaseValue(Choice)->getCaseSuccessor();
    if (!Next || isa<PHINode>(Next->front())) break;
    Block = Next;
  }
  return Block;
}

void skipEmptyCleanups(Function &Function) {
  for (Instruction &Inst : make_early_inc_range(instructions(Function)))
    if (Inst.isLifetimeStartOrEnd()) Inst.eraseFromParent();
  for (BasicBlock &Block : make_early_inc_range(Function)) MergeBlockIntoPredecessor(&Block);
  for (Instruction &Inst : Function.getEntryBlock()) {
    auto *Slot = dyn_cast<AllocaInst>(&Inst);
    if (!Slot || !isCleanupSlot(*Slot)) continue;
    for (User *U : Slot->users()) {
      auto *Store = dyn_cast<StoreInst>(U);
      auto *Jump = Store ? dyn_cast<BranchInst>(Store->getNextNode()) : nullptr;
      if (!Jump || Jump->isConditional() || isa<PHINode>(Jump->getSuccessor(0)->front())) continue;
      const auto *Choice = cast<ConstantInt>(Store->getValueOperand());
      Jump->setSuccessor(0, destinationWith(Jump->getSuccessor(0), *Slot, Choice));
    }
  }
  EliminateUnreachableBlocks(Function);
}

// One test for each destination, in the order written.
static void lowerSwitch(SwitchInst &Switch) {
  BasicBlock *Origin = Switch.getParent(), *Default = Switch.getDefaultDest();
  MapVector<BasicBlock *, SmallVector<ConstantInt *, 1>> Cases;
  for (auto Case : Switch.cases())
    if (Case.getCaseSuccessor() != Default)
      Cases[Case.getCaseSuccessor()].push_back(Case.getCaseValue());
  IRBuilder<> Builder(&Switch);
  auto Redirect = [&](BasicBlock *To) {
    for (PHINode &Phi : To->phis()) {
      Value *Incoming = Phi.getIncomingValueForBlock(Origin);
      Phi.removeIncomingValueIf([&](unsigned I) { return Phi.getIncomingBlock(I) == Origin; },
                                /*DeletePHIIfEmpty=*/false);
      Phi.addIncoming(Incoming, Builder.GetInsertBlock());
    }
  };
  for (auto &[To, Values] : Cases) {
    Value *Matches = nullptr;
    for (ConstantInt *Case : Values) {
      Value *Equal = Builder.CreateICmpEQ(Switch.getCondition(), Case);
      Matches = Matches ? Builder.CreateOr(Matches, Equal) : Equal;
    }
    auto *Next = BasicBlock::Create(Origin->getContext(), "", Origin->getParent());
    Builder.CreateCondBr(Matches, To, Next);
    Redirect(To);
    Builder.SetInsertPoint(Next);
  }
  Builder.CreateBr(Default);
  Redirect(Default);
  Switch.eraseFromParent();
}

void lowerSwitches(Function &Function) {
  for (BasicBlock &Block : Function)
    if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator())) lowerSwitch(*Switch);
}

smem_exit exitOf(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallInst>(&Inst);
  if (!Call) return SMEM_EXIT_JUMP;
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return isRemovable(*Call) ? SMEM_EXIT_JUMP
                              : smem_assembly_exit(std::string(Assembly->getAsmString()).c_str());
  const Function *Callee = Call->getCalledFunction();
  return Callee ? smem_function_exit(Callee->getName().str().c_str()) : SMEM_EXIT_JUMP;
}

bool isSpaceTest(const Instruction &Inst) {
  const auto *Call = dyn_cast<IntrinsicInst>(&Inst);
  return Call && smem_is_space_test(Call->getCalledFunction()->getName().str().c_str());
}

void endBlocksAtExits(Function &Function) {
  for (BasicBlock &Block : Function)
    for (Instruction &Inst : Block)
      if (exitOf(Inst) != SMEM_EXIT_JUMP) {
        changeToUnreachable(Inst.getNextNode());
        break;
      }
}

} // namespace smem
