#include "device/Reach.h"

#include "device/Source.h"
#include "import/calls.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

ReachMap::ReachMap(Module &Module, ArrayRef<Function *> Kernels, bool Linked)
    : Kernels(Kernels.begin(), Kernels.end()) {
  for (GlobalVariable &Variable : Module.globals()) {
    DenseSet<const Value *> Seen;
    if (Variable.getAddressSpace() == SharedSpace)
      Shared.push_back(&Variable);
    else if (Variable.hasInitializer())
      add(Direct[&Variable], Variable.getInitializer(), Seen);
  }
  for (GlobalAlias &Alias : Module.aliases()) {
    DenseSet<const Value *> Seen;
    add(Direct[&Alias], Alias.getAliasee(), Seen);
  }
  for (Function &Function : Module) {
    if (Function.isDeclaration()) continue;
    scan(Function);
    if (this->Kernels.contains(&Function)) continue;
    bool HasAddress = Function.hasAddressTaken();
    if (HasAddress) AddressTaken.push_back(&Function);
    if (Linked && (HasAddress || !Function.isDiscardableIfUnused())) Exported.push_back(&Function);
  }
}

void ReachMap::add(Uses &Into, Value *Operand, DenseSet<const Value *> &Seen) {
  if (!isa<Constant>(Operand) || isa<ConstantData>(Operand) || !Seen.insert(Operand).second) return;
  if (auto *Global = dyn_cast<GlobalValue>(Operand))
    Into.Globals.push_back(Global);
  else
    for (Value *Inner : cast<Constant>(Operand)->operands()) add(Into, Inner, Seen);
}

// Assembly can name an object or call a function by its symbol.
static SmallVector<GlobalValue *> namedIn(StringRef Assembly, Module &Module) {
  auto IsPartOfName = [](char C) { return isAlnum(C) || StringRef("_.%$").contains(C); };
  SmallVector<GlobalValue *> Named;
  while (!(Assembly = Assembly.drop_until(IsPartOfName)).empty()) {
    StringRef Word = Assembly.take_while(IsPartOfName);
    Assembly = Assembly.drop_front(Word.size());
    if (GlobalValue *Global = Module.getNamedValue(Word)) Named.push_back(Global);
  }
  return Named;
}

void ReachMap::scan(Function &Function) {
  Uses &Into = Direct[&Function];
  DenseSet<const Value *> Seen;
  for (Instruction &Inst : instructions(Function)) {
    for (Value *Operand : Inst.operands()) add(Into, Operand, Seen);
    auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call) continue;
    if (auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
      for (GlobalValue *Global : namedIn(Assembly->getAsmString(), *Function.getParent()))
        add(Into, Global, Seen);
      Into.Waits |= smem_text_may_wait(std::string(Assembly->getAsmString()).c_str());
    } else if (llvm::Function *Callee = Call->getCalledFunction()) {
      Into.Waits |= Callee->isIntrinsic() && Callee->isConvergent() &&
                    smem_text_may_wait(Callee->getName().str().c_str());
      Into.CallsOutside |= (Callee->isDeclaration() || Callee->isInterposable()) &&
                           !Callee->isIntrinsic() && !isKnown(*Callee);
    } else {
      Into.CallsPointer = true;
    }
  }
}

Reach ReachMap::from(const GlobalValue &Root) const {
  Reach Result;
  DenseSet<const GlobalValue *> Seen = {&Root};
  SmallVector<const GlobalValue *> Pending = {&Root};
  bool CallsPointer = false, CallsOutside = false;
  auto Visit = [&](const GlobalValue *Global) {
    // A kernel that is launched from the device has shared memory of its own.
    if (!Kernels.contains(Global) && Seen.insert(Global).second) Pending.push_back(Global);
  };
  auto Drain = [&](Reach::Objects &Objects) {
    while (!Pending.empty()) {
      const GlobalValue *User = Pending.pop_back_val();
      Result.HasChecks |= User->getName() == "__smem_check" || User->getName() == "__smem_requires";
      Result.UsesLibrary |=
          is_contained({"__smem_check", "__smem_owned", "__smem_uniform"}, User->getName());
      auto Found = Direct.find(User);
      if (Found == Direct.end()) continue;
      Result.Waits |= Found->second.Waits;
      CallsPointer |= Found->second.CallsPointer;
      CallsOutside |= Found->second.CallsOutside;
      for (GlobalValue *Global : Found->second.Globals) {
        auto *Object = dyn_cast<GlobalVariable>(Global);
        if (!Object || Object->getAddressSpace() != SharedSpace) {
          Visit(Global);
          continue;
        }
        auto &Users = Objects[Object];
        if (auto *Function = dyn_cast<llvm::Function>(User)) Users.push_back(Function);
      }
    }
  };
  Drain(Result.Named);
  if (CallsPointer || CallsOutside) {
    for_each(AddressTaken, Visit);
    for_each(Exported, Visit);
    Drain(Result.Possible);
  }
  return Result;
}

} // namespace smem
