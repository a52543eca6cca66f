// Instructions as expressions. A struct is never a value: only its parts are asked for.
#include "host/Slice.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace smem::host {

smem_id Slice::unknown(unsigned Bits, const Twine &Name) {
  return smem_host_unknown(&Values, Bits, smem_format(Values.arena, "%s", Name.str().c_str()),
                           SMEM_NONE);
}

// 0 for what is not a scalar of at most 64 bits.
unsigned Slice::bitsOf(Type *Type) const {
  if (!Type->isIntOrPtrTy() && !Type->isFloatingPointTy()) return 0;
  const uint64_t Bits = Layout.getTypeSizeInBits(Type);
  return Bits <= 64 ? Bits : 0;
}

smem_id Slice::integer(smem_id Id) {
  if (!at(Id).has_address) return Id;
  if (!Integers.contains(Id)) Integers[Id] = unknown(64, "a host address");
  return Integers[Id];
}

smem_id Slice::extract(smem_id Whole, uint64_t Offset, unsigned Bits) {
  const unsigned Width = at(Whole).bits;
  if (Offset == 0 && Bits == Width) return Whole;
  if (8 * Offset + Bits > alignTo(Width, 8)) return unknown(Bits);
  return smem_host_resize(
      &Values, binary(SMEM_OP_LSHR, integer(Whole), constant(Width, 8 * Offset)), Bits, false);
}

smem_id Slice::value(Value *V, const Turn *In) { return part(V, In, 0, bitsOf(V->getType())); }

smem_id Slice::part(Value *V, const Turn *In, uint64_t Offset, unsigned Bits) {
  const auto *Inst = dyn_cast<Instruction>(V);
  In = Inst ? around(In, Inst->getParent()) : nullptr;
  const std::tuple<Key, uint64_t, unsigned> Asked{{V, In}, Offset, Bits};
  if (const auto Known = Parts.find(Asked); Known != Parts.end()) return Known->second;
  const Step Counted(*this);
  // In LCSSA form, no value is used outside its loop.
  Failed |= Inst && Loops.getLoopFor(Inst->getParent()) != (In ? In->Loop : nullptr);
  smem_id Found = Failed ? unknown(Bits) : findPart(V, In, Offset, Bits);
  if (V->getType()->isPointerTy() && Bits == 64) Found = pointer(Found, V, In);
  return Parts.try_emplace(Asked, Found).first->second;
}

// The variable's name, which LLVM has kept with suffixes.
static std::string nameOf(const PHINode &Phi) {
  const auto [Name, Suffixes] = Phi.getName().split('.');
  if (Name.empty() || Name.starts_with("__") || Suffixes.contains("sroa"))
    return "a value that changes in a host loop";
  return "'" + Name.str() + "' in a host loop";
}

// A test of a counter says nothing of the value that it started from. Any other test may.
smem_id Slice::carried(PHINode &Phi, const Turn *In, unsigned Bits) {
  using namespace PatternMatch;
  const char *Name = smem_format(Values.arena, "%s", nameOf(Phi).c_str());
  const bool Counts = any_of(Phi.incoming_values(), [&](Value *Next) {
    return match(Next, m_c_Add(m_Specific(&Phi), m_Value())) ||
           match(Next, m_Sub(m_Specific(&Phi), m_Value()));
  });
  if (!Counts && Phi.getType()->isIntegerTy(Bits))
    if (const smem_id Start = integer(value(&Phi, turn(In->Outer, In->Loop, 0)));
        !at(Start).is_choice)
      return smem_host_unknown(&Values, Bits, Name, Start);
  return smem_host_incidental(&Values, Bits, Name);
}

static uint64_t offsetOf(const DataLayout &Layout, Type *&Inside, ArrayRef<unsigned> Indices) {
  uint64_t Offset = 0;
  for (const unsigned Index : Indices) {
    auto *Record = dyn_cast<StructType>(Inside);
    Inside = GetElementPtrInst::getTypeAtIndex(Inside, Index);
    Offset += Record ? Layout.getStructLayout(Record)->getElementOffset(Index).getFixedValue()
                     : Index * Layout.getTypeAllocSize(Inside).getFixedValue();
  }
  return Offset;
}

smem_id Slice::findPart(Value *V, const Turn *In, uint64_t Offset, unsigned Bits) {
  using namespace PatternMatch;
  const unsigned Width = bitsOf(V->getType()), Bytes = divideCeil(Bits, 8);
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    if (standsForAll({Phi->getParent(), In})) return carried(*Phi, In, Bits);
    return merge({Phi->getParent(), In}, Bits, [&](Point From) {
      return part(Phi->getIncomingValueForBlock(From.Block), From.In, Offset, Bits);
    });
  }
  if (auto *Select = dyn_cast<SelectInst>(V); Select && bitsOf(Select->getCondition()->getType())) {
    const smem_id Test = value(Select->getCondition(), In);
    const smem_id Chosen = part(Select->getTrueValue(), In, Offset, Bits);
    return smem_host_select(&Values, Test, Chosen, part(Select->getFalseValue(), In, Offset, Bits));
  }
  if (auto *Load = dyn_cast<LoadInst>(V); Load && Load->isSimple()) {
    const smem_id Address =
        smem_host_offset(&Values, value(Load->getPointerOperand(), In), constant(64, Offset));
    return extract(load(Address, Bytes, *Load, In), 0, Bits);
  }
  if (auto *Extract = dyn_cast<ExtractValueInst>(V)) {
    Type *Inside = Extract->getAggregateOperand()->getType();
    return part(Extract->getAggregateOperand(), In,
                Offset + offsetOf(Layout, Inside, Extract->getIndices()), Bits);
  }
  if (auto *Insert = dyn_cast<InsertValueInst>(V)) {
    Type *Inside = Insert->getType();
    const uint64_t Start = offsetOf(Layout, Inside, Insert->getIndices());
    const uint64_t End = Start + Layout.getTypeStoreSize(Inside);
    if (Offset + Bytes <= Start || Offset >= End)
      return part(Insert->getAggregateOperand(), In, Offset, Bits);
    if (Offset < Start || Offset + Bytes > End) return unknown(Bits);
    return part(Insert->getInsertedValueOperand(), In, Offset - Start, Bits);
  }
  if (auto *Call = dyn_cast<CallBase>(V))
    if (const smem_id Known = evaluated(*Call, In, Offset, Bits); Known != SMEM_NONE) return Known;
  if (Width && Bits == Width && Offset == 0) return compute(V, In, Bits);
  // SROA copies neighbouring fields as one integer.
  Value *Wide = nullptr;
  const APInt *Shift = nullptr;
  if (Width && match(V, m_LShr(m_Value(Wide), m_APInt(Shift))) && Shift->urem(8) == 0 &&
      Shift->ult(Width) && Shift->getZExtValue() + 8 * (Offset + Bytes) <= Width &&
      isa<LoadInst>(Wide))
    return part(Wide, In, Offset + Shift->getZExtValue() / 8, Bits);
  if (Width) return extract(value(V, In), Offset, Bits);
  if (auto *Whole = dyn_cast<Constant>(V))
    if (Constant *Part = ConstantFoldLoadFromConst(Whole, IntegerType::get(V->getContext(), Bits),
                                                   APInt(64, Offset), Layout))
      return value(Part, nullptr);
  return isa<CallBase>(V) ? result(*cast<CallBase>(V), In, Bits) : unknown(Bits);
}

static std::optional<smem_op> operationOf(unsigned Opcode) {
  switch (Opcode) {
  case Instruction::Add: return SMEM_OP_ADD;
  case Instruction::Sub: return SMEM_OP_SUB;
  case Instruction::Mul: return SMEM_OP_MUL;
  case Instruction::UDiv: return SMEM_OP_UDIV;
  case Instruction::SDiv: return SMEM_OP_SDIV;
  case Instruction::URem: return SMEM_OP_UREM;
  case Instruction::SRem: return SMEM_OP_SREM;
  case Instruction::Shl: return SMEM_OP_SHL;
  case Instruction::LShr: return SMEM_OP_LSHR;
  case Instruction::AShr: return SMEM_OP_ASHR;
  case Instruction::And: return SMEM_OP_AND;
  case Instruction::Or: return SMEM_OP_OR;
  case Instruction::Xor: return SMEM_OP_XOR;
  default: return {};
  }
}

// Whether the code has read through the pointer by then.
static bool isFollowedBefore(const Value &Pointer, const Instruction &Test,
                             const DominatorTree &Dominators) {
  constexpr unsigned MaxUsers = 200;
  SmallVector<const User *> Users(Pointer.users());
  for (unsigned Next = 0; Next < Users.size() && Next < MaxUsers; ++Next) {
    if (const auto *Load = dyn_cast<LoadInst>(Users[Next]);
        Load && !Load->hasMetadata(AddedLoad) && Dominators.dominates(Load, &Test))
      return true;
    if (isa<GetElementPtrInst>(Users[Next])) append_range(Users, Users[Next]->users());
  }
  return false;
}

smem_id Slice::compare(ICmpInst &Test, const Turn *In) {
  if (Test.isEquality() && isa<ConstantPointerNull>(Test.getOperand(1)) &&
      !isa<Constant>(Test.getOperand(0)) && isFollowedBefore(*Test.getOperand(0), Test, Dominators))
    return constant(1, !Test.isTrueWhenEqual());
  if (!bitsOf(Test.getOperand(0)->getType())) return unknown(1);
  smem_id A = value(Test.getOperand(0), In), B = value(Test.getOperand(1), In);
  if (!Test.getOperand(0)->getType()->isPointerTy()) {
    A = integer(A);
    B = integer(B);
  }
  if (Test.isEquality()) return binary(Test.isTrueWhenEqual() ? SMEM_OP_EQ : SMEM_OP_NE, A, B);
  if (ICmpInst::isGT(Test.getPredicate()) || ICmpInst::isGE(Test.getPredicate())) std::swap(A, B);
  if (Test.isSigned()) return binary(Test.isTrueWhenEqual() ? SMEM_OP_SLE : SMEM_OP_SLT, A, B);
  return binary(Test.isTrueWhenEqual() ? SMEM_OP_ULE : SMEM_OP_ULT, A, B);
}

smem_id Slice::fact(CallBase &Call) {
  auto Number = [&](unsigned I) {
    return cast<ConstantInt>(Call.getArgOperand(I))->getSExtValue();
  };
  const bool Varies = Number(1) || Number(2);
  const clang::ValueDecl *Table =
      Number(3) < 0 ? nullptr : Host.Functions.Facts.begin()[Number(3)].first;
  if (Table) Host.Functions.Tables.use(Table);
  if (Table && (Varies || !Host.Functions.inSystemHeader(Table)))
    Tables.insert("'" + Table->getNameAsString() + "'");
  else if (Varies)
    Tables.insert("the compute capability that it asks for");
  AsksForGpu |= Varies;
  // A byte keeps what is computed from it below the numbers that stand for other makers' GPUs.
  if (AnyGpu == SMEM_NONE)
    AnyGpu = Entry.Gpu
                 ? constant(32, Entry.Gpu)
                 : smem_host_resize(&Values, unknown(8, "the GPU's compute capability"), 32, false);
  auto Times = [&](smem_op Op, unsigned I) {
    return binary(SMEM_OP_MUL, binary(Op, AnyGpu, constant(32, 10)), constant(32, Number(I)));
  };
  return binary(SMEM_OP_ADD, binary(SMEM_OP_ADD, Times(SMEM_OP_UDIV, 1), Times(SMEM_OP_UREM, 2)),
                constant(32, Number(0)));
}

// What the caller in another file gives for it, or SMEM_NONE.
smem_id Slice::passed(const Variable &Scalar, unsigned Bits) {
  for (const smem_argument &Argument :
       ArrayRef(Entry.Caller->arguments, Entry.Caller->argument_count))
    if (Argument.index == Scalar.Argument && Argument.offset == Scalar.Offset &&
        !Scalar.Type->isPointerType() && at(Given[Argument.value]).bits == Bits)
      return Given[Argument.value];
  if (!Scalar.Type->isPointerType()) return SMEM_NONE;
  const std::pair<uint32_t, uint32_t> Own(Scalar.Argument, Scalar.Offset);
  for (const smem_shared_buffer &Pair :
       ArrayRef(Entry.Caller->aliases, Entry.Caller->alias_count)) {
    const std::pair First(Pair.index[0], Pair.offset[0]), Second(Pair.index[1], Pair.offset[1]);
    if (Own != First && Own != Second) continue;
    // Pointers that only may be equal still get one object, at distances that are not known.
    const std::pair Buffer =
        all_of(ArrayRef(Entry.Caller->aliases, Entry.Caller->alias_count),
               [](const smem_shared_buffer &Other) { return Other.distance != SMEM_ANY_DISTANCE; })
            ? First
            : std::pair(SMEM_NONE - 2, 0U);
    // To alias analysis, an integer may be the address of anything that the caller can reach.
    if (!Buffers.contains(Buffer))
      Buffers[Buffer] = newObject(
          SMEM_OP_PARAM, {ConstantExpr::getIntToPtr(ConstantInt::getTrue(Code.getContext()),
                                                    PointerType::get(Code.getContext(), 0)),
                          nullptr,
                          {}});
    return smem_host_offset(&Values, Buffers[Buffer],
                            Buffer != First ? unknown(64)
                                            : constant(64, Own == First ? 0 : Pair.distance));
  }
  return SMEM_NONE;
}

// Gives a new input or unknown the enumerators of its type, if that has any.
smem_id Slice::ofType(smem_id Free, clang::QualType Type) {
  const auto *Enumeration = dyn_cast_or_null<clang::EnumDecl>(Type->getAsTagDecl());
  const size_t Count = Enumeration ? range_size(Enumeration->enumerators()) : 0;
  if (!Count || Count > SMEM_HOST_MAX_ENUMERATORS) return Free;
  const unsigned Bits = at(Free).bits;
  smem_expression *&All = Enumerators[{Enumeration, Bits}];
  if (!All) {
    auto *Constants = SMEM_NEW(Values.arena, smem_inst, Count);
    All = SMEM_NEW(Values.arena, smem_expression, 1);
    All->insts = Constants;
    for (const clang::EnumConstantDecl *Named : Enumeration->enumerators()) {
      smem_inst &Next = Constants[All->count++];
      Next.op = SMEM_OP_CONST;
      Next.bits = Bits;
      Next.when = SMEM_NONE;
      Next.imm = Named->getInitVal().extOrTrunc(Bits).getZExtValue();
      Next.name = Named->getIdentifier()->getNameStart();
    }
  }
  Values.all.items[Free].enumerators = All;
  return Free;
}

// A scalar of the function's caller.
smem_id Slice::given(const Variable &Scalar, unsigned Bits) {
  if (Scalar.Constant && Scalar.Constant->isInt())
    return constant(Bits, Scalar.Constant->getInt().getZExtValue());
  if (const smem_id Passed = Given ? passed(Scalar, Bits) : SMEM_NONE; Passed != SMEM_NONE)
    return Passed;
  if (Entry.Kind == SMEM_ENTRY_FREE && Scalar.IsPublic &&
      Scalar.Type->isIntegralOrEnumerationType()) {
    const smem_id Input = smem_host_input(&Values, Scalar.Type->isBooleanType() ? 1 : Bits,
                                          smem_format(Values.arena, "%s", Scalar.Name.c_str()));
    return smem_host_resize(&Values, ofType(Input, Scalar.Type), Bits, false);
  }
  const smem_id Id = ofType(unknown(Bits, "'" + Scalar.Name + "' on the host"), Scalar.Type);
  if (Scalar.Type->isPointerType() || Scalar.Type->isReferenceType())
    Pointees[Id] = {Scalar.Type->getPointeeType(), Scalar.Name,
                    Scalar.Bytes ? SMEM_NONE : Scalar.Argument, Scalar.Type->isPointerType(),
                    Scalar.IsPublic};
  return Id;
}

smem_id Slice::compute(Value *V, const Turn *In, unsigned Bits) {
  if (const auto *Number = dyn_cast<ConstantInt>(V)) return constant(Bits, Number->getZExtValue());
  if (isa<ConstantPointerNull>(V)) return constant(Bits, 0);
  if (isa<llvm::Function>(V) && !cast<llvm::Function>(V)->hasExternalWeakLinkage())
    return newObject(SMEM_OP_GLOBAL, {V, In, {}});
  if (isa<AllocaInst>(V)) return newObject(SMEM_OP_LOCAL, {V, In, {}});
  if (const auto *Global = dyn_cast<GlobalVariable>(V))
    return newObject(SMEM_OP_PARAM, {V, In, Host.describe(*Global)});
  if (const auto *Parameter = dyn_cast<Argument>(V)) {
    bool IsAddress = false;
    const Variable Source = Host.describe(*Parameter, IsAddress);
    if (IsAddress) return newObject(SMEM_OP_LOCAL, {V, In, Source});
    return Source.Type.isNull() ? unknown(Bits) : given(Source, Bits);
  }
  auto *Operation = dyn_cast<Operator>(V);
  if (!Operation) return unknown(Bits);
  auto Operand = [&](unsigned I) { return integer(value(Operation->getOperand(I), In)); };
  // The first field is being set in a word whose other bits nothing may read yet.
  if (Operation->getOpcode() == Instruction::And && isa<UndefValue>(Operation->getOperand(0)))
    return constant(Bits, 0);
  if (const std::optional<smem_op> Op = operationOf(Operation->getOpcode())) {
    const auto *Wrapping = dyn_cast<OverflowingBinaryOperator>(V);
    const unsigned Flag = Wrapping && Wrapping->hasNoSignedWrap() ? SMEM_NO_SIGNED_WRAP : 0;
    const smem_id First = Operand(0);
    return smem_host_binary(&Values, *Op, Flag, First, Operand(1));
  }
  if (auto *Test = dyn_cast<ICmpInst>(V)) return compare(*Test, In);
  if (auto *Call = dyn_cast<CallBase>(V)) return result(*Call, In, Bits);
  if (auto *Element = dyn_cast<GEPOperator>(V)) {
    smem_id Address = value(Element->getPointerOperand(), In);
    for (auto Index = gep_type_begin(Element); Index != gep_type_end(Element); ++Index) {
      if (!bitsOf(Index.getOperand()->getType())) return unknown(Bits);
      const smem_id Count =
          smem_host_resize(&Values, integer(value(Index.getOperand(), In)), 64, true);
      StructType *Record = Index.getStructTypeOrNull();
      Address = smem_host_offset(
          &Values, Address,
          Record
              ? constant(64, Layout.getStructLayout(Record)->getElementOffset(at(Count).imm))
              : binary(SMEM_OP_MUL, Count, constant(64, Index.getSequentialElementStride(Layout))));
    }
    return Address;
  }
  Value *From = Operation->getNumOperands() == 1 ? Operation->getOperand(0) : nullptr;
  switch (From && bitsOf(From->getType()) ? Operation->getOpcode() : 0) {
  case Instruction::Trunc:
    if (const auto *Flag = dyn_cast<ConstantInt>(From);
        Flag && Bits == 1 && Entry.Kind == SMEM_ENTRY_ANY_FLAGS)
      return Flags
          .try_emplace(Flag->isZero(), smem_host_incidental(&Values, 1, "a flag on the host"))
          .first->second;
    return Bits % 8 || isa<PHINode>(From) ? extract(Operand(0), 0, Bits) : part(From, In, 0, Bits);
  case Instruction::ZExt: return smem_host_resize(&Values, Operand(0), Bits, false);
  case Instruction::SExt: return smem_host_resize(&Values, Operand(0), Bits, true);
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::BitCast: return extract(value(From, In), 0, Bits);
  case Instruction::FPToSI:
  case Instruction::FPToUI: return logarithm(From, In, Bits);
  default: return unknown(Bits);
  }
}

// Of all floating-point arithmetic, only log2 of an integer is followed.
smem_id Slice::logarithm(Value *Real, const Turn *In, unsigned Bits) {
  auto Peel = [&](StringRef Name) {
    if (isa<FPExtInst>(Real)) Real = cast<FPExtInst>(Real)->getOperand(0);
    const auto *Call = dyn_cast<CallBase>(Real);
    const llvm::Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || !Callee->isDeclaration() || Call->arg_size() != 1) return false;
    StringRef Called = Callee->getName();
    Called = Called.consume_front("llvm.") ? Called.split('.').first : Called.rtrim('f');
    if (Called == Name) Real = Call->getArgOperand(0);
    return Called == Name;
  };
  const bool RoundsUp = !Peel("floor") && Peel("ceil");
  if (!Peel("log2") || !isa<SIToFPInst, UIToFPInst>(Real) || Bits < 8 ||
      bitsOf(cast<CastInst>(Real)->getSrcTy()) < 32)
    return unknown(Bits, "a result of floating-point arithmetic on the host");
  return smem_host_log2(&Values, integer(value(cast<CastInst>(Real)->getOperand(0), In)), Bits,
                        RoundsUp);
}

// Those bits of what a constexpr function gives for constants, or SMEM_NONE.
smem_id Slice::evaluated(CallBase &Call, const Turn *In, uint64_t Offset, unsigned Bits) {
  Function *Callee = Host.sourceOf(Call.getCalledFunction());
  if (!Callee || Call.arg_size() != Callee->Decl->getNumParams() ||
      !Host.Constants.canEvaluate(*Callee))
    return SMEM_NONE;
  std::vector<uint64_t> Arguments;
  for (Value *Argument : Call.args()) {
    if (!Argument->getType()->isIntegerTy() || !bitsOf(Argument->getType())) return SMEM_NONE;
    const smem_host_value Given = at(value(Argument, In));
    if (Given.op != SMEM_OP_CONST) return SMEM_NONE;
    Arguments.push_back(Given.imm);
  }
  Variable Whole{Callee->Decl->getReturnType(), ""};
  Whole.Constant = Host.Constants.resultOf(*Callee, std::move(Arguments));
  uint64_t Gathered = 0;
  for (unsigned Byte = 0; 8 * Byte < Bits; ++Byte) {
    const std::optional<Variable> Scalar = Host.scalarAt(Whole, Offset + Byte);
    if (!Scalar || !Scalar->Constant || !Scalar->Constant->isInt()) return SMEM_NONE;
    const uint64_t Field = Scalar->Constant->getInt().getZExtValue();
    Gathered |= (Field >> 8 * (Offset + Byte - Scalar->Offset) & 0xFF) << 8 * Byte;
  }
  return constant(Bits, Gathered);
}

smem_id Slice::result(CallBase &Call, const Turn *In, unsigned Bits) {
  if (Marks.isFact(Call)) return smem_host_resize(&Values, fact(Call), Bits, true);
  if (Call.getIntrinsicID() == Intrinsic::abs && bitsOf(Call.getType())) {
    const smem_id A = integer(value(Call.getArgOperand(0), In)), Zero = constant(Bits, 0);
    return smem_host_select(&Values, binary(SMEM_OP_SLT, A, Zero), binary(SMEM_OP_SUB, Zero, A), A);
  }
  const Function *Source = Host.sourceOf(Call.getCalledFunction());
  const clang::FunctionDecl *Callee = Source ? Source->Decl : nullptr;
  const bool HasName = Callee && Callee->getIdentifier();
  const bool InLibrary =
      isa<IntrinsicInst>(Call) || (Callee && Host.Functions.inSystemHeader(Callee));
  auto IsSigned = [&](unsigned I) {
    return Callee->getParamDecl(I)->getType()->isSignedIntegerType();
  };
  auto Widened = [&](unsigned I) {
    return smem_host_resize(&Values, integer(value(Call.getArgOperand(I), In)), Bits, IsSigned(I));
  };
  if (InLibrary && HasName && Callee->isInStdNamespace() && Callee->getName() == "gcd" &&
      Call.arg_size() == 2 && bitsOf(Call.getType())) {
    // The result has the operands' common type, and their signs are dropped first.
    const unsigned Other = at(Widened(0)).op == SMEM_OP_CONST;
    const smem_id Fixed = Widened(1 - Other);
    if (const smem_id Known = smem_host_gcd(&Values, Fixed, Widened(Other), IsSigned(Other));
        Known != SMEM_NONE)
      return Known;
  }
  // Whoever chooses the text chooses the number.
  if (HasName && Entry.Kind == SMEM_ENTRY_FREE && Call.arg_size() == 1 &&
      Host.kindOf(*Call.getCalledFunction()) == SMEM_CALLEE_PARSES) {
    const smem_id Text = value(Call.getArgOperand(0), In);
    const Variable *Of = at(Text).op == SMEM_OP_PARAM ? &Objects[at(Text).imm].Source : nullptr;
    if (Of && Of->IsPointee && Of->IsPublic && all_of(Facts.Ranked, [&](BasicBlock *Block) {
          return writersIn(Block, Objects[at(Text).imm].Root).empty();
        })) {
      const char *Name = smem_format(Values.arena, "%s(%s)",
                                     Callee->getIdentifier()->getNameStart(), Of->Name.c_str());
      return smem_host_resize(
          &Values, Parsed.try_emplace(Text, smem_host_input(&Values, Bits, Name)).first->second,
          Bits, true);
    }
  }
  // The user's function may be a test of its arguments.
  smem_id About = SMEM_NONE;
  for (Value *Argument : Call.args()) {
    if (InLibrary || !Argument->getType()->isIntegerTy() || !bitsOf(Argument->getType())) continue;
    const smem_id Wide = smem_host_resize(&Values, integer(value(Argument, In)), 64, false);
    if (at(Wide).op != SMEM_OP_CONST)
      About = About == SMEM_NONE ? Wide : binary(SMEM_OP_OR, About, Wide);
  }
  const smem_id Result =
      smem_host_unknown(&Values, Bits,
                        HasName ? smem_format(Values.arena, "the result of '%s'",
                                              Callee->getIdentifier()->getNameStart())
                                : "the result of a host call",
                        About);
  Values.all.items[Result].has_setting = About == SMEM_NONE && isSetting(Call);
  return Result;
}

} // namespace smem::host
