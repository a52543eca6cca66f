// Constants, and instructions without an effect. Whatever has no exact translation becomes a pure
// unknown of all its operands.
#include "device/Importer.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace llvm;

namespace smem {

constexpr size_t MaxLeaves = 1 << 16;

static bool addLeaves(Type *Type, const DataLayout &Layout, uint64_t Offset, Leaves &Into) {
  if (auto *Record = dyn_cast<StructType>(Type)) {
    const StructLayout *Fields = Layout.getStructLayout(Record);
    for (unsigned I = 0; I < Record->getNumElements(); ++I)
      if (!addLeaves(Record->getElementType(I), Layout, Offset + Fields->getElementOffset(I), Into))
        return false;
  } else if (isa<ArrayType, FixedVectorType>(Type)) {
    llvm::Type *Element = Type->getContainedType(0);
    uint64_t Count = Type->isArrayTy() ? Type->getArrayNumElements()
                                       : cast<FixedVectorType>(Type)->getNumElements();
    uint64_t Stride = Layout.getTypeAllocSize(Element);
    for (uint64_t I = 0; I < Count; ++I)
      if (I > MaxLeaves || !addLeaves(Element, Layout, Offset + I * Stride, Into)) return false;
  } else if (Type->isPointerTy()) {
    bool Shared = Type->getPointerAddressSpace() == SharedSpace;
    uint16_t Flags = SMEM_POINTER | (Shared ? SMEM_SHARED_SPACE : 0);
    Into.push_back({{64, Flags}, Offset, static_cast<unsigned>(Layout.getTypeStoreSize(Type))});
  } else {
    uint64_t Width = Type->getPrimitiveSizeInBits();
    uint16_t Flags = Type->isFloatingPointTy() && Width <= 64 ? SMEM_FLOATING : 0;
    for (uint64_t Done = 0; Done < Width; Done += 64) {
      auto Bits = static_cast<uint8_t>(std::min<uint64_t>(Width - Done, 64));
      Into.push_back({{Bits, Flags}, Offset + Done / 8, (Bits + 7U) / 8});
    }
  }
  return Into.size() <= MaxLeaves;
}

std::optional<Leaves> leavesOf(Type *Type, const DataLayout &Layout) {
  Leaves Result;
  if (!addLeaves(Type, Layout, 0, Result)) return std::nullopt;
  return Result;
}

Leaves Importer::leaves(Type *Type) {
  std::optional<Leaves> Result = leavesOf(Type, Layout);
  if (!Result) refuse("it passes a very large struct by value");
  return Result.value_or(Leaves());
}

Importer::Parts Importer::partsOf(Value *Value) {
  if (auto *Constant = dyn_cast<llvm::Constant>(Value)) return constant(Constant);
  if (auto Address = ArgumentAddresses.find(Value); Address != ArgumentAddresses.end())
    return {addressInArgument(Address->second)};
  return Values.lookup(Value);
}

Importer::Parts Importer::unknown(const Twine &Name, Type *Type, ArrayRef<smem_id> Inputs,
                                  bool Pure) {
  Leaves Scalars = leaves(Type);
  Parts Result, Operands(Inputs);
  // A last operand tells the parts of one result apart.
  bool Numbered = Pure && Scalars.size() > 1;
  if (Numbered) Operands.push_back(SMEM_NONE);
  const char *Saved = text(Name);
  for (Leaf &Part : Scalars) {
    if (Numbered) Operands.back() = integer(Result.size());
    if (Pure) Part.Type.flags |= SMEM_PURE;
    Result.push_back(
        smem_build_unknown(&Builder, Saved, Part.Type, Operands.size(), Operands.data()));
  }
  return Result;
}

Importer::Parts Importer::opaque(User &Op) {
  Parts Inputs;
  for (Value *Operand : Op.operands()) append_range(Inputs, partsOf(Operand));
  // Operations that differ must not share a name, or they would count as one function.
  std::string Name;
  raw_string_ostream Stream(Name);
  Stream << "the result of '" << Instruction::getOpcodeName(Operator::getOpcode(&Op));
  if (auto *Comparison = dyn_cast<CmpInst>(&Op))
    Stream << ' ' << CmpInst::getPredicateName(Comparison->getPredicate());
  if (Op.getNumOperands()) Stream << ' ' << *Op.getOperand(0)->getType();
  if (Instruction::isCast(Operator::getOpcode(&Op))) Stream << " to " << *Op.getType();
  return unknown(Name + "'", Op.getType(), Inputs, /*Pure=*/true);
}

Importer::Parts Importer::constant(Constant *Value) {
  Type *Type = Value->getType();
  if (auto *Global = dyn_cast<GlobalValue>(Value)) return {addressOf(*Global)};
  if (isa<UndefValue>(Value)) return unknown("a value that was never set", Type, {}, false);
  if (isa<ConstantExpr>(Value)) return operation(*Value);
  Parts Result;
  if (Type->isAggregateType() || Type->isVectorTy()) {
    if (leaves(Type).empty()) return {};
    for (unsigned I = 0; Constant *Element = Value->getAggregateElement(I); ++I)
      append_range(Result, constant(Element));
    return Result;
  }
  APInt Bits(64, 0);
  // APFloat's inline code refers to data that another Clang lacks, which could then not load us.
  if (isa<ConstantFP>(Value))
    Value = ConstantExpr::getBitCast(
        Value, IntegerType::get(Type->getContext(), Type->getScalarSizeInBits()));
  if (auto *Number = dyn_cast<ConstantInt>(Value))
    Bits = Number->getValue();
  else if (!isa<ConstantPointerNull>(Value))
    return unknown("a constant", Type, {}, false);
  for (const Leaf &Part : leaves(Type))
    Result.push_back(smem_build(&Builder, SMEM_OP_CONST, Part.Type,
                                Bits.extractBitsAsZExtValue(Part.Type.bits, 8 * Part.Offset), 0,
                                nullptr));
  return Result;
}

Importer::Parts Importer::reinterpret(ArrayRef<smem_id> Bits, Type *Type, unsigned Offset) {
  Parts Result;
  for (const Leaf &Part : leaves(Type)) {
    smem_id Slice = smem_build_slice(&Builder, Bits.size(), Bits.data(), Offset, Part.Type.bits);
    if (Part.Type.flags & SMEM_POINTER)
      Slice = smem_build_pointer(&Builder, Slice, Part.Type.flags & SMEM_SHARED_SPACE);
    Result.push_back(Slice);
    Offset += Part.Type.bits;
  }
  return Result;
}

smem_id Importer::byteOffset(GEPOperator &Address) {
  uint16_t Flags = Address.isInBounds() ? SMEM_NO_SIGNED_WRAP : 0;
  smem_id Total = integer(0);
  for (auto Step = gep_type_begin(Address); Step != gep_type_end(Address); ++Step) {
    smem_id Bytes = SMEM_NONE;
    if (StructType *Record = Step.getStructTypeOrNull()) {
      uint64_t Field = cast<ConstantInt>(Step.getOperand())->getZExtValue();
      Bytes = integer(Layout.getStructLayout(Record)->getElementOffset(Field));
    } else {
      smem_id Index = smem_build_resize(&Builder, scalarOf(Step.getOperand()), 64, true);
      smem_id Stride = integer(Step.getSequentialElementStride(Layout));
      Bytes = smem_build_binary(&Builder, SMEM_OP_MUL, Index, Stride, Flags);
    }
    Total = smem_build_binary(&Builder, SMEM_OP_ADD, Total, Bytes, Flags);
  }
  return Total;
}

smem_id Importer::compare(CmpInst::Predicate Predicate, smem_id X, smem_id Y) {
  smem_builder *B = &Builder;
  auto Real = [&](smem_float_op Op, smem_id L, smem_id R) {
    return smem_build_float(B, Op, 1, L, R);
  };
  switch (Predicate) {
  case CmpInst::ICMP_EQ: return smem_build_binary(B, SMEM_OP_EQ, X, Y, 0);
  case CmpInst::ICMP_NE: return smem_build_binary(B, SMEM_OP_NE, X, Y, 0);
  case CmpInst::ICMP_ULT: return smem_build_binary(B, SMEM_OP_ULT, X, Y, 0);
  case CmpInst::ICMP_ULE: return smem_build_binary(B, SMEM_OP_ULE, X, Y, 0);
  case CmpInst::ICMP_SLT: return smem_build_binary(B, SMEM_OP_SLT, X, Y, 0);
  case CmpInst::ICMP_SLE: return smem_build_binary(B, SMEM_OP_SLE, X, Y, 0);
  case CmpInst::FCMP_FALSE: return smem_build_constant(B, 1, 0);
  case CmpInst::FCMP_OEQ: return Real(SMEM_FLOAT_EQUAL, X, Y);
  case CmpInst::FCMP_OLT: return Real(SMEM_FLOAT_LESS, X, Y);
  case CmpInst::FCMP_OLE: return Real(SMEM_FLOAT_LESS_EQUAL, X, Y);
  case CmpInst::FCMP_ONE:
  case CmpInst::FCMP_ORD: {
    smem_float_op Op = Predicate == CmpInst::FCMP_ONE ? SMEM_FLOAT_LESS : SMEM_FLOAT_LESS_EQUAL;
    smem_id Below = Real(Op, X, Y);
    return smem_build_binary(B, SMEM_OP_OR, Below, Real(Op, Y, X), 0);
  }
  case CmpInst::ICMP_UGT:
  case CmpInst::ICMP_UGE:
  case CmpInst::ICMP_SGT:
  case CmpInst::ICMP_SGE:
  case CmpInst::FCMP_OGT:
  case CmpInst::FCMP_OGE: return compare(CmpInst::getSwappedPredicate(Predicate), Y, X);
  default: return smem_build_not(B, compare(CmpInst::getInversePredicate(Predicate), X, Y));
  }
}

// SMEM_NONE where there is no exact translation.
smem_id Importer::scalarOperation(User &Op, smem_scalar Type, ArrayRef<smem_id> In) {
  smem_builder *B = &Builder;
  auto *Wrapping = dyn_cast<OverflowingBinaryOperator>(&Op);
  uint16_t Flags = Wrapping && Wrapping->hasNoSignedWrap() ? SMEM_NO_SIGNED_WRAP : 0;
  auto Whole = [&](smem_op Code) { return smem_build_binary(B, Code, In[0], In[1], Flags); };
  auto Real = [&](smem_float_op Code) {
    return smem_build_float(B, Code, Type.bits, In[0], In.size() > 1 ? In[1] : SMEM_NONE);
  };
  // The core holds a pointer of any other space as a generic one, whose number differs.
  auto Rebased = [&](smem_id Address, const Value &Pointer) {
    unsigned Space = Pointer.getType()->getPointerAddressSpace();
    bool IsExact = Space == 0 || Space == GlobalSpace || Space == SharedSpace;
    return IsExact ? Address : smem_build_rebased(B, Address);
  };
  switch (Operator::getOpcode(&Op)) {
  case Instruction::Add: return Whole(SMEM_OP_ADD);
  case Instruction::Sub: return Whole(SMEM_OP_SUB);
  case Instruction::Mul: return Whole(SMEM_OP_MUL);
  case Instruction::UDiv: return Whole(SMEM_OP_UDIV);
  case Instruction::SDiv: return Whole(SMEM_OP_SDIV);
  case Instruction::URem: return Whole(SMEM_OP_UREM);
  case Instruction::SRem: return Whole(SMEM_OP_SREM);
  case Instruction::Shl: return Whole(SMEM_OP_SHL);
  case Instruction::LShr: return Whole(SMEM_OP_LSHR);
  case Instruction::AShr: return Whole(SMEM_OP_ASHR);
  case Instruction::And: return Whole(SMEM_OP_AND);
  case Instruction::Or: return Whole(SMEM_OP_OR);
  case Instruction::Xor: return Whole(SMEM_OP_XOR);
  case Instruction::FAdd: return Real(SMEM_FLOAT_ADD);
  case Instruction::FSub: return Real(SMEM_FLOAT_SUB);
  case Instruction::FMul: return Real(SMEM_FLOAT_MUL);
  case Instruction::FDiv: return Real(SMEM_FLOAT_DIV);
  case Instruction::FPExt:
  case Instruction::FPTrunc: return Real(SMEM_FLOAT_RESIZE);
  case Instruction::SIToFP: return Real(SMEM_FLOAT_FROM_SIGNED);
  case Instruction::UIToFP: return Real(SMEM_FLOAT_FROM_UNSIGNED);
  case Instruction::FPToSI: return Real(SMEM_FLOAT_TO_SIGNED);
  case Instruction::FPToUI: return Real(SMEM_FLOAT_TO_UNSIGNED);
  case Instruction::FNeg: return smem_build_with(B, SMEM_OP_XOR, In[0], 1ULL << (Type.bits - 1));
  case Instruction::SExt: return smem_build_resize(B, In[0], Type.bits, true);
  case Instruction::ZExt:
  case Instruction::Trunc: return smem_build_resize(B, In[0], Type.bits, false);
  case Instruction::PtrToInt:
    return smem_build_resize(B, Rebased(In[0], *Op.getOperand(0)), Type.bits, false);
  case Instruction::IntToPtr:
    return Rebased(smem_build_pointer(B, In[0], Type.flags & SMEM_SHARED_SPACE), Op);
  case Instruction::AddrSpaceCast:
    return smem_build_space(B, In[0], Type.flags & SMEM_SHARED_SPACE);
  case Instruction::FCmp:
    if (smem_built_bits(B, In[0]) < 32) return SMEM_NONE;
    [[fallthrough]];
  case Instruction::ICmp: return compare(cast<CmpInst>(Op).getPredicate(), In[0], In[1]);
  default: return SMEM_NONE;
  }
}

// Of integers wider than 64 bits, only what moves or masks bits is exact.
Importer::Parts Importer::wideOperation(User &Op) {
  if (!Op.getType()->isIntegerTy() || !Op.getOperand(0)->getType()->isIntegerTy())
    return opaque(Op);
  unsigned Opcode = Operator::getOpcode(&Op), Width = Op.getType()->getIntegerBitWidth();
  Parts X = partsOf(Op.getOperand(0));
  if (Opcode == Instruction::ZExt || Opcode == Instruction::Trunc)
    return reinterpret(X, Op.getType());
  if (Instruction::isBitwiseLogicOp(Opcode)) {
    for (auto [Left, Right] : zip(X, partsOf(Op.getOperand(1))))
      Left = scalarOperation(Op, {}, {Left, Right});
    return X;
  }
  auto *Amount = Instruction::isShift(Opcode) ? dyn_cast<ConstantInt>(Op.getOperand(1)) : nullptr;
  if (!Amount || Amount->uge(Width) || Opcode == Instruction::AShr) return opaque(Op);
  unsigned By = Amount->getZExtValue();
  if (Opcode == Instruction::LShr) return reinterpret(X, Op.getType(), By);
  X.insert(X.begin(), divideCeil(By, 64), integer(0));
  return reinterpret(X, Op.getType(), alignTo(By, 64) - By);
}

// Puts scalars into aggregates and vectors, and takes them out.
Importer::Parts Importer::restructure(User &Op) {
  Parts Whole = partsOf(Op.getOperand(0));
  Type *Type = Op.getOperand(0)->getType();
  if (isa<ExtractValueInst, InsertValueInst>(Op)) {
    auto *Insert = dyn_cast<InsertValueInst>(&Op);
    size_t Start = 0;
    for (unsigned Index : Insert ? Insert->getIndices() : cast<ExtractValueInst>(Op).getIndices()) {
      if (Type->isArrayTy())
        Start += Index * leaves(Type->getArrayElementType()).size();
      else
        for (unsigned I = 0; I < Index; ++I) Start += leaves(Type->getStructElementType(I)).size();
      Type = ExtractValueInst::getIndexedType(Type, Index);
    }
    if (Into.Kernel.refusal) return {};
    if (!Insert) return Parts(ArrayRef(Whole).slice(Start, leaves(Type).size()));
    copy(partsOf(Insert->getInsertedValueOperand()), Whole.begin() + Start);
    return Whole;
  }
  if (Type->getScalarSizeInBits() > 64 || !isa<Instruction>(Op) || Whole.empty()) return opaque(Op);
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&Op)) {
    append_range(Whole, partsOf(Op.getOperand(1)));
    Parts Result;
    for (int Index : Shuffle->getShuffleMask())
      Result.push_back(Index < 0 ? scalarOf(PoisonValue::get(Type->getScalarType()))
                                 : Whole[Index]);
    return Result;
  }
  bool Inserts = isa<InsertElementInst>(Op);
  smem_id Index = smem_build_resize(&Builder, scalarOf(Op.getOperand(Inserts ? 2 : 1)), 64, false);
  smem_id Element = Inserts ? scalarOf(Op.getOperand(1)) : Whole[0];
  for (auto [Position, Id] : enumerate(Whole)) {
    smem_id Chosen = smem_build_with(&Builder, SMEM_OP_EQ, Index, Position);
    if (Inserts)
      Id = smem_build_select(&Builder, Chosen, Element, Id);
    else
      Element = smem_build_select(&Builder, Chosen, Id, Element);
  }
  return Inserts ? Whole : Parts{Element};
}

static bool isWide(const Value *Value) { return Value->getType()->getScalarSizeInBits() > 64; }

Importer::Parts Importer::operation(User &Op) {
  Leaves Scalars = leaves(Op.getType());
  if (Into.Kernel.refusal) return {};
  switch (Operator::getOpcode(&Op)) {
  case Instruction::Freeze: return partsOf(Op.getOperand(0));
  case Instruction::BitCast: return reinterpret(partsOf(Op.getOperand(0)), Op.getType());
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector: return restructure(Op);
  case Instruction::GetElementPtr: {
    if (Op.getType()->isVectorTy()) return opaque(Op);
    auto &Address = cast<GEPOperator>(Op);
    smem_id Base = scalarOf(Address.getPointerOperand());
    return {smem_build_offset(&Builder, Base, byteOffset(Address),
                              Address.isInBounds() ? SMEM_NO_SIGNED_WRAP : 0)};
  }
  case Instruction::Select: {
    Parts Conditions = partsOf(Op.getOperand(0)), Result = partsOf(Op.getOperand(1));
    for (auto [Part, Yes, No] : enumerate(Result, partsOf(Op.getOperand(2))))
      Yes = smem_build_select(&Builder, Conditions[Part * Conditions.size() / Result.size()], Yes,
                              No);
    return Result;
  }
  default: break;
  }
  if (isWide(&Op) || any_of(Op.operand_values(), isWide)) return wideOperation(Op);

  SmallVector<Parts, 2> Operands;
  for (Value *Operand : Op.operands()) Operands.push_back(partsOf(Operand));
  Parts Result;
  for (auto [Part, Scalar] : enumerate(Scalars)) {
    Parts In;
    for (const Parts &Operand : Operands)
      if (Operand.size() == Scalars.size()) In.push_back(Operand[Part]);
    if (In.empty() || In.size() != Operands.size()) return opaque(Op);
    Result.push_back(scalarOperation(Op, Scalar.Type, In));
    if (Result.back() == SMEM_NONE) return opaque(Op);
  }
  return Result;
}

} // namespace smem
