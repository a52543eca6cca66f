// PTX has as many registers as it wants, so two values share one only where the back end removes a
// copy between them: at a phi, or between an output and the input that is tied to it.
#include "device/ImportRegisters.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

#include <string>

using namespace llvm;

namespace smem {

using ValueSet = SmallSetVector<const Value *, 16>;

static const InlineAsm *assemblyOf(const Value *Statement) {
  const auto *Call = dyn_cast<CallInst>(Statement);
  return Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
}

bool isRemovable(const CallInst &Assembly) {
  return !assemblyOf(&Assembly)->hasSideEffects() && Assembly.onlyReadsMemory();
}

static void addResult(const Value &Statement, unsigned Output, ValueSet &Copies) {
  if (!Statement.getType()->isStructTy()) Copies.insert(&Statement);
  for (const User *Reader : Statement.users())
    if (const auto *Part = dyn_cast<ExtractValueInst>(Reader); Part && *Part->idx_begin() == Output)
      Copies.insert(Part);
}

// For each output, the argument that is tied to it, or null.
static SmallVector<const Value *> tiesOf(const CallInst &Statement) {
  SmallVector<const Value *> Ties;
  unsigned Next = 0;
  for (const InlineAsm::ConstraintInfo &Operand : assemblyOf(&Statement)->ParseConstraints()) {
    if (!Operand.hasArg()) {
      if (Operand.Type == InlineAsm::isOutput) Ties.push_back(nullptr);
      continue;
    }
    const Value *Argument = Statement.getArgOperand(Next++);
    size_t Output = 0;
    if (!Operand.Codes.empty() && !StringRef(Operand.Codes[0]).getAsInteger(10, Output) &&
        Output < Ties.size())
      Ties[Output] = Argument;
  }
  return Ties;
}

// The optimiser may turn any of these into a phi, or into its operand.
static bool isCopy(const Value *Merge) { return isa<PHINode, SelectInst, FreezeInst>(Merge); }

// Adds the values that copies connect with these. False if there are too many.
static bool followCopies(ValueSet &Copies) {
  constexpr size_t MaxCopies = 256;
  for (size_t Next = 0; Next < Copies.size(); ++Next) {
    const Value *Held = Copies[Next];
    if (Copies.size() > MaxCopies) return false;
    if (isa<Constant>(Held)) continue;
    if (isCopy(Held)) Copies.insert(cast<User>(Held)->op_begin(), cast<User>(Held)->op_end());
    const auto *Part = dyn_cast<ExtractValueInst>(Held);
    if (const Value *Maker = Part ? Part->getAggregateOperand() : Held; assemblyOf(Maker))
      if (const Value *Tied = tiesOf(*cast<CallInst>(Maker))[Part ? *Part->idx_begin() : 0])
        Copies.insert(Tied);
    for (const User *Reader : Held->users()) {
      if (isCopy(Reader)) Copies.insert(Reader);
      if (!assemblyOf(Reader)) continue;
      for (auto [Output, Tied] : enumerate(tiesOf(*cast<CallInst>(Reader))))
        if (Tied == Held) addResult(*Reader, Output, Copies);
    }
  }
  return true;
}

// Whether the optimiser may find the two to be one value, since they are computed alike.
static bool areAlike(const Value *A, const Value *B, unsigned &Steps) {
  if (A == B) return true;
  const auto *X = dyn_cast<Instruction>(A), *Y = dyn_cast<Instruction>(B);
  if (!X || !Y || isa<AllocaInst>(X) || !X->isSameOperationAs(Y)) return false;
  if (!Steps) return true;
  --Steps;
  return all_of(zip(X->operands(), Y->operands()),
                [&](auto Pair) { return areAlike(std::get<0>(Pair), std::get<1>(Pair), Steps); });
}

SmallVector<uint64_t> overlapsOf(const CallInst &Assembly, unsigned Outputs) {
  constexpr unsigned MaxSteps = 16;
  SmallVector<uint64_t> Overlaps(Outputs + Assembly.arg_size());
  const InlineAsm &Text = *assemblyOf(&Assembly);
  // What only the last instruction writes comes after all reads.
  StringRef Earlier = StringRef(Text.getAsmString()).rtrim("; \t\n}");
  Earlier = Earlier.take_front(Earlier.rfind(';') + 1);
  const InlineAsm::ConstraintInfoVector Operands = Text.ParseConstraints();
  const SmallVector<const Value *> Ties = tiesOf(Assembly);
  for (unsigned Output = 0; Output < Outputs; ++Output) {
    if (Operands[Output].isEarlyClobber || !Earlier.contains("$" + std::to_string(Output)))
      continue;
    ValueSet Copies;
    addResult(Assembly, Output, Copies);
    if (Ties[Output]) Copies.insert(Ties[Output]);
    const bool IsComplete = followCopies(Copies);
    for (const Use &Input : Assembly.args()) {
      auto IsAlike = [&](const Value *Copy) {
        unsigned Steps = MaxSteps;
        return IsComplete ? areAlike(Copy, Input, Steps) : Copy->getType() == Input->getType();
      };
      if (any_of(Copies, IsAlike))
        Overlaps[Outputs + Input.getOperandNo()] |= uint64_t{1} << Output % 64;
    }
  }
  return Overlaps;
}

} // namespace smem
