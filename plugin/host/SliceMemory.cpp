// What SROA has left in memory. A load is followed back to the instructions that LLVM's alias
// analysis says may write its object. A store or a copy to a known place gives the value, and any
// other writer an unknown, which is the same for every load that it reaches.
#include "host/Slice.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smem::host {

smem_id Slice::newObject(smem_op Kind, Object Made) {
  Objects.push_back(std::move(Made));
  return smem_host_address(&Values, Kind, Objects.size() - 1);
}

// Gives each unknown that is used as a pointer an object to point to.
smem_id Slice::pointer(smem_id Id, Value *Root, const Turn *In) {
  if (const auto Known = Pointers.find(Id); Known != Pointers.end()) return Known->second;
  const smem_host_value X = at(Id);
  if (X.op == SMEM_OP_CONST || (X.has_address && X.op != SMEM_OP_SELECT)) return Id;
  smem_id Address = SMEM_NONE;
  if (X.op == SMEM_OP_SELECT && X.choices <= SMEM_HOST_MAX_ELEMENTS) {
    const smem_id First = pointer(X.operands[1], Root, In);
    Address = smem_host_select(&Values, X.operands[0], First, pointer(X.operands[2], Root, In));
  } else {
    const auto Source = Pointees.find(Id);
    const auto Holder = Holders.find(Id);
    Address =
        newObject(SMEM_OP_PARAM, {Root, In, Source == Pointees.end() ? Variable() : Source->second,
                                  Holder == Holders.end() ? SMEM_NONE : Holder->second});
  }
  return Pointers[Id] = Address;
}

std::optional<Slice::Place> Slice::placeAt(smem_id Address, unsigned Bytes) {
  const smem_host_value X = at(Address), Base = X.op == SMEM_OP_OFFSET ? at(X.operands[0]) : X;
  if (Base.op != SMEM_OP_LOCAL && Base.op != SMEM_OP_PARAM) return {};
  return Place{static_cast<unsigned>(Base.imm),
               X.op == SMEM_OP_OFFSET ? X.operands[1] : constant(64, 0), Bytes};
}

ArrayRef<Instruction *> Slice::writersIn(BasicBlock *Block, Value *Root) {
  const auto [Known, IsNew] = Facts.Writers.try_emplace({Root, Block});
  if (!IsNew) return Known->second;
  ++Work;
  for (Instruction &Inst : *Block)
    if (Inst.mayWriteToMemory() && !Marks.isLaunch(Inst) && !Marks.isOptIn(Inst) &&
        !Marks.isFact(Inst) &&
        isModSet(Facts.Batch->getModRefInfo(&Inst, MemoryLocation::getBeforeOrAfter(Root))))
      Known->second.push_back(&Inst);
  return Known->second;
}

// A block on the way has a rank between theirs, or is in a loop whose header has.
bool Slice::isWrittenBetween(BasicBlock *Dominator, BasicBlock *Block, Value *Root) {
  if (Block->getSinglePredecessor() == Dominator) return false;
  const auto [Known, IsNew] = Facts.IsWrittenOnTheWay.try_emplace({Root, Block}, false);
  auto Writes = [&](BasicBlock *In) { return !writersIn(In, Root).empty(); };
  for (unsigned Rank = Facts.Ranks[Block] - 1; IsNew && Rank > Facts.Ranks[Dominator]; --Rank)
    if (BasicBlock *Next = Facts.Ranked[Rank];
        Loops.isLoopHeader(Next) ? any_of(Loops.getLoopFor(Next)->blocks(), Writes) : Writes(Next))
      return Known->second = true;
  return Known->second;
}

// What a function makes up from no data of its caller's.
bool Slice::isSetting(const Value &Source) const {
  const auto *Call = dyn_cast<CallBase>(&Source);
  const Function *Callee = Call ? Host.sourceOf(Call->getCalledOperand()) : nullptr;
  return Callee && !Host.Functions.inSystemHeader(Callee->Decl) &&
         none_of(Call->args(), [](const Value *Given) { return Given->getType()->isPointerTy(); });
}

smem_id Slice::heldAt(Place Where, smem_id Value) {
  Holders[Value] = smem_host_offset(
      &Values, smem_host_address(&Values, SMEM_OP_LOCAL, Where.Object), Where.Offset);
  return Value;
}

smem_id Slice::forgotten(Place Where, bool ByLoop) {
  const Object &Whole = Objects[Where.Object];
  std::string Name;
  if (const auto *Local = dyn_cast<AllocaInst>(Whole.Root);
      Local && Local->getAllocatedType()->isIntegerTy())
    Name = Local->getName().split('.').first;
  std::optional<Variable> Scalar;
  if (at(Where.Offset).op == SMEM_OP_CONST)
    Scalar = Host.scalarAt(Whole.Source, at(Where.Offset).imm);
  if (Scalar) Name = Scalar->Name;
  const smem_id Id = Name.empty() ? unknown(8 * Where.Bytes)
                                  : unknown(8 * Where.Bytes, "'" + Name + "' on the host");
  // Only to name what it points to, which is no longer the caller's to choose.
  if (Scalar && Scalar->Type->isPointerType())
    Pointees[Id] = {Scalar->Type->getPointeeType(), Name, SMEM_NONE, /*IsPointee=*/true};
  Values.all.items[Id].incidental = ByLoop;
  Values.all.items[Id].has_setting = isSetting(*Whole.Root);
  return heldAt(Where, Id);
}

smem_id Slice::inTwo(Place Where, unsigned First, function_ref<smem_id(Place)> Read) {
  const unsigned Bits = 8 * Where.Bytes;
  auto Half = [&](unsigned Start, unsigned Bytes) {
    const smem_id Own =
        Read({Where.Object, binary(SMEM_OP_ADD, Where.Offset, constant(64, Start)), Bytes});
    return binary(SMEM_OP_SHL, smem_host_resize(&Values, Own, Bits, false),
                  constant(Bits, 8ULL * Start));
  };
  const smem_id Low = Half(0, First);
  return binary(SMEM_OP_OR, Low, Half(First, Where.Bytes - First));
}

// An offset that is a choice among constants makes a choice among addresses.
smem_host_value Slice::asChoice(smem_id Address) {
  const smem_host_value X = at(Address), By = X.op == SMEM_OP_OFFSET ? at(X.operands[1]) : X;
  if (X.op != SMEM_OP_OFFSET || By.op != SMEM_OP_SELECT || !By.is_choice) return X;
  const smem_id First = smem_host_offset(&Values, X.operands[0], By.operands[1]);
  return at(smem_host_select(&Values, By.operands[0], First,
                             smem_host_offset(&Values, X.operands[0], By.operands[2])));
}

smem_id Slice::load(smem_id Address, unsigned Bytes, Instruction &Before, const Turn *In) {
  const Step Counted(*this);
  const smem_host_value X = asChoice(Address);
  if (X.op == SMEM_OP_SELECT && !Failed) {
    const smem_id First = load(X.operands[1], Bytes, Before, In);
    return smem_host_select(&Values, X.operands[0], First, load(X.operands[2], Bytes, Before, In));
  }
  const std::optional<Place> Where = placeAt(Address, Bytes);
  if (!Where) return unknown(8 * Bytes);
  const Point At{Before.getParent(), In};
  const Value *Root = Objects[Where->Object].Root;
  uint64_t Size = 0, Rest = 0;
  if (const auto *Local = dyn_cast<AllocaInst>(Root); Local && !Local->isArrayAllocation())
    Size = Layout.getTypeAllocSize(Local->getAllocatedType());
  if (const auto *Global = dyn_cast<GlobalVariable>(Root);
      Global && (Objects[Where->Object].Source.Constant || Global->hasPrivateLinkage()))
    Size = Layout.getTypeAllocSize(Global->getValueType());
  const uint64_t Stride = smem_host_stride(&Values, Where->Offset, &Rest); // 0 for a constant
  if (Stride < Bytes || Stride > Size || Rest > Size || Size / Stride > SMEM_HOST_MAX_ELEMENTS)
    return read(*Where, At, &Before);
  // A variable index picks one of the elements, since it may not leave the array.
  smem_id Picked = SMEM_NONE;
  for (uint64_t Start = Rest % Stride; Start + Bytes <= Size; Start += Stride) {
    const smem_id Element = read({Where->Object, constant(64, Start), Bytes}, At, &Before);
    const smem_id Test = binary(SMEM_OP_EQ, Where->Offset, constant(64, Start));
    Picked = Picked == SMEM_NONE ? Element : smem_host_select(&Values, Test, Element, Picked);
  }
  return Picked == SMEM_NONE ? unknown(8 * Bytes) : Picked;
}

static Value *targetOf(Instruction &Writer) {
  if (auto *Store = dyn_cast<StoreInst>(&Writer))
    return Store->isSimple() ? Store->getPointerOperand() : nullptr;
  auto *Bulk = dyn_cast<MemIntrinsic>(&Writer);
  return Bulk && !Bulk->isVolatile() && isa<ConstantInt>(Bulk->getLength()) &&
                 isa<MemSetInst, MemTransferInst>(Bulk)
             ? Bulk->getRawDest()
             : nullptr;
}

static int64_t bytesWritten(const Instruction &Writer, const DataLayout &Layout) {
  if (const auto *Store = dyn_cast<StoreInst>(&Writer))
    return static_cast<int64_t>(
        Layout.getTypeStoreSize(Store->getValueOperand()->getType()).getFixedValue());
  return static_cast<int64_t>(
      cast<ConstantInt>(cast<MemIntrinsic>(Writer).getLength())->getLimitedValue(INT64_MAX));
}

// What the place holds after the write to `Address`, or SMEM_NONE if that leaves it alone.
smem_id Slice::written(Place Where, Instruction &Writer, const Turn *In, smem_id Address) {
  const Step Counted(*this);
  auto Earlier = [&] { return read(Where, {Writer.getParent(), In}, &Writer); };
  if (const smem_host_value X = asChoice(Address); X.op == SMEM_OP_SELECT && !Failed) {
    const smem_id A = written(Where, Writer, In, X.operands[1]),
                  B = written(Where, Writer, In, X.operands[2]);
    if (A == B) return A;
    return smem_host_select(&Values, X.operands[0], A == SMEM_NONE ? Earlier() : A,
                            B == SMEM_NONE ? Earlier() : B);
  }
  const std::optional<Place> To = placeAt(Address, 0);
  if (!To) return forgotten(Where);
  if (To->Object != Where.Object) {
    Value *Own = Objects[Where.Object].Root, *Other = Objects[To->Object].Root;
    return Facts.Batch->alias(MemoryLocation::getBeforeOrAfter(Own),
                              MemoryLocation::getBeforeOrAfter(Other)) == AliasResult::NoAlias
               ? SMEM_NONE
               : forgotten(Where);
  }
  auto *Store = dyn_cast<StoreInst>(&Writer);
  const int64_t Size = bytesWritten(Writer, Layout), Bytes = Where.Bytes;
  const smem_id Distance = binary(SMEM_OP_SUB, Where.Offset, To->Offset);
  if (at(Distance).op != SMEM_OP_CONST) {
    auto IsElement = [&](smem_id Offset) {
      uint64_t Rest = 0;
      return smem_host_stride(&Values, Offset, &Rest) % Bytes == 0 && Rest % Bytes == 0;
    };
    if (!Store || Size != Bytes || !isPowerOf2_64(Size) || !IsElement(Where.Offset) ||
        !IsElement(To->Offset))
      return forgotten(Where);
    const smem_id Stored = part(Store->getValueOperand(), In, 0, 8 * Bytes);
    return smem_host_select(&Values, binary(SMEM_OP_EQ, Where.Offset, To->Offset), Stored,
                            Earlier());
  }
  const auto Start = static_cast<int64_t>(at(Distance).imm);
  if (Start >= Size || Start <= -Bytes) return SMEM_NONE;
  if (Start < 0 || Bytes > Size - Start)
    return inTwo(Where, Start < 0 ? -Start : Size - Start, [&](Place Half) {
      return integer(read(Half, {Writer.getParent(), In}, Writer.getNextNode()));
    });
  if (Store) return part(Store->getValueOperand(), In, Start, 8 * Bytes);
  if (auto *Copy = dyn_cast<MemTransferInst>(&Writer))
    return load(smem_host_offset(&Values, value(Copy->getRawSource(), In), Distance), Bytes, Writer,
                In);
  const smem_id Byte =
      smem_host_resize(&Values, value(cast<MemSetInst>(Writer).getValue(), In), 8 * Bytes, false);
  return binary(SMEM_OP_MUL, Byte, constant(8 * Bytes, UINT64_MAX / UINT8_MAX));
}

// Before the instruction, or at the end of the block.
smem_id Slice::read(Place Where, Point At, const Instruction *Before) {
  const Step Counted(*this);
  if (Failed) return unknown(8 * Where.Bytes);
  auto Remembered = [&](Key After, auto Find) {
    const std::tuple Asked{After, Where.Object, Where.Offset, Where.Bytes};
    if (const auto Known = Contents.find(Asked); Known != Contents.end()) return Known->second;
    const smem_id Found = Find();
    ++Work;
    return Contents.try_emplace(Asked, Found).first->second;
  };
  const Object &Whole = Objects[Where.Object];
  if (Whole.Source.Constant)
    return Remembered({&Code.getEntryBlock(), nullptr}, [&] { return readOnEntry(Where); });
  for (;; Before = nullptr) {
    for (Instruction *Writer : reverse(writersIn(At.Block, Whole.Root))) {
      if (Before && !Writer->comesBefore(Before)) continue;
      const smem_id Found = Remembered({Writer, At.In}, [&] {
        Value *Target = targetOf(*Writer);
        return Target ? written(Where, *Writer, At.In, value(Target, At.In)) : forgotten(Where);
      });
      if (Found != SMEM_NONE) return Found;
    }
    BasicBlock *Above = dominatorBeside(At.Block);
    if (!Above || isWrittenBetween(Above, At.Block, Whole.Root))
      return Remembered({At.Block, At.In}, [&] { return readAtStart(Where, At); });
    At.Block = Above;
  }
}

bool Slice::loopMayWrite(const Loop &Loop, Place Where) {
  Value *Root = Objects[Where.Object].Root;
  const smem_host_value Offset = at(Where.Offset);
  for (BasicBlock *Block : Loop.blocks())
    for (Instruction *Writer : writersIn(Block, Root)) {
      int64_t Start = 0;
      Value *Target = targetOf(*Writer);
      if (!Target || Offset.op != SMEM_OP_CONST ||
          !isa<AllocaInst, Argument, GlobalVariable>(Root) ||
          GetPointerBaseWithConstantOffset(Target, Start, Layout) != Root)
        return true;
      const auto Distance = static_cast<int64_t>(Offset.imm - Start);
      if (Distance < bytesWritten(*Writer, Layout) && Distance > -static_cast<int64_t>(Where.Bytes))
        return true;
    }
  return false;
}

smem_id Slice::readAtStart(Place Where, Point At) {
  if (At.Block->isEntryBlock()) return readOnEntry(Where);
  if (standsForAll(At) && loopMayWrite(*At.In->Loop, Where)) return forgotten(Where, true);
  return merge(At, 8 * Where.Bytes, [&](Point From) { return read(Where, From, nullptr); });
}

smem_id Slice::readOnEntry(Place Where) {
  if (at(Where.Offset).op != SMEM_OP_CONST) return forgotten(Where);
  const Object &Whole = Objects[Where.Object];
  const uint64_t Offset = at(Where.Offset).imm;
  // Clang's own constants, such as the initial value of a local array, and a function's.
  if (auto *Global = dyn_cast<GlobalVariable>(Whole.Root);
      Global && Global->isConstant() && Global->hasDefinitiveInitializer() &&
      (Global->hasPrivateLinkage() || Global->getName().starts_with("_ZZ")))
    return part(Global->getInitializer(), nullptr, Offset, 8 * Where.Bytes);
  const std::optional<Variable> Scalar = Host.scalarAt(Whole.Source, Offset);
  if (!Scalar) return forgotten(Where);
  auto Read = [&](Place Other) {
    return read(Other, {&Code.getEntryBlock(), nullptr}, &Code.getEntryBlock().front());
  };
  const uint64_t Left = Scalar->Offset + Scalar->Bytes - Offset;
  if (Where.Bytes > Left) return inTwo(Where, Left, Read);
  if (Where.Bytes < Scalar->Bytes)
    return extract(
        Read({Where.Object, constant(64, Scalar->Offset), static_cast<unsigned>(Scalar->Bytes)}),
        Offset - Scalar->Offset, 8 * Where.Bytes);
  return heldAt(Where, given(*Scalar, 8 * Where.Bytes));
}

// Whether the code shows a way for both to derive from one pointer. A pair that is met again adds
// none, so two buffers that a loop swaps stay apart.
bool Slice::mayShareBuffer(smem_id A, smem_id B, std::set<std::pair<smem_id, smem_id>> &Seen) {
  const Step Counted(*this);
  if (Failed || !at(A).has_address || !at(B).has_address || !Seen.emplace(A, B).second)
    return false;
  const smem_host_value X = at(A), Y = at(B);
  if (X.op == SMEM_OP_SELECT) {
    const bool Together = Y.op == SMEM_OP_SELECT && X.operands[0] == Y.operands[0];
    return mayShareBuffer(X.operands[1], Together ? Y.operands[1] : B, Seen) ||
           mayShareBuffer(X.operands[2], Together ? Y.operands[2] : B, Seen);
  }
  if (Y.op == SMEM_OP_SELECT) return mayShareBuffer(B, A, Seen);
  const std::optional<Place> P = placeAt(A, 0), Q = placeAt(B, 0);
  if (!P || !Q) return false;
  const Object &First = Objects[P->Object], &Second = Objects[Q->Object];
  if (&First == &Second) return true;
  if (First.ReadFrom != SMEM_NONE && Second.ReadFrom != SMEM_NONE) {
    const Place Holder = *placeAt(First.ReadFrom, 0), Other = *placeAt(Second.ReadFrom, 0);
    auto Start = [&](Place Of) { return smem_host_address(&Values, SMEM_OP_LOCAL, Of.Object); };
    if (Holder.Offset == Other.Offset && mayShareBuffer(Start(Holder), Start(Other), Seen))
      return true;
  }
  auto *Phi = dyn_cast<PHINode>(First.Root), *Other = dyn_cast<PHINode>(Second.Root);
  if (!Phi) return Other && mayShareBuffer(B, A, Seen);
  const bool Together = Other && Other->getParent() == Phi->getParent() && First.In == Second.In;
  bool Shares = false;
  for (BasicBlock *From : Phi->blocks())
    forEachTurn(From, around(First.In, From), 0, [&](const Turn *In) {
      Shares = Shares || mayShareBuffer(
                             value(Phi->getIncomingValueForBlock(From), In),
                             Together ? value(Other->getIncomingValueForBlock(From), In) : B, Seen);
    });
  return Shares;
}

} // namespace smem::host
