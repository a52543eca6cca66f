#include "device/ModuleObjects.h"

#include "device/Import.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Module.h"

#include <algorithm>

using namespace llvm;

namespace smem {

static bool isDynamic(const GlobalVariable &Object) {
  Type *Type = Object.getValueType();
  return Object.isDeclaration() &&
         (!Type->isSized() || Object.getParent()->getDataLayout().getTypeAllocSize(Type).isZero());
}

ModuleObjects::ModuleObjects(ArrayRef<GlobalVariable *> Shared, bool Linked) : Linked(Linked) {
  for (auto [Position, Object] : enumerate(Shared)) {
    All[Object] = {Position, DynamicAlignment, 0};
    if (isDynamic(*Object))
      DynamicAlignment = std::max(DynamicAlignment, Object->getAlign().valueOrOne().value());
  }
}

void ModuleObjects::countKernel(const Reach &Reached) {
  for (const auto &Entry : Reached.Named) ++All[Entry.first].Kernels;
}

void ModuleObjects::describe(const Function &Kernel, const Reach &Reached,
                             ImportedKernel &Into) const {
  Into.sortObjects([&](const GlobalVariable *Object) { return All.lookup(Object).Position; });
  for (auto [Object, Variable] : zip(Into.Objects, Into.Variables)) {
    const auto Users = Reached.Named.lookup(Variable);
    const Facts Known = All.lookup(Variable);
    Object.internal = Variable->hasLocalLinkage();
    Object.in_helper = Users.size() != 1 || Users.front() != &Kernel;
    Object.in_other_kernels = Known.Kernels > 1;
    Object.alignment_before = Known.AlignmentBefore;
  }
  const auto IsStatic = [](const auto &Entry) { return !isDynamic(*Entry.first); };
  Into.Kernel.names_static_object =
      any_of(Reached.Named, IsStatic) || any_of(Reached.Possible, IsStatic);
  Into.Kernel.dynamic_alignment = DynamicAlignment;
  Into.Kernel.linked = Linked;
}

} // namespace smem
