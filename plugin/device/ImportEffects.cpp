// Accesses to memory, and calls. What the core does not know by name is not modelled.
#include "device/ImportRegisters.h"
#include "device/Importer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smem {

constexpr uint64_t WidestAccess = 16;

Importer::Parts Importer::unmodelled(Instruction &Inst, const Twine &Name) {
  Parts Inputs;
  for (Value *Operand : Inst.operands())
    if (!isa<Function>(Operand)) append_range(Inputs, partsOf(Operand));
  smem_build_unmodelled(&Builder, text(Name), Inputs.size(), Inputs.data());
  return unknown(Name, Inst.getType(), Inputs, /*Pure=*/false);
}

static bool usesClusterMemory(const Instruction &Inst) {
  return any_of(Inst.operand_values(), [](const Value *Operand) {
    return Operand->getType()->isPointerTy() &&
           Operand->getType()->getPointerAddressSpace() == ClusterSpace;
  });
}

Importer::Parts Importer::effect(Instruction &Inst) {
  if (auto *Variable = dyn_cast<AllocaInst>(&Inst)) {
    if (!Variable->isStaticAlloca())
      return unknown("memory from 'alloca'", Inst.getType(), {}, false);
    uint64_t Bytes = *Variable->getAllocationSize(Layout);
    return {smem_build(&Builder, SMEM_OP_LOCAL, {64, SMEM_POINTER}, Bytes, 0, nullptr)};
  }
  if (isa<FenceInst>(Inst)) return {};
  if (usesClusterMemory(Inst) && (!isa<CallInst>(Inst) || isa<MemIntrinsic>(Inst)))
    return unmodelled(Inst, "an access to cluster shared memory");
  if (Inst.isAtomic() && getAtomicSyncScopeID(&Inst) == SyncScope::SingleThread)
    return unmodelled(Inst, "an access that is atomic for one thread only");
  if (auto *Load = dyn_cast<LoadInst>(&Inst)) return load(*Load);
  if (auto *Store = dyn_cast<StoreInst>(&Inst)) {
    store(*Store);
    return {};
  }
  Vector = {};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Inst)) return atomic(Inst);
  if (auto *Call = dyn_cast<CallInst>(&Inst))
    return Call->isInlineAsm() ? assembly(*Call) : call(*Call);
  return unmodelled(Inst, Twine("the instruction '") + Inst.getOpcodeName() + "'");
}

smem_id Importer::advance(smem_id Address, uint64_t Bytes) {
  return smem_build_offset(&Builder, Address, integer(Bytes), SMEM_NO_SIGNED_WRAP);
}

// SROA splits the copy of a float4 into scalar accesses, which the back end joins again. They are
// recognised by their common place and base, inside the alignment of the first.
uint16_t Importer::continuation(Instruction &Access, const Leaf &Part) {
  const Value *Pointer = getLoadStorePointerOperand(&Access);
  APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  const Value *Base = Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, true);
  int64_t Start = Offset.getSExtValue() + static_cast<int64_t>(Part.Offset);
  bool Continues = Vector.Last && Vector.Last->getOpcode() == Access.getOpcode() &&
                   Vector.Last->getDebugLoc() == Access.getDebugLoc() && Vector.Base == Base &&
                   Vector.Next == Start && Start + Part.Bytes <= Vector.End;
  if (!Continues) {
    uint64_t Alignment = commonAlignment(getLoadStoreAlignment(&Access), Part.Offset).value();
    Vector.Start = Start;
    Vector.End = Start + static_cast<int64_t>(std::min(Alignment, WidestAccess));
  }
  Vector = {&Access, Base, Vector.Start, Start + Part.Bytes, Vector.End, Vector.First};
  return Continues ? SMEM_CONTINUES : 0;
}

// For the part that `continuation` was last asked about.
void Importer::alignVector(smem_id Part, smem_scalar Type) {
  if (!(Type.flags & SMEM_CONTINUES)) Vector.First = Part;
  smem_build_alignment(&Builder, Vector.First, 0, Vector.End - Vector.Start,
                       Vector.Next - Vector.Start);
}

static uint16_t orderingOf(const Instruction &Access) {
  return (Access.isVolatile() ? SMEM_VOLATILE : 0) | (Access.isAtomic() ? SMEM_ATOMIC_ACCESS : 0);
}

// The elements of such a vector share bytes.
static bool isPacked(const Type *Type) {
  return Type->isVectorTy() && Type->getScalarType()->isIntegerTy() &&
         !isPowerOf2_32(std::max(Type->getScalarSizeInBits(), 7U));
}

Importer::Parts Importer::load(LoadInst &Load) {
  if (isPacked(Load.getType())) return unmodelled(Load, "a load of a vector of bits");
  auto Argument = ArgumentAddresses.find(Load.getPointerOperand());
  Parts Result;
  for (const Leaf &Part : leaves(Load.getType())) {
    smem_id Value = SMEM_NONE;
    if (Argument != ArgumentAddresses.end()) Value = readArgument(Argument->second, Part);
    if (Value == SMEM_NONE) {
      smem_id Address = advance(scalarOf(Load.getPointerOperand()), Part.Offset);
      smem_scalar Type = Part.Type;
      Type.flags |= orderingOf(Load) | continuation(Load, Part);
      Type.bits = std::min<unsigned>(Type.bits, 8 * Part.Bytes);
      Value = smem_build_access(&Builder, SMEM_OP_LOAD, Type, Part.Bytes, 1, &Address);
      alignVector(Value, Type);
    }
    if (Part.Type.flags & SMEM_POINTER)
      Value = smem_build_pointer(&Builder, Value, Part.Type.flags & SMEM_SHARED_SPACE);
    Result.push_back(Value);
  }
  return Result;
}

void Importer::store(StoreInst &Store) {
  Value *Stored = Store.getValueOperand();
  if (isPacked(Stored->getType())) {
    unmodelled(Store, "a store of a vector of bits");
    return;
  }
  smem_id Base = scalarOf(Store.getPointerOperand());
  for (auto [Part, Id] : zip(leaves(Stored->getType()), partsOf(Stored))) {
    smem_id Operands[] = {advance(Base, Part.Offset),
                          smem_build_resize(&Builder, Id, 8 * Part.Bytes, false)};
    smem_scalar Type = {0, static_cast<uint16_t>(orderingOf(Store) | continuation(Store, Part))};
    if (Part.Type.flags & SMEM_FLOATING) Type.flags |= SMEM_OF_FLOAT;
    alignVector(smem_build_access(&Builder, SMEM_OP_STORE, Type, Part.Bytes, 2, Operands), Type);
  }
}

static smem_atomic_op atomicOp(const AtomicRMWInst &Update) {
  switch (Update.getOperation()) {
  case AtomicRMWInst::Xchg: return SMEM_ATOMIC_EXCHANGE;
  case AtomicRMWInst::Add: return SMEM_ATOMIC_ADD;
  case AtomicRMWInst::Sub: return SMEM_ATOMIC_SUB;
  case AtomicRMWInst::And: return SMEM_ATOMIC_AND;
  case AtomicRMWInst::Or: return SMEM_ATOMIC_OR;
  case AtomicRMWInst::Xor: return SMEM_ATOMIC_XOR;
  case AtomicRMWInst::Min: return SMEM_ATOMIC_SMIN;
  case AtomicRMWInst::Max: return SMEM_ATOMIC_SMAX;
  case AtomicRMWInst::UMin: return SMEM_ATOMIC_UMIN;
  case AtomicRMWInst::UMax: return SMEM_ATOMIC_UMAX;
  case AtomicRMWInst::UIncWrap: return SMEM_ATOMIC_INC;
  case AtomicRMWInst::UDecWrap: return SMEM_ATOMIC_DEC;
  case AtomicRMWInst::FAdd:
    return Update.getType()->getScalarSizeInBits() >= 32 ? SMEM_ATOMIC_FLOAT_ADD
                                                         : SMEM_ATOMIC_OTHER;
  default: return SMEM_ATOMIC_OTHER;
  }
}

Importer::Parts Importer::atomic(Instruction &Inst) {
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Inst);
  Value *Operand = Exchange ? Exchange->getNewValOperand() : Inst.getOperand(1);
  Leaves Scalars = leaves(Operand->getType());
  if (Scalars.size() > 1 && !Operand->getType()->isVectorTy())
    return unmodelled(Inst, "a 128-bit atomic operation");
  smem_id Base = scalarOf(Inst.getOperand(0));
  smem_atomic_op Op = Exchange ? SMEM_ATOMIC_COMPARE_EXCHANGE : atomicOp(cast<AtomicRMWInst>(Inst));
  smem_id Expected = Exchange ? scalarOf(Exchange->getCompareOperand()) : SMEM_NONE;
  Parts Result;
  for (auto [Part, Id] : zip(Scalars, partsOf(Operand))) {
    smem_id Operands[] = {advance(Base, Part.Offset), Id, Expected};
    smem_scalar Type = Part.Type;
    if (Part.Offset) Type.flags |= SMEM_CONTINUES;
    Result.push_back(
        smem_build_access(&Builder, SMEM_OP_ATOMIC, Type, Op, Exchange ? 3 : 2, Operands));
  }
  const uint64_t Bytes = Layout.getTypeStoreSize(Operand->getType());
  if (!Result.empty()) smem_build_alignment(&Builder, Result[0], 0, Bytes, Bytes);
  // NVPTX has only the strong form, which succeeds exactly when it finds what it expects.
  if (Exchange) Result.push_back(smem_build_binary(&Builder, SMEM_OP_EQ, Result[0], Expected, 0));
  return Result;
}

namespace {

// A call as the core takes it, with the memory for its results.
class CoreCall {
public:
  CoreCall(const char *Text, ArrayRef<smem_id> Arguments, ArrayRef<Leaf> Scalars)
      : Results(Scalars.size()) {
    for (const Leaf &Part : Scalars) Types.push_back(Part.Type);
    Call.text = Text;
    Call.argument_count = Arguments.size();
    Call.arguments = Arguments.data();
    Call.result_count = Results.size();
    Call.result_types = Types.data();
    Call.results = Results.data();
  }

  smem_call Call{};
  SmallVector<smem_id, 2> Results;

private:
  SmallVector<smem_scalar> Types;
};

} // namespace

// Clang turns printf into vprintf, and stores the values in a struct just before the call.
static std::optional<SmallVector<Value *>> printedValues(CallInst &Call, const DataLayout &Layout) {
  if (Call.getCalledFunction()->getName() != "vprintf" || Call.arg_size() != 2) return std::nullopt;
  SmallVector<Value *> Values = {Call.getArgOperand(0)};
  if (isa<ConstantPointerNull>(Call.getArgOperand(1))) return Values;
  auto *Buffer = dyn_cast<AllocaInst>(Call.getArgOperand(1));
  auto *Record = Buffer ? dyn_cast<StructType>(Buffer->getAllocatedType()) : nullptr;
  if (!Record) return std::nullopt;
  Instruction *At = &Call;
  for (unsigned Field = Record->getNumElements(); Field-- > 0;) {
    do At = At->getPrevNode();
    while (At && !At->mayWriteToMemory());
    auto *Store = dyn_cast_or_null<StoreInst>(At);
    int64_t Offset = 0;
    if (!Store || Store->getValueOperand()->getType() != Record->getElementType(Field) ||
        GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset, Layout) != Buffer ||
        static_cast<uint64_t>(Offset) != Layout.getStructLayout(Record)->getElementOffset(Field))
      return std::nullopt;
    Values.insert(Values.begin() + 1, Store->getValueOperand());
  }
  return Values;
}

// A union has the type of only one of its members.
static bool holdsOnlyFloats(Type *Held) {
  auto *Record = dyn_cast<StructType>(Held);
  if (Record && (!Record->hasName() || Record->getName().starts_with("union."))) return false;
  return Held->isFloatingPointTy() ||
         (Held->getNumContainedTypes() && all_of(Held->subtypes(), holdsOnlyFloats));
}

// A copy has no type, but the element or field that it fills has.
static bool assignsFloats(CallInst &Call, const DataLayout &Layout) {
  auto *Copy = dyn_cast<MemTransferInst>(&Call);
  auto *Target = Copy ? dyn_cast<GetElementPtrInst>(Copy->getRawDest()) : nullptr;
  auto *Bytes = Target ? dyn_cast<ConstantInt>(Copy->getLength()) : nullptr;
  return Bytes && holdsOnlyFloats(Target->getResultElementType()) &&
         Bytes->getZExtValue() <= Layout.getTypeAllocSize(Target->getResultElementType());
}

Importer::Parts Importer::call(CallInst &Call) {
  Function *Callee = Call.getCalledFunction();
  const char *Symbol = Callee ? Names.save(Callee->getName()) : nullptr;
  if (!Callee || !isKnown(*Callee)) {
    Into.HasUnknownCall = true;
    if (!Callee) return unmodelled(Call, "a call through a function pointer");
    const char *Why = "', which the linker may replace";
    if (Callee->isVarArg()) Why = "', which takes variable arguments";
    if (Callee->isDeclaration()) Why = "', whose body is not in this file";
    return unmodelled(Call, Twine("a call to '") + Names.nameOf(*Callee) + Why);
  }
  if (auto *Copy = dyn_cast<MemTransferInst>(&Call); Copy && copyArgument(*Copy)) return {};
  // Its answer depends on the optimiser, and may differ from one call to the next.
  if (Callee->getIntrinsicID() == Intrinsic::is_constant)
    return unknown("the result of '__builtin_constant_p'", Call.getType(),
                   integer(Builder.insts.count), /*Pure=*/true);

  std::optional<SmallVector<Value *>> Printed = printedValues(Call, Layout);
  SmallVector<Value *> Passed = Printed.value_or(SmallVector<Value *>(Call.args()));
  Parts Arguments;
  bool HasPointers = false;
  for (Value *Argument : Passed) {
    append_range(Arguments, partsOf(Argument));
    HasPointers |= Argument->getType()->isPointerTy();
  }
  CoreCall Core(Printed ? "printf" : Symbol, Arguments, leaves(Call.getType()));
  if (StringRef Text; !Passed.empty() && Passed[0]->getType()->isPointerTy() &&
                      getConstantStringInfo(Passed[0]->stripPointerCasts(), Text))
    Core.Call.first_string = Names.save(Text);
  for (unsigned Index = 0; Index < 2 && isa<MemIntrinsic>(Call); ++Index)
    Core.Call.alignments[Index] = Call.getParamAlign(Index).valueOrOne().value();
  Core.Call.has_pointers = HasPointers;
  Core.Call.assigns_floats = assignsFloats(Call, Layout);
  Core.Call.is_pure = Callee->isIntrinsic() && Callee->doesNotAccessMemory() &&
                      !Callee->isConvergent() && !Call.getType()->isVoidTy();
  if (!Into.Kernel.refusal) smem_build_call(&Builder, &Core.Call);
  return Core.Results;
}

Importer::Parts Importer::assembly(CallInst &Call) {
  auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  SmallVector<Type *> Outputs;
  if (auto *Several = dyn_cast<StructType>(Call.getType()))
    append_range(Outputs, Several->elements());
  else if (!Call.getType()->isVoidTy())
    Outputs.push_back(Call.getType());

  // A register holds one scalar for the core. One of 128 bits is only carried along, as an unknown.
  auto Register = [](Type *Type) {
    uint64_t Bits = Type->isPointerTy() ? 64 : Type->getPrimitiveSizeInBits().getFixedValue();
    return Type->isVectorTy() || Bits == 0 || Bits > 64
               ? IntegerType::get(Type->getContext(), Bits && Bits <= 64 ? Bits : 64)
               : Type;
  };
  Parts Operands(Outputs.size(), SMEM_NONE);
  SmallVector<const char *> Constraints;
  unsigned Next = 0;
  for (const InlineAsm::ConstraintInfo &Constraint : Assembly.ParseConstraints()) {
    if (Constraint.isIndirect) return unmodelled(Call, "inline assembly with a memory operand");
    if (Constraint.Type == InlineAsm::isClobber) continue;
    Constraints.push_back(text(join(Constraint.Codes, "")));
    if (Constraint.Type != InlineAsm::isInput) continue;
    Value *Argument = Call.getArgOperand(Next++);
    Parts Input = partsOf(Argument);
    Type *Held = Register(Argument->getType());
    if (Held != Argument->getType())
      Input = Layout.getTypeSizeInBits(Argument->getType()) > 64
                  ? unknown("a 128-bit value", Held, Input, /*Pure=*/false)
                  : reinterpret(Input, Held);
    Operands.push_back(Input[0]);
  }

  Leaves Registers;
  for (Type *Output : Outputs) append_range(Registers, leaves(Register(Output)));
  CoreCall Core(Names.save(Assembly.getAsmString()), Operands, Registers);
  Core.Call.constraints = Constraints.data();
  SmallVector<uint64_t> Overlaps = overlapsOf(Call, Outputs.size());
  Core.Call.overlaps = Overlaps.data();
  Core.Call.is_removable = isRemovable(Call);
  smem_build_assembly(&Builder, &Core.Call);
  Parts Result;
  for (auto [Output, Id] : zip(Outputs, Core.Results))
    append_range(Result, Layout.getTypeSizeInBits(Output) > 64
                             ? unknown("a 128-bit value", Output, Id, /*Pure=*/false)
                             : reinterpret(Id, Output));
  return Result;
}

} // namespace smem
