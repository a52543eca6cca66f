// What C++ leaves undefined, though real kernels do it and the guarantee does not exclude it.
#include "device/Simplify.h"

#include "import/calls.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace smem {

// The private module is generated with -fsanitize=return, whose check tells this `unreachable` from
// one that the user wrote.
static bool endsWithoutValue(BasicBlock &Block) {
  BasicBlock *Passed = nullptr, *Failed = nullptr;
  return match(Block.getTerminator(), m_Br(m_Zero(), Passed, Failed)) &&
         isa<UnreachableInst>(Passed->front()) &&
         match(&Failed->front(), m_Intrinsic<Intrinsic::ubsantrap>());
}

void supplyMissingReturn(Function &Function) {
  auto Last = find_if(Function, endsWithoutValue);
  if (Last == Function.end()) return;
  IRBuilder<> Builder(Last->getTerminator());
  Builder.CreateCall(
      Function.getParent()->getOrInsertFunction(SMEM_MISSING_RETURN, Builder.getVoidTy()));
  if (Type *Result = Function.getReturnType(); Result->isVoidTy())
    Builder.CreateRetVoid();
  else
    Builder.CreateRet(Builder.CreateFreeze(PoisonValue::get(Result)));
  Last->back().eraseFromParent();
}

// The hardware saturates at 16 bits or more, but LLVM takes the result to fit the narrower type.
static bool isNarrowConversion(const Instruction &Inst) {
  return isa<FPToSIInst, FPToUIInst>(Inst) &&
         std::min(Inst.getType()->getScalarSizeInBits(),
                  Inst.getOperand(0)->getType()->getScalarSizeInBits()) < 32;
}

// __builtin_clz(0) gives the width, which LLVM takes it to stay below.
static bool countsZerosOfNonZero(const Instruction &Inst) {
  return match(&Inst, m_Intrinsic<Intrinsic::ctlz>(m_Value(), m_One())) ||
         match(&Inst, m_Intrinsic<Intrinsic::cttz>(m_Value(), m_One()));
}

// LLVM takes its byte to be 0 or 1.
static bool isLoadedBool(const Instruction &Bit) {
  Instruction *Byte = nullptr;
  return match(&Bit, m_Trunc(m_Instruction(Byte))) && isa<LoadInst>(Byte) &&
         Byte->hasMetadata(LLVMContext::MD_range) && Bit.getType()->isIntegerTy(1);
}

bool mayBePoison(const Instruction &Inst) {
  return isNarrowConversion(Inst) || countsZerosOfNonZero(Inst) || isLoadedBool(Inst);
}

static void convertWide(CastInst &Narrow) {
  IRBuilder<> Builder(&Narrow);
  Type *Result = Narrow.getType();
  Value *Wide =
      Builder.CreateCast(Narrow.getOpcode(), Narrow.getOperand(0),
                         Result->getWithNewBitWidth(std::max(Result->getScalarSizeInBits(), 32U)));
  Narrow.replaceAllUsesWith(Builder.CreateTrunc(Builder.CreateFreeze(Wide), Result));
  Narrow.eraseFromParent();
}

void definePoison(Function &Kernel) {
  for (Instruction &Inst : make_early_inc_range(instructions(Kernel))) {
    if (isNarrowConversion(Inst)) {
      convertWide(cast<CastInst>(Inst));
    } else if (countsZerosOfNonZero(Inst)) {
      Inst.setOperand(1, ConstantInt::getFalse(Kernel.getContext()));
    } else if (isLoadedBool(Inst)) {
      Inst.dropPoisonGeneratingFlags();
      cast<LoadInst>(Inst.getOperand(0))->setMetadata(LLVMContext::MD_range, nullptr);
    }
  }
}

} // namespace smem
