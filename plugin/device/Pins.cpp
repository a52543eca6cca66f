#include "device/Pins.h"

#include "device/Callees.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <string>

using namespace llvm;

namespace smem {

void Pins::add(const smem_kernel &Kernel, const smem_pins &Found) {
  if (Found.assembly.count || Found.promises.count) Kernels.insert(Kernel.symbol);
  for (const char *Text : ArrayRef(Found.assembly.items, Found.assembly.count))
    Assembly.insert(Text);
  for (const smem_promise &Promise : ArrayRef(Found.promises.items, Found.promises.count)) {
    if (Promise.kind == SMEM_PROMISE_RESTRICT)
      Helpers[Promise.symbol].Parameters.insert(Promise.parameter);
    else
      Helpers[Promise.symbol].LosesPurity = true;
  }
}

static const InlineAsm *assemblyOf(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallInst>(&Inst);
  return Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
}

bool Pins::changes(const Function &Function) const {
  return Helpers.contains(Function.getName()) ||
         any_of(instructions(Function), [&](const Instruction &Inst) {
           return assemblyOf(Inst) && Assembly.contains(assemblyOf(Inst)->getAsmString());
         });
}

static void clobberMemory(CallInst &Call, const InlineAsm &Old) {
  std::string Constraints(Old.getConstraintString());
  if (!StringRef(Constraints).contains("~{memory}"))
    Constraints += Constraints.empty() ? "~{memory}" : ",~{memory}";
  Call.setCalledOperand(InlineAsm::get(Old.getFunctionType(), Old.getAsmString(), Constraints,
                                       /*hasSideEffects=*/true));
  Call.removeFnAttr(Attribute::Memory);
}

void Pins::pin(Function &Function, StringRef Symbol) const {
  Helper Withdrawn = Helpers.lookup(Symbol);
  for (Argument &Parameter : Function.args())
    if (Withdrawn.Parameters.contains(Parameter.getArgNo()))
      Parameter.removeAttr(Attribute::NoAlias);
  if (Withdrawn.LosesPurity) {
    Function.removeFnAttr(Attribute::Memory);
    for (User *Use : Function.users())
      if (auto *Call = dyn_cast<CallInst>(Use); Call && Call->getCalledFunction() == &Function)
        Call->removeFnAttr(Attribute::Memory);
  }
  for (Instruction &Inst : instructions(Function))
    if (const InlineAsm *Old = assemblyOf(Inst); Old && Assembly.contains(Old->getAsmString()))
      clobberMemory(cast<CallInst>(Inst), *Old);
}

static void addCallers(FunctionSet &Functions, const FunctionSet &Among) {
  for (size_t Next = 0; Next < Functions.size(); ++Next)
    for (User *Use : Functions[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(Use); Call && Among.contains(Call->getFunction()))
        Functions.insert(Call->getFunction());
}

void Pins::apply(Module &Module, function_ref<bool(const Function &)> IsKernel) const {
  if (empty()) return;
  SmallVector<Function *> Pinned, Others;
  for (Function &Kernel : Module)
    if (!Kernel.isDeclaration() && (Kernels.contains(Kernel.getName()) || IsKernel(Kernel)))
      (Kernels.contains(Kernel.getName()) ? Pinned : Others).push_back(&Kernel);
  FunctionSet Reached = calledFrom(Pinned), Foreign = calledFrom(Others), Changed;
  for (Function *Candidate : Reached)
    if (changes(*Candidate)) Changed.insert(Candidate);
  addCallers(Changed, Reached);

  DenseMap<Function *, Function *> Copies;
  for (Function *Original : Changed) {
    if (!Foreign.contains(Original) || Original->hasAddressTaken() || Original->isInterposable() ||
        IsKernel(*Original))
      continue;
    ValueToValueMapTy Map;
    Function *Copy = Copies[Original] = CloneFunction(Original, Map);
    Copy->setName(Original->getName() + "_pinned");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(nullptr);
  }
  auto Own = [&](Function *Original) {
    Function *Copy = Copies.lookup(Original);
    return Copy ? Copy : Original;
  };
  for (Function *Original : Changed)
    for (Instruction &Inst : instructions(*Own(Original)))
      if (auto *Call = dyn_cast<CallInst>(&Inst); Call && Call->getCalledFunction())
        Call->setCalledFunction(Own(Call->getCalledFunction()));
  for (Function *Original : Changed) pin(*Own(Original), Original->getName());
}

} // namespace smem
