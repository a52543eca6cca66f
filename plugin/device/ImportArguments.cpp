// A struct that is passed by value is memory that flattening has left read-only. A load from it
// becomes the field that it reads, or a choice among a few. Where there are too many, it stays a
// load from a global that nothing writes, which is as uniform as its address.
#include "device/Importer.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <numeric>

using namespace llvm;

namespace smem {

constexpr uint64_t MaxChoices = 16, MaxCopiedBytes = 1024;

smem_id Importer::field(Argument &Parameter, const Leaf &Field) {
  std::pair<uint32_t, uint32_t> Key(Parameter.getArgNo(), Field.Offset);
  auto [Number, IsNew] = ParamNumbers.try_emplace(Key, Into.Params.size());
  if (IsNew) {
    smem_param Param = {"a parameter",
                        Key.first,
                        Key.second,
                        Field.Type.bits,
                        /*is_signed=*/false,
                        (Field.Type.flags & SMEM_POINTER) != 0,
                        (Field.Type.flags & SMEM_FLOATING) != 0,
                        false};
    Names.describe(Param);
    Into.Params.push_back(Param);
  }
  return smem_build(&Builder, SMEM_OP_PARAM, Field.Type, Number->second, 0, nullptr);
}

Importer::Parts Importer::argument(Argument &Parameter) {
  Parts Result;
  for (const Leaf &Part : leaves(Parameter.getType())) Result.push_back(field(Parameter, Part));
  return Result;
}

const Leaves &Importer::fieldsOf(Argument &Parameter) {
  auto [Known, IsNew] = Fields.try_emplace(&Parameter);
  if (IsNew) Known->second = leaves(Parameter.getParamByValType());
  return Known->second;
}

// The first field that ends after `Offset`.
static const Leaf *fieldFrom(const Leaves &All, uint64_t Offset) {
  return partition_point(All,
                         [&](const Leaf &Field) { return Field.Offset + Field.Bytes <= Offset; });
}

smem_id Importer::readField(Argument &Parameter, uint64_t Offset, const Leaf &Part) {
  const Leaves &All = fieldsOf(Parameter);
  const Leaf *Field = fieldFrom(All, Offset);
  uint64_t Start = Field == All.end() ? Offset : std::min(Offset, Field->Offset);
  Parts Pieces;
  for (uint64_t At = Start; At < Offset + Part.Bytes;) {
    bool IsPadding = Field == All.end() || Field->Offset != At;
    Leaf Piece = IsPadding ? Leaf{{8, 0}, At, 1} : *Field++;
    Pieces.push_back(smem_build_resize(&Builder, field(Parameter, Piece), 8 * Piece.Bytes, false));
    At += Piece.Bytes;
  }
  return smem_build_slice(&Builder, Pieces.size(), Pieces.data(), 8 * (Offset - Start),
                          Part.Type.bits);
}

// SMEM_NONE if it has to be a load.
smem_id Importer::readArgument(const ArgumentAddress &Address, const Leaf &Part) {
  uint64_t Size = Layout.getTypeAllocSize(Address.Parameter->getParamByValType());
  int64_t Start = Address.Constant + static_cast<int64_t>(Part.Offset);
  if (!Address.Stride) {
    bool Inside = Start >= 0 && static_cast<uint64_t>(Start) + Part.Bytes <= Size;
    return Inside ? readField(*Address.Parameter, Start, Part) : SMEM_NONE;
  }
  if (Size / Address.Stride > MaxChoices || Address.Stride > Size) return SMEM_NONE;
  auto Stride = static_cast<int64_t>(Address.Stride);
  smem_id Result = SMEM_NONE;
  for (uint64_t At = (Start % Stride + Stride) % Stride; At + Part.Bytes <= Size; At += Stride) {
    smem_id Value = readField(*Address.Parameter, At, Part);
    smem_id Chosen = smem_build_with(&Builder, SMEM_OP_EQ, Address.Offset, At - Part.Offset);
    Result = Result == SMEM_NONE ? Value : smem_build_select(&Builder, Chosen, Value, Result);
  }
  return Result;
}

bool Importer::followArgument(GetElementPtrInst &Address) {
  auto Base = ArgumentAddresses.find(Address.getPointerOperand());
  if (Base == ArgumentAddresses.end() || Address.getType()->isVectorTy()) return false;
  ArgumentAddress Result = Base->second;
  Result.Offset = smem_build_binary(&Builder, SMEM_OP_ADD, Result.Offset,
                                    byteOffset(cast<GEPOperator>(Address)), 0);
  for (auto Step = gep_type_begin(Address); Step != gep_type_end(Address); ++Step) {
    auto *Index = dyn_cast<ConstantInt>(Step.getOperand());
    if (StructType *Record = Step.getStructTypeOrNull())
      Result.Constant += Layout.getStructLayout(Record)->getElementOffset(Index->getZExtValue());
    else if (uint64_t Stride = Step.getSequentialElementStride(Layout); Index)
      Result.Constant += Index->getValue().sextOrTrunc(64).getZExtValue() * Stride;
    else
      Result.Stride = std::gcd(Result.Stride, Stride);
  }
  ArgumentAddresses[&Address] = Result;
  return true;
}

bool Importer::copyArgument(MemTransferInst &Copy) {
  auto From = ArgumentAddresses.find(Copy.getRawSource());
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (From == ArgumentAddresses.end() || From->second.Stride || From->second.Constant < 0 ||
      !Length || Length->uge(MaxCopiedBytes))
    return false;
  Argument &Parameter = *From->second.Parameter;
  uint64_t Start = From->second.Constant, End = Start + Length->getZExtValue();
  smem_id To = scalarOf(Copy.getRawDest());
  const Leaves &All = fieldsOf(Parameter);
  for (uint64_t At = Start; At < End;) {
    const Leaf *Field = fieldFrom(All, At);
    bool Whole = Field != All.end() && Field->Offset == At && At + Field->Bytes <= End;
    unsigned Bytes = Whole ? Field->Bytes : 1;
    smem_id Operands[] = {advance(To, At - Start),
                          readField(Parameter, At, {smem_integer(8 * Bytes), 0, Bytes})};
    smem_build_access(&Builder, SMEM_OP_STORE, {0, 0}, Bytes, 2, Operands);
    At += Bytes;
  }
  return true;
}

smem_id Importer::addressInArgument(const ArgumentAddress &Address) {
  auto [Base, IsNew] = Addresses.try_emplace(Address.Parameter);
  if (IsNew) {
    smem_param Whole = {"a parameter", Address.Parameter->getArgNo(), 0, 0, false, false, false,
                        false};
    Names.describe(Whole);
    const char *Name = Names.save(StringRef(Whole.name).split('.').first);
    uint64_t Bytes = Layout.getTypeAllocSize(Address.Parameter->getParamByValType());
    Base->second = smem_build_global(&Builder, {Name, Bytes, nullptr, /*in_global_space=*/false,
                                                Address.Parameter->getArgNo() + 1});
  }
  return smem_build_offset(&Builder, Base->second, Address.Offset, SMEM_NO_SIGNED_WRAP);
}

} // namespace smem
