#include "device/MarkCalls.h"

#include "device/Callees.h"
#include "device/Checks.h"
#include "device/Flatten.h"
#include "device/Source.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <deque>

using namespace llvm;

namespace smem {

// The innermost place that is the user's own.
static smem_place placeOf(const Instruction &Inst, Source &Names) {
  smem_place Place{"", 0, 0, "", false, nullptr};
  for (const DILocation *At = Inst.getDebugLoc().get(); At; At = At->getInlinedAt()) {
    Place.file = Names.save(At->getFilename());
    Place.line = At->getLine();
    Names.describe(*At->getScope()->getSubprogram(), Place);
    if (!Place.in_library) break;
  }
  return Place;
}

static SmallVector<CallInst *> checkedMarks(Function &Root) {
  SmallVector<CallInst *> Marks;
  for (Function *Reached : calledFrom(&Root))
    for (Instruction &Inst : instructions(*Reached))
      if (auto *Call = dyn_cast<CallInst>(&Inst);
          Call &&
          is_contained({"__smem_check", "__smem_requires"}, Call->getCalledOperand()->getName()))
        Marks.push_back(Call);
  return Marks;
}

// On a copy, since an attempt that runs into a limit leaves a huge function behind.
static bool canInline(Function &Root, Flattener &Flat, Source &Names) {
  ValueToValueMapTy Map;
  Function *Trial = CloneFunction(&Root, Map);
  bool Fits = Flat.inlineAll(*Trial, Names).empty();
  Trial->eraseFromParent();
  return Fits;
}

static SmallVector<CallInst *> marksInCallees(Function &Root) {
  SmallVector<CallInst *> Marks = checkedMarks(Root);
  erase_if(Marks, [&](const CallInst *Mark) { return Mark->getFunction() == &Root; });
  return Marks;
}

static void guardMarks(ArrayRef<CallInst *> Marks, Source &Names, bool Explains) {
  std::deque<smem_place> Places;
  Guards Tests(Explains);
  for (CallInst *Mark : Marks)
    Tests.require(Mark->getArgOperand(0), *Mark, &Places.emplace_back(placeOf(*Mark, Names)),
                  Mark->getCalledOperand()->getName() == "__smem_check"
                      ? "an index or a parameter of the library"
                      : "a precondition");
  Tests.branch();
}

// Inlining keeps the checks out of helpers that proved kernels call too.
void checkMarks(Function &Root, Flattener &Flat, Source &Names, bool Explains) {
  if (!marksInCallees(Root).empty() && canInline(Root, Flat, Names)) Flat.inlineAll(Root, Names);
  guardMarks(checkedMarks(Root), Names, Explains);
}

void checkUnseenMarks(Function &Kernel, Source &Names, bool Explains) {
  guardMarks(marksInCallees(Kernel), Names, Explains);
}

void removeMarks(Module &Module) {
  for (StringRef Name : {"__smem_requires", "__smem_check", "__smem_uniform", "__smem_owned",
                         "__smem_release", "__smem_claim"}) {
    Function *Mark = Module.getFunction(Name);
    if (!Mark || !Mark->isDeclaration()) continue;
    for (User *Use : make_early_inc_range(Mark->users())) {
      auto *Call = dyn_cast<CallInst>(Use);
      if (!Call || Call->getCalledFunction() != Mark) continue;
      if (!Call->use_empty()) {
        if (Call->arg_empty() || Call->getArgOperand(0)->getType() != Call->getType()) continue;
        Call->replaceAllUsesWith(Call->getArgOperand(0));
      }
      Call->eraseFromParent();
    }
    if (Mark->use_empty()) Mark->eraseFromParent();
  }
}

} // namespace smem
