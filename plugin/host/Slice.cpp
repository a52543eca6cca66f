#include "host/Slice.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace smem::host {

Flow::Flow(llvm::Function &Code, const Simplifier &Marks)
    : Code(Code), Dominators(Code), Loops(Dominators),
      Library(Triple(Code.getParent()->getTargetTriple())), LibraryInfo(Library), Assumptions(Code),
      Basic(Code.getParent()->getDataLayout(), Code, LibraryInfo, Assumptions, &Dominators),
      Aliases(LibraryInfo), Escapes(Dominators, &Loops) {
  for (Loop *Outermost : Loops) formLCSSARecursively(*Outermost, Dominators, &Loops, nullptr);
  Aliases.addAAResult(Basic);
  Batch.emplace(Aliases, &Escapes);
  Batch->enableCrossIterationMode();
  ReversePostOrderTraversal<llvm::Function *> Order(&Code);
  Ranked.assign(Order.begin(), Order.end());
  for (BasicBlock *Block : Ranked) Ranks.try_emplace(Block, Ranks.size());
  for (Instruction &Inst : instructions(Code))
    if (Marks.isLaunch(Inst) || Marks.isOptIn(Inst))
      (Marks.isLaunch(Inst) ? Launches : OptIns).push_back(cast<CallBase>(&Inst));
    else if (Marks.isFact(Inst))
      Questions.push_back(cast<CallBase>(&Inst));
  IsReducible = Ranks.size() == Code.size() && !containsIrreducibleCFG<BasicBlock *>(Order, Loops);
}

std::vector<const Constant *> Flow::answersOf(unsigned Gpu, HostModule &Host) const {
  std::vector<std::pair<Instruction *, Constant *>> Work;
  for (CallBase *Asked : Questions) {
    auto Number = [&](unsigned I) {
      return cast<ConstantInt>(Asked->getArgOperand(I))->getSExtValue();
    };
    Work.emplace_back(Asked,
                      ConstantInt::getSigned(Asked->getType(), Number(0) + Number(1) * (Gpu / 10) +
                                                                   Number(2) * (Gpu % 10)));
  }
  std::vector<const Constant *> Answers;
  while (!Work.empty()) {
    const auto [From, Value] = Work.back();
    Work.pop_back();
    for (User *By : From->users()) {
      // The slice looks at no argument of a call that it can neither follow nor evaluate.
      if (const auto *Call = dyn_cast<CallBase>(By))
        if (Function *Callee = Host.sourceOf(Call->getCalledFunction());
            Callee && !Callee->Decl->isConstexpr() && !Callee->Decl->isInStdNamespace())
          continue;
      SmallVector<Constant *, 2> Operands;
      for (llvm::Value *Operand : By->operands())
        Operands.push_back(Operand == From ? Value : dyn_cast<ConstantInt>(Operand));
      Constant *Folded = isa<BinaryOperator, CastInst, ICmpInst>(By) &&
                                 all_of(Operands, [](Constant *C) { return C; }) &&
                                 count(By->operands(), From) == 1
                             ? ConstantFoldInstOperands(cast<Instruction>(By), Operands,
                                                        Code.getParent()->getDataLayout())
                             : nullptr;
      if (isa_and_nonnull<ConstantInt>(Folded))
        Work.emplace_back(cast<Instruction>(By), Folded);
      else
        Answers.push_back(Value);
    }
  }
  return Answers;
}

Slice::Slice(HostModule &Host, Simplifier &Marks, Flow &Facts, Start Entry, smem_arena *Scratch,
             uint64_t WorkLimit)
    : Host(Host), Marks(Marks), Code(Facts.Code), Layout(Code.getParent()->getDataLayout()),
      Entry(Entry), WorkLimit(WorkLimit), Failed(!Facts.IsReducible), Facts(Facts),
      Dominators(Facts.Dominators), Loops(Facts.Loops) {
  Values.arena = Scratch;
}

static SmallVector<llvm::Function *> kernelsOf(const CallBase &Mark) {
  // A kernel that any other pointer may hold has been lost where its address went there.
  SmallVector<llvm::Function *> Choices;
  findChoices(Mark.getArgOperand(MarkKernel), Choices);
  return Choices;
}

// The opt-in that holds at the launch, if this function has any and there is no doubt which.
smem_id Slice::optInFor(CallBase &Mark, const Turn *In, llvm::Function &Kernel) {
  smem_id Bytes = SMEM_NONE;
  CallBase *Before = nullptr;
  for (CallBase *OptIn : Facts.OptIns) {
    if (!is_contained(kernelsOf(*OptIn), &Kernel)) continue;
    Bytes = constant(64, 0);
    if (!isPotentiallyReachable(OptIn, &Mark, nullptr, &Dominators, &Loops)) continue;
    const Loop *Around = Loops.getLoopFor(OptIn->getParent());
    if (std::exchange(Before, OptIn) || !Dominators.dominates(OptIn, &Mark) ||
        (Around && !Around->contains(&Mark)) ||
        OptIn->getArgOperand(MarkKernel) != Mark.getArgOperand(MarkKernel))
      return SMEM_NONE;
  }
  return Before ? integer(value(Before->getArgOperand(MarkKernel + 1), In)) : Bytes;
}

// With nvcc's __block_size__ the kernel has its own block, and the grid counts clusters.
static const clang::AnnotateAttr *blockSizeOf(const clang::FunctionDecl &Kernel) {
  for (const auto *Note : Kernel.getMostRecentDecl()->specific_attrs<clang::AnnotateAttr>())
    if (Note->getAnnotation() == "nvcc.block_size") return Note;
  return nullptr;
}

static bool isIdle(const Function &Callee, ArgumentPlace At) {
  const smem_kernel *Kernel = Callee.Checked;
  return Kernel &&
         any_of(ArrayRef(Kernel->params, Kernel->param_count), [&](const smem_param &Param) {
           return Param.is_idle && Param.index == At.Index && Param.offset == At.Offset;
         });
}

void Slice::launch(CallBase &Mark, const Turn *In, llvm::Function &Callee, Path Reached,
                   LaunchHandler Handle) {
  auto Operand = [&](unsigned I) { return value(Mark.getArgOperand(I), In); };
  Function &Kernel = *Host.sourceOf(&Callee);
  smem_launch Launch{};
  Launch.opt_in = optInFor(Mark, In, Callee);
  const clang::AnnotateAttr *Own = blockSizeOf(*Kernel.Decl);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Launch.grid[Axis] = Own ? unknown(32, "the size of the grid") : Operand(MarkGrid + Axis);
    Launch.block[Axis] = Own ? unknown(32) : Operand(MarkBlock + Axis);
    if (!Own || Axis >= Own->args_size()) continue;
    if (const auto Extent =
            Own->args_begin()[Axis]->getIntegerConstantExpr(Kernel.Decl->getASTContext()))
      Launch.block[Axis] = constant(32, Extent->getZExtValue());
  }
  Launch.dynamic_bytes = integer(Operand(MarkBytes));

  const ArrayRef<ArgumentPlace> Places = Marks.argumentsOf(Mark);
  SmallVector<smem_argument, 8> Numbers, Addresses;
  SmallVector<smem_shared_buffer, 1> Shared;
  for (const auto [Number, Of] : enumerate(Places)) {
    if (isa<UndefValue>(Mark.getArgOperand(MarkArguments + Number)) || isIdle(Kernel, Of)) continue;
    const smem_id Value = Operand(MarkArguments + Number);
    if (!Mark.getArgOperand(MarkArguments + Number)->getType()->isPointerTy()) {
      Numbers.push_back({Of.Index, Of.Offset, integer(Value)});
      continue;
    }
    if (const std::optional<Place> Into = placeAt(Value, 0))
      Kernel.Calls.passes_variables |= isa<GlobalVariable>(Objects[Into->Object].Root);
    for (const smem_argument &Earlier : Addresses) {
      std::set<std::pair<smem_id, smem_id>> Seen;
      if (!mayShareBuffer(Earlier.value, Value, Seen)) continue;
      int64_t Distance = Earlier.value == Value ? 0 : SMEM_ANY_DISTANCE;
      if (const auto A = placeAt(Earlier.value, 0), B = placeAt(Value, 0);
          A && B && A->Object == B->Object)
        if (const smem_host_value Apart = at(binary(SMEM_OP_SUB, B->Offset, A->Offset));
            Apart.op == SMEM_OP_CONST)
          Distance = static_cast<int64_t>(Apart.imm);
      Shared.push_back({{Earlier.index, Of.Index}, {Earlier.offset, Of.Offset}, Distance});
    }
    Addresses.push_back({Of.Index, Of.Offset, Value});
  }
  if (Kernel.IsKernel && !Own && compat::KnowsDeclaredClusters &&
      (!Kernel.Checked || smem_needs_cluster(Kernel.Checked)))
    Numbers.push_back({SMEM_CLUSTER_ARGUMENT, 0, Operand(MarkCluster)});
  Launch.argument_count = Numbers.size();
  Launch.arguments = Numbers.data();
  Launch.alias_count = Shared.size();
  Launch.aliases = Shared.data();
  Work += Reached->length;
  if (!Failed) Handle(Kernel, Mark, Launch, Reached);
}

// However many ways lead to the pointer, since a test that became an unknown would be dropped.
smem_id Slice::holds(Value *Pointer, const Turn *In, llvm::Function &Kernel) {
  auto *Phi = dyn_cast<PHINode>(Pointer);
  if (Phi) In = around(In, Phi->getParent());
  if (!Phi || standsForAll({Phi->getParent(), In}))
    return binary(SMEM_OP_EQ, value(Pointer, In), value(&Kernel, In));
  const std::pair<Key, const Value *> Asked{{Phi, In}, &Kernel};
  if (const auto Known = Held.find(Asked); Known != Held.end()) return Known->second;
  const Step Counted(*this);
  if (Failed) return unknown(1);
  const smem_id Found = merge({Phi->getParent(), In}, 1, [&](Point From) {
    return holds(Phi->getIncomingValueForBlock(From.Block), From.In, Kernel);
  });
  return Held[Asked] = Found;
}

bool Slice::run(LaunchHandler Launch, OptInHandler OptIn) {
  if (Entry.Caller) Given = smem_import_call(&Values, Entry.Caller);
  for (CallBase *Mark : concat<CallBase *>(Facts.Launches, Facts.OptIns))
    for (llvm::Function *Choice : kernelsOf(*Mark)) {
      Function *Kernel = Host.sourceOf(Choice);
      if (!Kernel || !Kernel->IsWanted) continue;
      bool IsReached = false;
      auto Visit = [&](const Turn *In) {
        Path Reached = pathTo({Mark->getParent(), In});
        if (!Reached) return;
        IsReached = true;
        Reached = smem_host_path_assume(&Values, Reached,
                                        holds(Mark->getArgOperand(MarkKernel), In, *Choice));
        if (Reached && Marks.isOptIn(*Mark))
          OptIn(*Kernel,
                smem_host_largest(&Values, value(Mark->getArgOperand(MarkKernel + 1), In)));
        else if (Reached)
          launch(*Mark, In, *Choice, Reached, Launch);
      };
      forEachTurn(Mark->getParent(), nullptr, SMEM_HOST_MAX_REPEATS, Visit);
      const Loop *Around = Loops.getLoopFor(Mark->getParent());
      if (!IsReached && Around && Entry.Kind == SMEM_ENTRY_ANY_FLAGS) Visit(anyTurnOf(Around));
    }
  return !Failed;
}

} // namespace smem::host
