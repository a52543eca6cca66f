#include "device/Pins.h"

#include "device/Import.h"
#include "device/Source.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

void Pins::findAssembly(const ImportedKernel &Imported) {
  for (auto [Id, From] : enumerate(Imported.Origins)) {
    const auto *Call = dyn_cast_or_null<CallInst>(From.Inst);
    const auto *Text = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    if (!Text || !Call->onlyReadsMemory()) continue;
    const smem_inst &Inst = Imported.Kernel.insts[Id];
    bool IsGlobalLoad = Inst.op == SMEM_OP_LOAD && !(Inst.flags & SMEM_SHARED_SPACE) &&
                        StringRef(Text->getAsmString()).contains(".global");
    bool Exchanges = smem_op_is(Inst.op, SMEM_KIND_EXCHANGE);
    if (smem_op_has_effect(Inst.op) && !IsGlobalLoad && !Exchanges)
      Assembly.insert(Text->getAsmString());
  }
}

static bool hasSharedOperand(const Instruction &Inst) {
  SmallVector<const Value *> Objects;
  for (const Value *Operand : Inst.operand_values())
    if (Operand->getType()->isPointerTy())
      getUnderlyingObjects(Operand, Objects, nullptr, /*MaxLookup=*/64);
  return any_of(Objects, [](const Value *Object) {
    return Object->getType()->getPointerAddressSpace() == SharedSpace;
  });
}

// Inlining turns each `__restrict__` parameter into a scope, in a domain named after its function.
void Pins::findHelpers(const Function &Flat) {
  SmallPtrSet<const Metadata *, 4> HasBarrier, HasAccess;
  for (const Instruction &Inst : instructions(Flat)) {
    const auto *Call = dyn_cast<CallInst>(&Inst);
    const MDNode *Outside = Inst.getMetadata(LLVMContext::MD_noalias);
    if (Outside && Call && Call->isConvergent())
      HasBarrier.insert(Outside->op_begin(), Outside->op_end());
    const MDNode *Inside = Inst.getMetadata(LLVMContext::MD_alias_scope);
    if (Inside && hasSharedOperand(Inst)) HasAccess.insert(Inside->op_begin(), Inside->op_end());
  }
  for (const Metadata *Scope : HasAccess) {
    const auto *Domain = cast<MDNode>(cast<MDNode>(Scope)->getOperand(1));
    const auto *Name = dyn_cast<MDString>(Domain->operands().back());
    if (Name && HasBarrier.contains(Scope)) Helpers.insert(Name->getString());
  }
}

void Pins::find(const Function &Flat, const ImportedKernel &Imported) {
  if (none_of(Imported.Objects, [](const smem_object &Object) { return Object.annotated; })) return;
  findAssembly(Imported);
  findHelpers(Flat);
}

void Pins::apply(Module &Module) const {
  if (empty()) return;
  for (Function &Function : Module) {
    if (Helpers.contains(Function.getName()))
      for (Argument &Parameter : Function.args()) Parameter.removeAttr(Attribute::NoAlias);
    for (Instruction &Inst : instructions(Function)) {
      auto *Call = dyn_cast<CallInst>(&Inst);
      auto *Old = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
      if (!Old || !Assembly.contains(Old->getAsmString())) continue;
      Call->setCalledOperand(InlineAsm::get(Old->getFunctionType(), Old->getAsmString(),
                                            Old->getConstraintString(), /*hasSideEffects=*/true));
      Call->removeFnAttr(Attribute::Memory);
    }
  }
}

} // namespace smem
