// An instruction's place says which calls it was inlined through. Inlining also turns each
// `__restrict__` parameter into a scope, which says whether an access goes through it.
#include "device/Generated.h"

#include "device/Import.h"
#include "device/Source.h"
#include "ir/generated.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <algorithm>
#include <string>
#include <vector>

using namespace llvm;

namespace smem {

PromisingHelpers::PromisingHelpers(const Module &Module) {
  auto IsRestricted = [](const Argument &Parameter) { return Parameter.hasNoAliasAttr(); };
  for (const Function &Helper : Module) {
    if (Helper.isDeclaration() || isKnown(Helper) ||
        !(Helper.onlyReadsMemory() || any_of(Helper.args(), IsRestricted)))
      continue;
    if (Helper.getSubprogram())
      Traced[Helper.getSubprogram()] = &Helper;
    else
      Untraced.push_back(&Helper);
  }
}

namespace {

class Describer {
public:
  Describer(smem_arena *Arena, const PromisingHelpers *Helpers, Source &Names)
      : Arena(Arena), Helpers(Helpers), Names(Names) {}

  const smem_generated *describe(const ImportedKernel &Imported);

private:
  using Range = std::pair<smem_id, smem_id>;

  Range addPromises(const Function &Helper);
  void describeEffect(const Instruction &Inst, smem_generated_inst &Into);

  template <class Item> const Item *keep(ArrayRef<Item> Items) {
    Item *Copy = Items.empty() ? nullptr : SMEM_NEW(Arena, Item, Items.size());
    Exhausted |= !Items.empty() && !Copy;
    if (Copy) std::copy(Items.begin(), Items.end(), Copy);
    return Copy;
  }

  smem_arena *Arena;
  const PromisingHelpers *Helpers;
  Source &Names;
  bool Exhausted = false;
  std::vector<smem_promise> Promises;
  std::vector<std::string> Scopes; // the names that LLVM gives those
  DenseMap<std::pair<const DILocation *, const Function *>, Range> Calls;
};

} // namespace

Describer::Range Describer::addPromises(const Function &Helper) {
  smem_id First = Promises.size();
  auto Add = [&](smem_promise_kind Kind, uint32_t Parameter, const Twine &Scope) {
    Promises.push_back({Kind, Names.nameOf(Helper), Names.save(Helper.getName()), Parameter,
                        Helper.getSubprogram() != nullptr});
    Scopes.push_back(Scope.str());
  };
  if (Helper.onlyReadsMemory())
    Add(Helper.doesNotAccessMemory() ? SMEM_PROMISE_CONST : SMEM_PROMISE_PURE, 0, "");
  unsigned Used = 0;
  for (const Argument &Parameter : Helper.args())
    if (Parameter.hasNoAliasAttr() && !Parameter.use_empty())
      Add(SMEM_PROMISE_RESTRICT, Parameter.getArgNo(),
          Helper.getName() + ": argument " + Twine(Used++));
  return {First, Promises.size()};
}

static bool hasScope(const Instruction &Inst, unsigned Kind, StringRef Name) {
  const MDNode *List = Inst.getMetadata(Kind);
  return List && any_of(List->operands(), [&](const MDOperand &Scope) {
           return cast<MDNode>(Scope)->operands().back().equalsStr(Name);
         });
}

void Describer::describeEffect(const Instruction &Inst, smem_generated_inst &Into) {
  const auto *Call = dyn_cast<CallInst>(&Inst);
  if (const auto *Assembly = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr) {
    Into.assembly = Names.save(Assembly->getAsmString());
    Into.is_volatile = Assembly->hasSideEffects();
    Into.clobbers_memory = StringRef(Assembly->getConstraintString()).contains("~{memory}");
  }
  if (!Helpers || Helpers->Traced.empty()) return;
  SmallVector<smem_promise_use> Uses;
  for (const DILocation *At = Inst.getDebugLoc().get(); At && At->getInlinedAt();
       At = At->getInlinedAt()) {
    const Function *Helper = Helpers->Traced.lookup(At->getScope()->getSubprogram());
    if (!Helper) continue;
    auto [Known, IsNew] = Calls.try_emplace({At->getInlinedAt(), Helper});
    if (IsNew) Known->second = addPromises(*Helper);
    for (smem_id Id = Known->second.first; Id < Known->second.second; ++Id) {
      smem_parameter_use Use = SMEM_MAYBE_THROUGH;
      if (hasScope(Inst, LLVMContext::MD_noalias, Scopes[Id])) Use = SMEM_NOT_THROUGH;
      if (hasScope(Inst, LLVMContext::MD_alias_scope, Scopes[Id])) Use = SMEM_THROUGH;
      Uses.push_back({Id, Use});
    }
  }
  Into.promise_count = Uses.size();
  Into.promises = keep<smem_promise_use>(Uses);
}

const smem_generated *Describer::describe(const ImportedKernel &Imported) {
  std::vector<smem_generated_inst> Insts;
  DenseMap<const Instruction *, smem_id> Statements;
  for (auto [Id, From] : enumerate(Imported.Origins)) {
    smem_generated_inst &Described = Insts.emplace_back();
    Described.statement =
        From.Inst ? Statements.try_emplace(From.Inst, Id).first->second : SMEM_NONE;
    smem_op Op = Imported.Kernel.insts[Id].op;
    Described.is_result = From.Value && (Op != SMEM_OP_PHI || isa<PHINode>(From.Value));
    if (From.Inst && smem_op_has_effect(Op)) describeEffect(*From.Inst, Described);
  }
  if (Helpers)
    for (const Function *Helper : Helpers->Untraced) addPromises(*Helper);
  smem_generated All = {keep<smem_generated_inst>(Insts), static_cast<uint32_t>(Promises.size()),
                        keep<smem_promise>(Promises)};
  const smem_generated *Kept = keep<smem_generated>(All);
  return Exhausted ? nullptr : Kept;
}

bool describeGenerated(ImportedKernel &Imported, const PromisingHelpers *Helpers, Source &Names) {
  Imported.Kernel.generated = Describer(Imported.Arena.get(), Helpers, Names).describe(Imported);
  return Imported.Kernel.generated;
}

} // namespace smem
