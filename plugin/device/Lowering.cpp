// Only a kernel that gets checks or traps in its code, or shared bytes, is flattened. Any other
// keeps the code that Clang gave it, less the marks, so what is proved costs nothing.
#include "device/Lowering.h"

#include "Compat.h"
#include "device/BlockShape.h"
#include "device/Checks.h"
#include "device/Flatten.h"
#include "device/Generated.h"
#include "device/MarkCalls.h"
#include "device/Reach.h"
#include "device/Simplify.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace smem {

namespace {

// The real module, whose objects and parameters the verdict has described already.
class EmittedSource final : public Source {
public:
  explicit EmittedSource(Descriptions &Store) : Store(Store) {}

  const char *save(StringRef Text) override { return Store.Strings.save(Text).data(); }
  const char *nameOf(const GlobalValue &Global) override { return save(Global.getName()); }
  void describe(const GlobalVariable &, smem_object &) override {}
  void describe(smem_param &) override {}
  void describe(const DISubprogram &Function, smem_place &Place) override {
    Place.function = save(Function.getName());
    Place.in_library = Store.LibraryFunctions.contains(keyOf(Function));
  }

private:
  Descriptions &Store;
};

class Lowering {
public:
  Lowering(llvm::Module &Module, Decisions &Decided)
      : Module(Module), Decided(Decided), Names(Decided.Store),
        Flat(Decided.Architecture, /*KeepHelpers=*/true) {}

  void lower(Function &Kernel, const Decision &Decision);
  void checkMarks(Function &Root) { smem::checkMarks(Root, Flat, Names, Decided.Explains); }
  void checkConditions(Function &Kernel, const smem_enforcement &Changes);

private:
  std::string enforce(Function &Kernel, const Decision &Decision);
  std::string planChecks(Function &Kernel, const Decision &Decision, ImportedKernel &Emitted,
                         smem_result &Plan);
  std::string addChecks(Function &Kernel, const Decision &Decision);
  std::string overlap(Function &Kernel, const Decision &Decision);

  llvm::Module &Module;
  Decisions &Decided;
  EmittedSource Names;
  Flattener Flat;
};

} // namespace

// Given an assumption, LLVM would delete the checks that test it, and rewrite indices that were
// proved without it.
static void dropAssumptions(Function &Kernel) {
  for (Instruction &Inst : make_early_inc_range(instructions(Kernel))) {
    const Instruction *Previous = Inst.getPrevNode();
    if (isa<AssumeInst>(Inst))
      Inst.eraseFromParent();
    else if (isa<UnreachableInst>(Inst) && (!Previous || exitOf(*Previous) == SMEM_EXIT_JUMP))
      IRBuilder<>(&Inst).CreateIntrinsic(Intrinsic::trap, ArrayRef<Type *>(), {});
  }
}

static ImportedKernel withoutCode(const ImportedKernel &Checked) {
  ImportedKernel Copy;
  Copy.Kernel = Checked.Kernel;
  Copy.Kernel.inst_count = Copy.Kernel.block_count = Copy.Kernel.loop_count = 0;
  Copy.Kernel.generated = nullptr;
  Copy.ForChecks = true;
  Copy.Objects = Checked.Objects;
  Copy.Params = Checked.Params;
  Copy.publish();
  return Copy;
}

// This and the next return why they failed, or nothing.
std::string Lowering::planChecks(Function &Kernel, const Decision &Decision,
                                 ImportedKernel &Emitted, smem_result &Plan) {
  if (std::string Refusal = Flat.flatten(Kernel, Names); !Refusal.empty()) return Refusal;
  importKernel(Kernel, Names, Emitted);
  if (Emitted.Kernel.refusal) return Emitted.Kernel.refusal;
  if (!describeGenerated(Emitted, nullptr, Names)) return "there is not enough memory";
  if (Emitted.HasUnknownCall && !Decision.Checked.HasUnknownCall)
    return "it calls a function whose code is generated in another file";
  auto IsNew = [&](const smem_object &Object) {
    return !Decided.Store.Symbols.contains(Object.symbol);
  };
  if (any_of(Emitted.Objects, IsNew)) return "it has a shared object that the proof has not seen";
  const char *Problem = smem_plan_checks(Emitted.Arena.get(), &Emitted.Kernel, &Decided.Options,
                                         &Decision.Result, &Plan);
  return Problem ? Problem : "";
}

std::string Lowering::addChecks(Function &Kernel, const Decision &Decision) {
  ImportedKernel Emitted = withoutCode(Decision.Checked);
  smem_result Plan = Decision.Result;
  if (Decision.Changes.checks_inside)
    if (std::string Problem = planChecks(Kernel, Decision, Emitted, Plan); !Problem.empty())
      return Problem;

  Guards Tests(Decided.Explains);
  if (Plan.entry.count) {
    Instruction &Start = *Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    smem_check_code Entry = {Plan.entry, nullptr};
    Value *Holds = CheckWriter(Kernel, Emitted, Entry).valueBefore(Plan.entry.count - 1, Start);
    if (!Holds) return "the condition on its launch cannot be written as code";
    Tests.require(
        Holds, Start, Emitted.Kernel.place,
        Names.save(std::string("the launch: ") + (Plan.entry_text ? Plan.entry_text : "")));
  }
  CheckWriter Writer(Kernel, Emitted, Plan.check_code);
  for (const smem_runtime_check &Check : ArrayRef(Plan.checks.items, Plan.checks.count)) {
    if (Check.holds == SMEM_NONE) continue;
    Instruction &Before = *Emitted.Origins[Check.inst].Inst;
    Value *Holds = Writer.valueBefore(Check.holds, Before);
    if (!Holds) return std::string(Check.text) + " is computed where a check cannot get at it";
    if (Check.in_object || Check.on_claim) Writer.allowOutOfBounds(Before);
    Tests.require(Holds, Before, Check.place, Check.text);
  }
  Tests.branch();
  return {};
}

std::string Lowering::overlap(Function &Kernel, const Decision &Decision) {
  const smem_placement &Placement = Decision.Result.placement;
  LLVMContext &Context = Module.getContext();
  Type *Byte = Type::getInt8Ty(Context), *Bytes = ArrayType::get(Byte, Placement.total);
  auto *Pool = new GlobalVariable(Module, Bytes, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                  UndefValue::get(Bytes), Kernel.getName() + "_shared", nullptr,
                                  GlobalValue::NotThreadLocal, SharedSpace);
  Pool->setAlignment(MaybeAlign(Placement.alignment));
  ValueToValueMapTy Moves;
  SmallVector<GlobalVariable *> Moved;
  for (auto [Index, Object] : enumerate(Decision.Checked.Objects)) {
    GlobalVariable *Variable = Module.getNamedGlobal(Object.symbol);
    if (!Variable || Object.dynamic) continue;
    Constant *Offset = ConstantInt::get(Type::getInt64Ty(Context), Placement.offsets[Index]);
    Moved.push_back(Variable);
    Moves[Variable] = ConstantExpr::getInBoundsGetElementPtr(Byte, Pool, Offset);
  }
  ValueMapper Mapper(Moves, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges);
  for (Instruction &Inst : instructions(Kernel))
    for (Use &Operand : Inst.operands())
      if (auto *Old = dyn_cast<Constant>(Operand)) Operand = Mapper.mapConstant(*Old);
  Reach Left = ReachMap(Module, &Kernel, /*Linked=*/false).from(Kernel);
  for (GlobalVariable *Variable : Moved)
    if (Left.Named.contains(Variable))
      return "an object that 'release' moves has its address in a constant";
  return {};
}

std::string Lowering::enforce(Function &Kernel, const Decision &Decision) {
  const smem_enforcement &Changes = Decision.Changes;
  std::string Problem;
  if (Changes.checks_inside || Changes.checks_entry) Problem = addChecks(Kernel, Decision);
  if (Problem.empty() && !Changes.checks_inside && (Changes.overlaps || Changes.drops_assumptions))
    Problem = Flat.flatten(Kernel, Names);
  if (!Problem.empty()) return Problem;
  if (Changes.drops_assumptions) dropAssumptions(Kernel);
  return Changes.overlaps ? overlap(Kernel, Decision) : "";
}

static void refuse(Function &Kernel, const Twine &Problem) {
  Kernel.getContext().diagnose(DiagnosticInfoUnsupported(
      Kernel, "cannot enforce the proof of this kernel: " + Problem + " [smem-unproven]",
      DiagnosticLocation(Kernel.getSubprogram())));
}

void Lowering::lower(Function &Kernel, const Decision &Decision) {
  const auto &Block = Decision.Checked.Kernel.declared_block;
  if (Block[0]) requireBlock(Kernel, Block, Decision.UsesLibrary);
  if (std::string Problem = enforce(Kernel, Decision); !Problem.empty()) refuse(Kernel, Problem);
}

void Lowering::checkConditions(Function &Kernel, const smem_enforcement &Changes) {
  if (Changes.checks_conditions)
    checkMarks(Kernel);
  else if (Changes.checks_inside)
    checkUnseenMarks(Kernel, Names, Decided.Explains);
}

static bool isKernel(const Function &Candidate) {
  if (compat::KernelsHaveAttributes) return Candidate.getCallingConv() == CallingConv::PTX_Kernel;
  const NamedMDNode *Annotations = Candidate.getParent()->getNamedMetadata("nvvm.annotations");
  return Annotations && Candidate.isUsedByMetadata() &&
         any_of(Annotations->operands(), [&](const MDNode *Entry) {
           return Entry->getNumOperands() == 3 && Entry->getOperand(1).equalsStr("kernel") &&
                  mdconst::dyn_extract_or_null<Function>(Entry->getOperand(0)) == &Candidate;
         });
}

// Verdicts are matched to kernels by name, and none may slip through.
static void refuseUnseenKernels(Module &Module, const StringSet<> &Seen) {
  for (Function &Kernel : Module)
    if (!Kernel.isDeclaration() && !Seen.contains(Kernel.getName()) && isKernel(Kernel) &&
        !ReachMap(Module, &Kernel, /*Linked=*/false).from(Kernel).Named.empty())
      refuse(Kernel, "it is defined where the proof does not look");
}

static Function *definitionOf(Module &Module, StringRef Symbol) {
  Function *Found = Module.getFunction(Symbol);
  return Found && !Found->isDeclaration() ? Found : nullptr;
}

void annotateBlocks(Module &Module, const Decisions &Decided) {
  for (const std::unique_ptr<Decision> &Decision : Decided.Kernels) {
    const smem_kernel &Checked = Decision->Checked.Kernel;
    Function *Kernel = definitionOf(Module, Checked.symbol);
    if (Kernel && Checked.declared_block[0]) annotateBlock(*Kernel, Checked.declared_block);
  }
}

void lower(Module &Module, Decisions &Decided) {
  if (!Decided.Options.audit || !Decided.Kernels.empty())
    refuseUnseenKernels(Module, Decided.Store.Symbols);
  for (const auto &Raised : Decided.Store.RaisedAlignments)
    if (GlobalVariable *Array = Module.getNamedGlobal(Raised.first()))
      Array->setAlignment(std::max(Array->getAlign().valueOrOne(), Align(Raised.second)));
  for (StringRef Symbol : Decided.Store.WrittenArrays.keys())
    if (GlobalVariable *Array = Module.getNamedGlobal(Symbol)) Array->setConstant(false);
  Decided.Pinned.apply(Module, isKernel);
  {
    Lowering Pass(Module, Decided);
    for (const std::unique_ptr<Decision> &Decision : Decided.Kernels)
      if (Function *Kernel = definitionOf(Module, Decision->Checked.Kernel.symbol))
        Pass.lower(*Kernel, *Decision);
    // Last, since these may change helpers that the proved kernels inline.
    for (const std::unique_ptr<Decision> &Decision : Decided.Kernels)
      if (Function *Kernel = definitionOf(Module, Decision->Checked.Kernel.symbol))
        Pass.checkConditions(*Kernel, Decision->Changes);
    for (const char *Symbol : Decided.CheckedFunctions)
      if (Function *Exported = definitionOf(Module, Symbol)) Pass.checkMarks(*Exported);
  }
  removeMarks(Module);
  Decided.Kernels.clear();
}

} // namespace smem
