#include "device/Callees.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

// A call through a pointer or an alias may reach any function whose address is taken.
FunctionSet calledFrom(ArrayRef<Function *> Roots) {
  FunctionSet Functions(Roots.begin(), Roots.end());
  bool CallsPointer = false;
  for (size_t Next = 0; Next < Functions.size(); ++Next)
    for (Instruction &Inst : instructions(*Functions[Next])) {
      auto *Call = dyn_cast<CallInst>(&Inst);
      if (!Call || Call->isInlineAsm()) continue;
      if (Function *Callee = Call->getCalledFunction()) {
        if (!Callee->isDeclaration()) Functions.insert(Callee);
      } else if (!CallsPointer) {
        CallsPointer = true;
        for (Function &Target : *Call->getModule())
          if (!Target.isDeclaration() && Target.hasAddressTaken()) Functions.insert(&Target);
      }
    }
  return Functions;
}

} // namespace smem
