// Blocks are translated in the kernel IR's order, so every value but a phi's operand is there
// before its uses. Edges and the operands of phis are filled in afterwards.
#include "device/Importer.h"
#include "device/Simplify.h"
#include "import/space_tests.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smem {

constexpr size_t MaxScalarInstructions = 1'000'000, MaxConstantBytes = 1 << 16;

std::string keyOf(const DISubprogram &Function) {
  return (Twine(Function.getLine()) + " " + Function.getName().split('<').first).str();
}

smem_id ImportedKernel::addObject(GlobalVariable &Variable, Source &Names) {
  Variables.resize(Objects.size());
  for (smem_id I = 0; I < Objects.size(); ++I)
    if (Variables[I] ? Variables[I] == &Variable : Variable.getName() == Objects[I].symbol) {
      Variables[I] = &Variable;
      return I;
    }
  const DataLayout &Layout = Variable.getParent()->getDataLayout();
  Type *Type = Variable.getValueType();
  smem_object Object{};
  Object.name = Object.symbol = Names.save(Variable.getName());
  if (Type->isSized()) Object.bytes = Layout.getTypeAllocSize(Type);
  Object.dynamic = Variable.isDeclaration() && Object.bytes == 0;
  Object.alignment = Variable.getPointerAlignment(Layout).value();
  Object.place = Kernel.place;
  Names.describe(Variable, Object);
  Objects.push_back(Object);
  Variables.push_back(&Variable);
  return Objects.size() - 1;
}

void ImportedKernel::sortObjects(function_ref<uint64_t(const GlobalVariable *)> Rank) {
  SmallVector<smem_id> Order = to_vector(seq<smem_id>(Objects.size())), Numbers = Order;
  sort(Order, [&](smem_id A, smem_id B) { return Rank(Variables[A]) < Rank(Variables[B]); });
  for (auto [Number, Old] : enumerate(Order)) Numbers[Old] = Number;
  for (auto [Number, Object, Variable] :
       zip(Numbers, std::vector(Objects), std::vector(Variables))) {
    Objects[Number] = Object;
    Variables[Number] = Variable;
  }
  for (smem_inst &Inst : MutableArrayRef(const_cast<smem_inst *>(Kernel.insts), Kernel.inst_count))
    if (Inst.op == SMEM_OP_OBJECT) Inst.imm = Numbers[Inst.imm];
}

void ImportedKernel::publish() {
  Variables.resize(Objects.size());
  Kernel.objects = Objects.data();
  Kernel.object_count = Objects.size();
  Kernel.params = Params.data();
  Kernel.param_count = Params.size();
}

void importKernel(Function &Flat, Source &Names, ImportedKernel &Into) {
  Importer(Flat, Names, Into).run();
  Into.publish();
}

bool settleSpaceTests(Function &Flat, Source &Names) {
  static const smem_place Nowhere = {"", 0, 0, "", false, nullptr};
  ImportedKernel Trial;
  Trial.Kernel.place = &Nowhere;
  importKernel(Flat, Names, Trial);
  SmallVector<Instruction *> Calls;
  SmallVector<smem_space_test> Tests;
  for (auto [Id, From] : enumerate(Trial.Origins)) {
    const smem_inst &Inst = Trial.Kernel.insts[Id];
    if (Inst.op != SMEM_OP_IS_SHARED || !From.Inst || !isSpaceTest(*From.Inst)) continue;
    Calls.push_back(From.Inst);
    StringRef Symbol = cast<CallInst>(From.Inst)->getCalledFunction()->getName();
    Tests.push_back({Names.save(Symbol), Inst.operands[0], false, false});
  }
  if (Tests.empty()) return false;
  smem_settle_space_tests(Trial.Arena.get(), &Trial.Kernel, Tests.size(), Tests.data());
  for (auto [Call, Test] : zip(Calls, Tests)) {
    if (!Test.is_settled) continue;
    Call->replaceAllUsesWith(ConstantInt::getBool(Call->getType(), Test.holds));
    Call->eraseFromParent();
  }
  return any_of(Tests, [](const smem_space_test &Test) { return Test.is_settled; });
}

Importer::Importer(Function &Flat, Source &Names, ImportedKernel &Into)
    : Flat(Flat), Layout(Flat.getParent()->getDataLayout()), Names(Names), Into(Into) {
  for (smem_id I = 0; I < Into.Params.size(); ++I)
    ParamNumbers[{Into.Params[I].index, Into.Params[I].offset}] = I;
}

void Importer::refuse(const char *Reason) {
  if (!Into.Kernel.refusal) Into.Kernel.refusal = Reason;
}

const char *Importer::text(const Twine &Text) {
  SmallString<64> Buffer;
  return Names.save(Text.toStringRef(Buffer));
}

// A reverse post-order that follows the source: the first successor comes first.
static SmallVector<BasicBlock *> forwardOrder(Function &Flat) {
  SmallVector<BasicBlock *> Order;
  SmallPtrSet<BasicBlock *, 32> Seen;
  SmallVector<std::pair<BasicBlock *, unsigned>> Path;
  auto Enter = [&](BasicBlock *Block) {
    if (Seen.insert(Block).second) Path.push_back({Block, succ_size(Block)});
  };
  for (Enter(&Flat.getEntryBlock()); !Path.empty();) {
    auto &[Block, Left] = Path.back();
    if (Left)
      Enter(Block->getTerminator()->getSuccessor(--Left));
    else
      Order.push_back(Path.pop_back_val().first);
  }
  std::reverse(Order.begin(), Order.end());
  return Order;
}

// Pulling a loop's blocks up to its header keeps the order topological, since no edge from outside
// enters any of the others.
static SmallVector<BasicBlock *> nestedOrder(Function &Flat, const LoopInfo &Loops) {
  DenseMap<const Loop *, SmallVector<BasicBlock *>> Members;
  for (BasicBlock *Block : forwardOrder(Flat)) {
    const Loop *Inner = Loops.getLoopFor(Block);
    if (Loops.isLoopHeader(Block))
      Members[Inner->getParentLoop()].push_back(Block);
    else
      Members[Inner].push_back(Block);
  }
  SmallVector<BasicBlock *> Order, Pending(reverse(Members[nullptr]));
  while (!Pending.empty()) {
    BasicBlock *Block = Order.emplace_back(Pending.pop_back_val());
    if (Loops.isLoopHeader(Block)) append_range(Pending, reverse(Members[Loops.getLoopFor(Block)]));
  }
  return Order;
}

void Importer::run() {
  const char *OutOfMemory = "there is not enough memory to translate it";
  if (!Into.Arena || !smem_build_begin(&Builder, Into.Arena.get(), Into.Kernel.place))
    return refuse(OutOfMemory);
  Builder.for_checks = Into.ForChecks;
  DominatorTree Dominators(Flat);
  LoopInfo Loops(Dominators);
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (!L->isLoopSimplifyForm()) return refuse("it has a loop of a form that is not understood");
  for (Argument &Parameter : Flat.args()) {
    if (Parameter.hasByValAttr())
      ArgumentAddresses[&Parameter] = {&Parameter, integer(0), 0, 0};
    else
      Values[&Parameter] = argument(Parameter);
  }
  SmallVector<BasicBlock *> Order = nestedOrder(Flat, Loops);
  for (BasicBlock *Block : Order) {
    importBlock(*Block, Dominators, Loops);
    if (Builder.exhausted) refuse(OutOfMemory);
    if (Into.Kernel.refusal) return;
  }
  for (BasicBlock *Block : Order) connect(*Block, Loops);

  const smem_id *Built = smem_build_finish(&Builder, &Into.Kernel);
  if (!Built) return refuse(OutOfMemory);
  Origins.resize(Builder.insts.count);
  for (smem_id I = 0; I < Into.Kernel.inst_count; ++I) {
    Into.Origins.push_back(Origins[Built[I]]);
    Into.HasUnmodelled |= smem_may_do_anything(&Into.Kernel.insts[I]);
  }
}

static const DILocation *firstLocation(const BasicBlock &Block) {
  for (const Instruction &Inst : Block)
    if (Inst.getDebugLoc() && Inst.getDebugLoc().getLine()) return Inst.getDebugLoc().get();
  return nullptr;
}

void Importer::importBlock(BasicBlock &Block, DominatorTree &Dominators, LoopInfo &Loops) {
  const Loop *Inner = Loops.getLoopFor(&Block);
  bool IsHeader = Loops.isLoopHeader(&Block);
  smem_id First = 0;
  if (!Block.isEntryBlock()) {
    smem_id Dominator = Blocks[Dominators.getNode(&Block)->getIDom()->getBlock()].Last;
    const Loop *Around = IsHeader ? Inner->getParentLoop() : Inner;
    const smem_place *Place = placeOf(firstLocation(Block));
    Builder.place = Place ? Place : Builder.blocks.items[Dominator].place;
    First = smem_build_block(&Builder, Dominator, Around ? LoopNumbers[Around] : SMEM_NONE);
  }
  if (IsHeader) {
    if (const smem_place *Place = placeOf(Inner->getStartLoc().get())) Builder.place = Place;
    LoopNumbers[Inner] = smem_build_loop(&Builder);
  }
  Vector = {};
  for (Instruction &Inst : Block) {
    if (const smem_place *Place = placeOf(Inst.getDebugLoc().get())) Builder.place = Place;
    if (!Inst.isTerminator()) importInstruction(Inst);
    if (Builder.insts.count > MaxScalarInstructions)
      refuse("it has too many instructions once its vectors and structs are taken apart");
    if (Into.Kernel.refusal || Builder.exhausted) return;
  }

  for (BasicBlock *Successor : successors(&Block))
    for (PHINode &Phi : Successor->phis()) {
      Parts Value = partsOf(Phi.getIncomingValueForBlock(&Block));
      Incoming[{&Phi, &Block}] = std::move(Value);
    }
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  smem_id Condition = SMEM_NONE;
  if (Branch && !Block.getUniqueSuccessor()) Condition = scalarOf(Branch->getCondition());
  smem_id Last = Builder.blocks.count - 1;
  Builder.blocks.items[Last].condition = Condition;
  Builder.blocks.items[Last].place = Builder.place;
  Blocks[&Block] = {First, Last};
  Into.Blocks.resize(Last + 1, &Block);
}

void Importer::importInstruction(Instruction &Inst) {
  size_t Start = Builder.insts.count;
  Parts Result;
  if (isa<PHINode>(Inst)) {
    for (const Leaf &Part : leaves(Inst.getType()))
      Result.push_back(smem_build(&Builder, SMEM_OP_PHI, Part.Type, 0, 0, nullptr));
  } else if (isa<CallInst, AllocaInst>(Inst) || Inst.mayReadOrWriteMemory()) {
    Result = effect(Inst);
  } else if (auto *Address = dyn_cast<GetElementPtrInst>(&Inst);
             !Address || !followArgument(*Address)) {
    Result = operation(Inst);
  }
  if (mayBePoison(Inst))
    for (smem_inst &Built : MutableArrayRef(Builder.insts.items, Builder.insts.count).slice(Start))
      if (!smem_op_is(Built.op, SMEM_KIND_LEAF)) Built.flags |= SMEM_MAY_BE_POISON;
  Origins.resize(Start);
  Origins.resize(Builder.insts.count, {&Inst});
  for (auto [Part, Id] : enumerate(Result))
    if (Id >= Start && !smem_lives_in_entry(&Builder, Id))
      Origins[Id] = {&Inst, &Inst, static_cast<unsigned>(Part)};
  if (isa<AllocaInst>(Inst)) Origins[Result[0]].Value = &Inst;
  if (!Result.empty()) Values[&Inst] = std::move(Result);
}

void Importer::connect(BasicBlock &Block, LoopInfo &Loops) {
  auto [First, Last] = Blocks[&Block];
  SmallVector<BasicBlock *, 4> Sources(predecessors(&Block));
  sort(Sources, [&](BasicBlock *A, BasicBlock *B) { return Blocks[A].Last < Blocks[B].Last; });
  Sources.erase(std::unique(Sources.begin(), Sources.end()), Sources.end());
  SmallVector<smem_id, 4> Ids;
  for (BasicBlock *From : Sources) Ids.push_back(Blocks[From].Last);
  smem_build_predecessors(&Builder, First, Ids.size(), Ids.data());
  if (Loops.isLoopHeader(&Block))
    Builder.loops.items[LoopNumbers[Loops.getLoopFor(&Block)]].latch = Ids.back();

  for (PHINode &Phi : Block.phis())
    for (auto [Part, Id] : enumerate(Values[&Phi])) {
      Ids.clear();
      for (BasicBlock *From : Sources) Ids.push_back(Incoming[{&Phi, From}][Part]);
      smem_build_operands(&Builder, Id, Ids.size(), Ids.data());
    }

  Instruction *End = Block.getTerminator();
  smem_block &Built = Builder.blocks.items[Last];
  if (BasicBlock *Only = Block.getUniqueSuccessor()) {
    smem_build_jump(&Builder, Last, Blocks[Only].First);
  } else if (isa<BranchInst>(End)) {
    smem_build_branch(&Builder, Last, Built.condition, Blocks[End->getSuccessor(0)].First,
                      Blocks[End->getSuccessor(1)].First);
  } else if (isa<UnreachableInst>(End)) {
    smem_exit Exit = End->getPrevNode() ? exitOf(*End->getPrevNode()) : SMEM_EXIT_JUMP;
    Built.exit = Exit == SMEM_EXIT_JUMP ? SMEM_EXIT_UNREACHABLE : Exit;
  }
}

const smem_place *Importer::placeOf(const DILocation *Location) {
  if (!Location) return nullptr;
  if (const smem_place *Known = Places.lookup(Location)) return Known;
  const smem_place *Caller = placeOf(Location->getInlinedAt());
  if (!Location->getLine()) return Caller;
  auto *Place = SMEM_NEW(Builder.arena, smem_place, 1);
  if (!Place) return nullptr;
  Place->file = Names.save(Location->getFilename());
  Place->line = Location->getLine();
  Place->column = Location->getColumn();
  Place->caller = Caller;
  Names.describe(*Location->getScope()->getSubprogram(), *Place);
  // One variant of a constructor or destructor calls another.
  if (Caller && Caller->function == Place->function &&
      Location->getInlinedAt()->getScope()->getSubprogram()->getLine() ==
          Location->getScope()->getSubprogram()->getLine())
    Place->caller = Caller->caller;
  return Places[Location] = Place;
}

// The core follows shared addresses from where the kernel takes them, which such an address skips.
void Importer::revealObjects(GlobalVariable &Holder) {
  SmallPtrSet<Value *, 8> Seen;
  SmallVector<Value *> Pending = {&Holder};
  while (!Pending.empty()) {
    auto *Next = dyn_cast<Constant>(Pending.pop_back_val());
    if (!Next || isa<ConstantData, Function>(Next) || !Seen.insert(Next).second) continue;
    auto *Object = dyn_cast<GlobalVariable>(Next);
    if (!Object || Object->getAddressSpace() != SharedSpace) {
      append_range(Pending, Next->operand_values());
      continue;
    }
    smem_id Address = addressOf(*Object);
    const char *Name = text(Twine("the address of '") + Names.nameOf(*Object) +
                            "' in the initialiser of '" + Names.nameOf(Holder) + "'");
    smem_build_unmodelled(&Builder, Name, 1, &Address);
  }
}

static const uint8_t *contentsOf(GlobalVariable &Variable, uint64_t Bytes, smem_arena *Arena) {
  if (!Variable.isConstant() || !Variable.hasDefinitiveInitializer() || Bytes > MaxConstantBytes)
    return nullptr;
  auto *Contents = SMEM_NEW(Arena, uint8_t, Bytes);
  const DataLayout &Layout = Variable.getParent()->getDataLayout();
  Type *Byte = Type::getInt8Ty(Variable.getContext());
  for (uint64_t I = 0; Contents && I < Bytes; ++I) {
    Constant *Value =
        ConstantFoldLoadFromConst(Variable.getInitializer(), Byte, APInt(64, I), Layout);
    if (auto *Number = dyn_cast_or_null<ConstantInt>(Value))
      Contents[I] = Number->getZExtValue();
    else if (!isa_and_nonnull<UndefValue>(Value))
      return nullptr;
  }
  return Contents;
}

smem_id Importer::addressOf(GlobalValue &Global) {
  if (auto Known = Addresses.find(&Global); Known != Addresses.end()) return Known->second;
  auto *Variable = dyn_cast_or_null<GlobalVariable>(Global.getAliaseeObject());
  if (Variable && Variable->getAddressSpace() == SharedSpace)
    return Addresses[&Global] =
               smem_build(&Builder, SMEM_OP_OBJECT, {64, SMEM_POINTER | SMEM_SHARED_SPACE},
                          Into.addObject(*Variable, Names), 0, nullptr);
  smem_global Described = {Names.nameOf(Global), 0, nullptr,
                           Global.getAddressSpace() == GlobalSpace, 0};
  if (Variable && Variable->getValueType()->isSized()) {
    Described.bytes = Layout.getTypeAllocSize(Variable->getValueType());
    Described.contents = contentsOf(*Variable, Described.bytes, Builder.arena);
    revealObjects(*Variable);
  }
  return Addresses[&Global] = smem_build_global(&Builder, Described);
}

} // namespace smem
