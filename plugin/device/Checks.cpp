// A check reuses the kernel's own values where they exist, and computes again what exists only in
// the kernel IR, such as an address inside inline assembly.
#include "device/Checks.h"

#include "check/origins.h"
#include "device/Importer.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace smem {

void Guards::require(Value *Condition, Instruction &Before, const smem_place *Place,
                     const char *Text) {
  Pending.push_back({Condition, &Before, Place, Text});
}

static void explain(IRBuilder<> &Builder, const smem_place *Place, const char *Text) {
  Module &Module = *Builder.GetInsertBlock()->getModule();
  PointerType *Pointer = Builder.getPtrTy();
  FunctionCallee Fail =
      Module.getOrInsertFunction("__assertfail", Builder.getVoidTy(), Pointer, Pointer,
                                 Builder.getInt32Ty(), Pointer, Builder.getInt64Ty());
  auto String = [&](const Twine &Contents) { return Builder.CreateGlobalString(Contents.str()); };
  Value *Arguments[] = {String(Twine("smem check of ") + Text), String(Place->file),
                        Builder.getInt32(Place->line), String(Place->function),
                        Builder.getInt64(1)};
  Builder.CreateCall(Fail, Arguments);
}

void Guards::branch() {
  // Last first, so that each split moves few instructions.
  DenseMap<Instruction *, Instruction *> Earliest;
  for (const Guard &Next : reverse(Pending)) {
    Instruction *&Before = Earliest.try_emplace(Next.Before, Next.Before).first->second;
    BasicBlock *Head = Before->getParent();
    MDNode *Weights = MDBuilder(Head->getContext()).createLikelyBranchWeights();
    IRBuilder<> Builder(
        SplitBlockAndInsertIfElse(Next.Condition, Before, /*Unreachable=*/true, Weights));
    Builder.SetCurrentDebugLocation(Next.Before->getDebugLoc());
    if (Explains) explain(Builder, smem_user_place(Next.Place), Next.Text);
    Builder.CreateIntrinsic(Intrinsic::trap, ArrayRef<Type *>(), {});
    Before = Head->getTerminator();
  }
  Pending.clear();
}

CheckWriter::CheckWriter(llvm::Function &Kernel, const ImportedKernel &Imported)
    : Function(Kernel), Imported(Imported), Kernel(Imported.Kernel), Dominators(Kernel),
      Builder(Kernel.getContext()) {}

Value *CheckWriter::scalar(Value *Whole, unsigned Part) {
  const DataLayout &Layout = Function.getParent()->getDataLayout();
  Type *Type = Whole->getType();
  if (Type->isAggregateType()) {
    for (unsigned Index = 0;; ++Index) {
      size_t Count = leavesOf(ExtractValueInst::getIndexedType(Type, Index), Layout)->size();
      if (Part < Count) return scalar(Builder.CreateExtractValue(Whole, Index), Part);
      Part -= Count;
    }
  }
  if (Type->isVectorTy()) {
    size_t Count = leavesOf(Type->getScalarType(), Layout)->size();
    return scalar(Builder.CreateExtractElement(Whole, Part / Count), Part % Count);
  }
  if (Type->isPointerTy()) return Builder.CreatePtrToInt(Whole, Builder.getInt64Ty());
  unsigned Bits = Type->getPrimitiveSizeInBits();
  Whole = Builder.CreateBitCast(Whole, Builder.getIntNTy(Bits));
  if (Bits <= 64) return Whole;
  return Builder.CreateTrunc(Builder.CreateLShr(Whole, 64 * uint64_t{Part}),
                             Builder.getIntNTy(std::min(Bits - 64 * Part, 64U)));
}

Value *CheckWriter::parameter(const smem_param &Param) {
  if (Param.index >= Function.arg_size()) return nullptr;
  Argument *Whole = Function.getArg(Param.index);
  if (!Whole->hasByValAttr()) {
    Leaves Parts = *leavesOf(Whole->getType(), Function.getParent()->getDataLayout());
    auto *Part = find_if(Parts, [&](const Leaf &Part) { return Part.Offset == Param.offset; });
    return scalar(Whole, Part - Parts.begin());
  }
  Value *Field = Builder.CreateInBoundsPtrAdd(Whole, Builder.getInt64(Param.offset));
  return Builder.CreateAlignedLoad(
      Builder.getIntNTy(Param.bits), Field,
      commonAlignment(Whole->getParamAlign().valueOrOne(), Param.offset));
}

Value *CheckWriter::specialRegister(const Twine &Name) {
  return Builder.CreateCall(Function.getParent()->getOrInsertFunction(
      ("llvm.nvvm.read.ptx.sreg." + Name).str(), Builder.getInt32Ty()));
}

Value *CheckWriter::convert(Value *Address, bool FromShared, bool ToShared) {
  if (!Address || FromShared == ToShared) return Address;
  auto Space = [&](bool Shared) { return Builder.getPtrTy(Shared ? SharedSpace : GenericSpace); };
  Value *Pointer = Builder.CreateIntToPtr(Address, Space(FromShared));
  return scalar(Builder.CreateAddrSpaceCast(Pointer, Space(ToShared)), 0);
}

// Without flags, and with a divisor that is never zero, since a check must be defined for any
// input.
Value *CheckWriter::rebuild(const smem_inst &Inst, ArrayRef<Value *> In) {
  using I = Instruction;
  static constexpr I::BinaryOps Arithmetic[] = {I::Add,  I::Sub,  I::Mul, I::UDiv, I::SDiv,
                                                I::URem, I::SRem, I::Shl, I::LShr, I::AShr,
                                                I::And,  I::Or,   I::Xor};
  static constexpr CmpInst::Predicate Comparisons[] = {CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,
                                                       CmpInst::ICMP_ULT, CmpInst::ICMP_ULE,
                                                       CmpInst::ICMP_SLT, CmpInst::ICMP_SLE};
  if (!Inst.bits || is_contained(In, nullptr)) return nullptr;
  IntegerType *Type = Builder.getIntNTy(Inst.bits);
  if (Inst.op >= SMEM_OP_ADD && Inst.op <= SMEM_OP_XOR) {
    I::BinaryOps Op = Arithmetic[Inst.op - SMEM_OP_ADD];
    Value *Right = In[1];
    if (I::isIntDivRem(Op))
      Right = Builder.CreateSelect(Builder.CreateIsNull(Right), ConstantInt::get(Type, 1), Right);
    Value *Result = Builder.CreateBinOp(Op, In[0], Right);
    return I::isShift(Op) && !isa<Constant>(Right) ? Builder.CreateFreeze(Result) : Result;
  }
  if (Inst.op >= SMEM_OP_EQ && Inst.op <= SMEM_OP_SLE)
    return Builder.CreateICmp(Comparisons[Inst.op - SMEM_OP_EQ], In[0], In[1]);
  Twine Axis(static_cast<char>('x' + Inst.imm));
  switch (Inst.op) {
  case SMEM_OP_CONST: return ConstantInt::get(Type, Inst.imm);
  case SMEM_OP_PARAM: return parameter(Kernel.params[Inst.imm]);
  case SMEM_OP_THREAD_IDX: return specialRegister("tid." + Axis);
  case SMEM_OP_BLOCK_DIM: return specialRegister("ntid." + Axis);
  case SMEM_OP_BLOCK_IDX: return specialRegister("ctaid." + Axis);
  case SMEM_OP_GRID_DIM: return specialRegister("nctaid." + Axis);
  case SMEM_OP_LANE: return specialRegister("laneid");
  case SMEM_OP_DYNAMIC_BYTES: return Builder.CreateZExtOrTrunc(dynamicBytes(), Type);
  case SMEM_OP_OBJECT: return scalar(Imported.Variables[Inst.imm], 0);
  case SMEM_OP_SEXT: return Builder.CreateSExt(In[0], Type);
  case SMEM_OP_ZEXT:
  case SMEM_OP_TRUNC:
  case SMEM_OP_TO_POINTER: return Builder.CreateZExtOrTrunc(In[0], Type);
  case SMEM_OP_BIT_REVERSE: return Builder.CreateUnaryIntrinsic(Intrinsic::bitreverse, In[0]);
  case SMEM_OP_POPCOUNT: return Builder.CreateUnaryIntrinsic(Intrinsic::ctpop, In[0]);
  case SMEM_OP_CTLZ:
    return Builder.CreateBinaryIntrinsic(Intrinsic::ctlz, In[0], Builder.getFalse());
  case SMEM_OP_CTTZ:
    return Builder.CreateBinaryIntrinsic(Intrinsic::cttz, In[0], Builder.getFalse());
  case SMEM_OP_SELECT: return Builder.CreateSelect(In[0], In[1], In[2]);
  case SMEM_OP_OFFSET: return Builder.CreateAdd(In[0], In[1]);
  case SMEM_OP_TO_GENERIC: return convert(In[0], true, false);
  case SMEM_OP_TO_SHARED: return convert(In[0], false, true);
  default: return nullptr;
  }
}

// LLVM 19 has no intrinsic for this register.
Value *CheckWriter::dynamicBytes() {
  auto *Type = FunctionType::get(Builder.getInt32Ty(), /*isVarArg=*/false);
  CallInst *Read = Builder.CreateCall(
      InlineAsm::get(Type, "mov.u32 $0, %dynamic_smem_size;", "=r", /*hasSideEffects=*/false));
  Read->setDoesNotAccessMemory();
  Read->setDoesNotThrow();
  Read->addFnAttr(Attribute::WillReturn);
  return Read;
}

Value *CheckWriter::value(smem_id Id) {
  if (Value *Known = Values.lookup(Id)) return Known;
  const Origin &From = Imported.Origins[Id];
  Value *Result = nullptr;
  // Operands come before their uses, so there is no need to ask for the order inside a block, which
  // LLVM would work out again after each insertion.
  auto *Definition = cast_or_null<Instruction>(From.Value);
  if (Definition && Definition != &*Builder.GetInsertPoint() &&
      Dominators.dominates(Definition->getParent(), Builder.GetInsertBlock())) {
    Result = scalar(From.Value, From.Part);
  } else if (const smem_inst &Inst = Kernel.insts[Id];
             !smem_op_has_effect(Inst.op) && Inst.op != SMEM_OP_PHI) {
    SmallVector<Value *> In;
    for (smem_id Operand : ArrayRef(Inst.operands, Inst.operand_count))
      In.push_back(value(Operand));
    Result = rebuild(Inst, In);
  }
  return Values[Id] = Result;
}

Value *CheckWriter::entryCondition(const smem_expression &Entry, Instruction &Before) {
  Builder.SetInsertPoint(&Before);
  SmallVector<Value *> Results;
  for (const smem_inst &Inst : ArrayRef(Entry.insts, Entry.count)) {
    SmallVector<Value *> In;
    for (smem_id Operand : ArrayRef(Inst.operands, Inst.operand_count))
      In.push_back(Results[Operand]);
    Results.push_back(rebuild(Inst, In));
  }
  return Results.back();
}

static bool isSharedAddress(const smem_inst &Inst) {
  return Inst.flags & SMEM_SHARED_SPACE && !smem_op_has_effect(Inst.op);
}

Value *CheckWriter::accessedBytes(const smem_inst &Access) {
  switch (Access.op) {
  case SMEM_OP_ATOMIC: return Builder.getInt64(Access.bits / 8);
  case SMEM_OP_COPY:
  case SMEM_OP_FILL: return value(Access.operands[2]);
  case SMEM_OP_MBARRIER_INIT:
  case SMEM_OP_MBARRIER_ARRIVE:
  case SMEM_OP_MBARRIER_TEST: return Builder.getInt64(sizeof(uint64_t));
  case SMEM_OP_READ_ROWS:
  case SMEM_OP_WRITE_ROWS: {
    Value *Pitch = value(Access.operands[1]), *Rows = value(Access.operands[2]);
    if (!Pitch || !Rows) return nullptr;
    Value *Last = Builder.CreateMul(Pitch, Builder.CreateSub(Rows, Builder.getInt64(1)));
    return Builder.CreateAdd(Last, Builder.getInt64(Access.imm));
  }
  default: return Builder.getInt64(Access.imm);
  }
}

Value *CheckWriter::fits(Value *Offset, Value *Bytes, Value *Room) {
  Value *Small = Builder.CreateICmpULE(Bytes, Room);
  Value *Inside = Builder.CreateICmpULE(Offset, Builder.CreateSub(Room, Bytes));
  return Builder.CreateAnd(Inside, Small);
}

Value *CheckWriter::insideObject(smem_id Address, smem_id Object, Value *Bytes) {
  Constant *Start = Imported.Variables[Object];
  if (!Start) return nullptr;
  if (!isSharedAddress(Kernel.insts[Address]))
    Start = ConstantExpr::getAddrSpaceCast(Start, Builder.getPtrTy());
  Value *Room = Builder.getInt64(Kernel.objects[Object].bytes);
  if (Kernel.objects[Object].dynamic) Room = Builder.CreateZExt(dynamicBytes(), Room->getType());
  return fits(Builder.CreateSub(value(Address), scalar(Start, 0)), Bytes, Room);
}

// The number of the address's object, or -1, as a value that is chosen wherever the address is.
Value *CheckWriter::objectNumber(smem_id Address) {
  smem_id Id = Origins[Address];
  if (Id == SMEM_ORIGIN_LOST) return nullptr;
  if (Id == SMEM_NONE) return Builder.getInt32(SMEM_NONE);
  const smem_inst &Merge = Kernel.insts[Id];
  if (Merge.op == SMEM_OP_OBJECT) return Builder.getInt32(Merge.imm);
  if (auto Known = ObjectNumbers.find(Id); Known != ObjectNumbers.end()) return Known->second;

  Instruction *Original = Imported.Origins[Id].Inst;
  IRBuilderBase::InsertPointGuard Restore(Builder);
  Builder.SetInsertPoint(Original);
  Values.clear();
  if (Merge.op == SMEM_OP_SELECT) {
    Value *Condition = value(Merge.operands[0]);
    Value *Yes = objectNumber(Merge.operands[1]), *No = objectNumber(Merge.operands[2]);
    return ObjectNumbers[Id] =
               Condition && Yes && No ? Builder.CreateSelect(Condition, Yes, No) : nullptr;
  }
  if (!isa<PHINode>(Original)) return nullptr;
  PHINode *Phi = Builder.CreatePHI(Builder.getInt32Ty(), Merge.operand_count);
  ObjectNumbers[Id] = Phi;
  const smem_block *Block = partition_point(ArrayRef(Kernel.blocks, Kernel.block_count),
                                            [&](const smem_block &B) { return B.end <= Id; });
  for (BasicBlock *From : predecessors(Phi->getParent())) {
    const smem_id *Edge = find_if(ArrayRef(Block->predecessors, Block->predecessor_count),
                                  [&](smem_id B) { return Imported.Blocks[B] == From; });
    Value *Number = objectNumber(Merge.operands[Edge - Block->predecessors]);
    Phi->addIncoming(Number ? Number : Builder.getInt32(SMEM_NONE), From);
    LostNumber |= !Number;
  }
  return Phi;
}

Value *CheckWriter::insideOrigin(smem_id Address, Value *Bytes) {
  if (!Origins) Origins = smem_trace_origins(Imported.Arena.get(), &Kernel);
  Value *Number = Origins ? objectNumber(Address) : nullptr;
  Values.clear();
  if (!Number || LostNumber) return nullptr;
  Value *Inside = Builder.getTrue();
  for (smem_id Object = 0; Object < Kernel.object_count; ++Object) {
    if (!Imported.Variables[Object] || !smem_is_enforced(&Kernel, Object)) continue;
    Value *Chosen = Builder.CreateICmpEQ(Number, Builder.getInt32(Object));
    Inside = Builder.CreateSelect(Chosen, insideObject(Address, Object, Bytes), Inside);
  }
  return Inside;
}

Value *CheckWriter::onClaim(smem_id Address, smem_id Claim, Value *Bytes) {
  const smem_inst &Mark = Kernel.insts[Claim];
  Value *Start = convert(value(Claim), false, isSharedAddress(Kernel.insts[Address]));
  Value *Count = value(Mark.operands[1]), *Stride = value(Mark.operands[2]);
  if (!Start || !Count || !Stride || !Mark.imm) return nullptr;
  Value *Offset = Builder.CreateSub(value(Address), Start), *Element = Builder.getInt64(Mark.imm);
  // Only where the elements touch may one access cover several.
  Value *Dense = Builder.CreateICmpEQ(Stride, Builder.getInt64(1));
  Value *InRun = fits(Offset, Bytes, Builder.CreateMul(Count, Element));
  Value *Step =
      Builder.CreateBinaryIntrinsic(Intrinsic::umax, Builder.CreateMul(Stride, Element), Element);
  Value *Counted = Builder.CreateICmpULT(Builder.CreateUDiv(Offset, Step), Count);
  Value *OnElement = fits(Builder.CreateURem(Offset, Step), Bytes, Element);
  return Builder.CreateSelect(Dense, InRun, Builder.CreateAnd(Counted, OnElement));
}

// An `inbounds` address that is outside is poison, which would let LLVM drop its check.
void CheckWriter::allowOutOfBounds(Instruction &Access) {
  for (SmallVector<Value *> Pending(Access.operand_values()); !Pending.empty();) {
    auto *Next = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!Next || isa<LoadInst>(Next) || !Relaxed.insert(Next).second) continue;
    if (isa<GetElementPtrInst>(Next)) Next->dropPoisonGeneratingFlags();
    append_range(Pending, Next->operand_values());
  }
}

Value *CheckWriter::condition(const smem_runtime_check &Check) {
  const smem_inst &Inst = Kernel.insts[Check.inst];
  Instruction *Before = Imported.Origins[Check.inst].Inst;
  if (!Before) return nullptr;
  Builder.SetInsertPoint(Before);
  Values.clear();
  if (Inst.op == SMEM_OP_ASSUME || Inst.op == SMEM_OP_CHECK) return value(Inst.operands[0]);
  if (Inst.op == SMEM_OP_CLAIM) {
    Value *Least = Builder.CreateBinaryIntrinsic(Intrinsic::smin, Before->getOperand(1),
                                                 Before->getOperand(2));
    return Builder.CreateICmpSGT(Least, Builder.getInt64(0));
  }

  smem_id Address = Inst.operands[Check.operand];
  Value *Bytes = accessedBytes(Inst);
  Value *Happens = Inst.when == SMEM_NONE ? Builder.getTrue() : value(Inst.when);
  if (!Bytes || !Happens || !value(Address)) return nullptr;
  allowOutOfBounds(*Before);
  Value *Inside = Builder.getTrue(), *Claimed = Builder.getTrue();
  if (Check.in_object)
    Inside = Check.object == SMEM_NONE ? insideOrigin(Address, Bytes)
                                       : insideObject(Address, Check.object, Bytes);
  if (Check.claim != SMEM_NONE) Claimed = onClaim(Address, Check.claim, Bytes);
  if (!Inside || !Claimed) return nullptr;
  Happens = Builder.CreateAnd(Happens, Builder.CreateIsNotNull(Bytes));
  return Builder.CreateSelect(Happens, Builder.CreateAnd(Inside, Claimed), Builder.getTrue());
}

} // namespace smem
