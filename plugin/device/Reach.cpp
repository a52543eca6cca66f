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
    if (Function.hasAddressTaken()) AddressTaken.push_back(&Function);
    if (Linked && Function.hasExternalLinkage()) Exported.push_back(&Function);
  }
}

void ReachMap::add(Uses &Into, Value *Operand, DenseSet<const Value *> &Seen) {
  if (!isa<Constant>(Operand) || isa<ConstantData>(Operand) || !Seen.insert(Operand).second) return;
  if (auto *Global = dyn_cast<GlobalValue>(Operand))
    Into.Globals.push_back(Global);
  else
    for (Value *Inner : cast<Constant>(Operand)->operands()) add(Into, Inner, Seen);
}

static bool mentions(StringRef Assembly, StringRef Symbol) {
  auto IsPartOfName = [](char C) { return isAlnum(C) || C == '_' || C == '.' || C == '%'; };
  for (size_t At = Assembly.find(Symbol); At != StringRef::npos;
       At = Assembly.find(Symbol, At + 1)) {
    size_t End = At + Symbol.size();
    if ((!At || !IsPartOfName(Assembly[At - 1])) &&
        (End == Assembly.size() || !IsPartOfName(Assembly[End])))
      return true;
  }
  return false;
}

void ReachMap::scan(Function &Function) {
  Uses &Into = Direct[&Function];
  DenseSet<const Value *> Seen;
  for (Instruction &Inst : instructions(Function)) {
    for (Value *Operand : Inst.operands()) add(Into, Operand, Seen);
    auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call) continue;
    if (auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
      for (GlobalVariable *Object : Shared)
        if (mentions(Assembly->getAsmString(), Object->getName())) add(Into, Object, Seen);
    } else if (llvm::Function *Callee = Call->getCalledFunction()) {
      Into.CallsOutside |= Callee->isDeclaration() && !Callee->isIntrinsic() &&
                           !smem_is_known_function(Callee->getName().str().c_str());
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
