#include "device/Checks.h"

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

CheckWriter::CheckWriter(llvm::Function &Kernel, const ImportedKernel &Imported,
                         const smem_check_code &Code)
    : Function(Kernel), Imported(Imported), Code(Code), Builder(Kernel.getContext()) {
  SmallVector<smem_id> Phis, Selects;
  for (smem_id Id = 0; Code.beside && Id < Code.code.count; ++Id)
    if (Code.beside[Id] != SMEM_NONE)
      (Code.code.insts[Id].op == SMEM_OP_PHI ? Phis : Selects).push_back(Id);
  for (smem_id Id : Phis) {
    const smem_inst &Phi = Code.code.insts[Id];
    Builder.SetInsertPoint(Imported.Origins[Code.beside[Id]].Inst);
    Merges[Id] = Builder.CreatePHI(Builder.getIntNTy(Phi.bits), Phi.operand_count);
  }
  for (smem_id Id : Selects) {
    Cache Here;
    value(Id, Here);
  }
  for (smem_id Id : Phis) connect(Id);
}

void CheckWriter::connect(smem_id Id) {
  const smem_kernel &Kernel = Imported.Kernel;
  const smem_block *Block =
      partition_point(ArrayRef(Kernel.blocks, Kernel.block_count),
                      [&](const smem_block &B) { return B.end <= Code.beside[Id]; });
  auto *Phi = cast<PHINode>(Merges[Id]);
  for (uint32_t Edge = 0; Edge < Block->predecessor_count; ++Edge) {
    BasicBlock *From = Imported.Blocks[Block->predecessors[Edge]];
    Builder.SetInsertPoint(From->getTerminator());
    Cache Here;
    Value *Incoming = value(Code.code.insts[Id].operands[Edge], Here);
    for (BasicBlock *Successor : successors(From))
      if (Successor == Phi->getParent()) Phi->addIncoming(Incoming, From);
  }
}

Value *CheckWriter::valueBefore(smem_id Id, Instruction &Before) {
  Builder.SetInsertPoint(&Before);
  Cache Here;
  Value *Result = value(Id, Here);
  return Failed ? nullptr : Result;
}

Value *CheckWriter::value(smem_id Id, Cache &Here) {
  if (Value *Known = Merges.lookup(Id)) return Known;
  if (Value *Known = Here.lookup(Id)) return Known;
  const smem_inst &Inst = Code.code.insts[Id];
  bool HasPlace = Code.beside && Code.beside[Id] != SMEM_NONE;
  IRBuilderBase::InsertPointGuard Restore(Builder);
  if (HasPlace) Builder.SetInsertPoint(Imported.Origins[Code.beside[Id]].Inst);
  Cache There;
  SmallVector<Value *, 3> In;
  for (smem_id Operand : ArrayRef(Inst.operands, Inst.operand_count))
    In.push_back(value(Operand, HasPlace ? There : Here));
  Value *Result = translate(Inst, In);
  return (HasPlace ? Merges : Here)[Id] = Result;
}

Value *CheckWriter::missing(unsigned Bits) {
  Failed = true;
  return Builder.getIntN(Bits, 0);
}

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
  if (Param.index >= Function.arg_size()) return missing(Param.bits);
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

Value *CheckWriter::convert(Value *Address, AddressSpace From, AddressSpace To) {
  Value *Pointer = Builder.CreateIntToPtr(Address, Builder.getPtrTy(From));
  return scalar(Builder.CreateAddrSpaceCast(Pointer, Builder.getPtrTy(To)), 0);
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

// Without flags, and with a divisor that is never zero, since a check must be defined for any
// input.
Value *CheckWriter::arithmetic(Instruction::BinaryOps Op, Value *Left, Value *Right) {
  if (Instruction::isIntDivRem(Op))
    Right = Builder.CreateSelect(Builder.CreateIsNull(Right), ConstantInt::get(Right->getType(), 1),
                                 Right);
  Value *Result = Builder.CreateBinOp(Op, Left, Right);
  return Instruction::isShift(Op) && !isa<Constant>(Right) ? Builder.CreateFreeze(Result) : Result;
}

Value *CheckWriter::translate(const smem_inst &Inst, ArrayRef<Value *> In) {
  IntegerType *Type = Builder.getIntNTy(Inst.bits);
  Twine Axis(static_cast<char>('x' + Inst.imm));
  switch (Inst.op) {
  case SMEM_OP_CONST: return ConstantInt::get(Type, Inst.imm);
  case SMEM_OP_INPUT: {
    const Origin &From = Imported.Origins[Inst.imm];
    return From.Value ? scalar(From.Value, From.Part) : missing(Inst.bits);
  }
  case SMEM_OP_PARAM: return parameter(Imported.Params[Inst.imm]);
  case SMEM_OP_THREAD_IDX: return specialRegister("tid." + Axis);
  case SMEM_OP_BLOCK_DIM: return specialRegister("ntid." + Axis);
  case SMEM_OP_BLOCK_IDX: return specialRegister("ctaid." + Axis);
  case SMEM_OP_GRID_DIM: return specialRegister("nctaid." + Axis);
  case SMEM_OP_LANE: return specialRegister("laneid");
  case SMEM_OP_DYNAMIC_BYTES: return Builder.CreateZExtOrTrunc(dynamicBytes(), Type);
  case SMEM_OP_OBJECT:
    return Imported.Variables[Inst.imm] ? scalar(Imported.Variables[Inst.imm], 0)
                                        : missing(Inst.bits);
  case SMEM_OP_OFFSET:
  case SMEM_OP_ADD: return arithmetic(Instruction::Add, In[0], In[1]);
  case SMEM_OP_SUB: return arithmetic(Instruction::Sub, In[0], In[1]);
  case SMEM_OP_MUL: return arithmetic(Instruction::Mul, In[0], In[1]);
  case SMEM_OP_UDIV: return arithmetic(Instruction::UDiv, In[0], In[1]);
  case SMEM_OP_SDIV: return arithmetic(Instruction::SDiv, In[0], In[1]);
  case SMEM_OP_UREM: return arithmetic(Instruction::URem, In[0], In[1]);
  case SMEM_OP_SREM: return arithmetic(Instruction::SRem, In[0], In[1]);
  case SMEM_OP_SHL: return arithmetic(Instruction::Shl, In[0], In[1]);
  case SMEM_OP_LSHR: return arithmetic(Instruction::LShr, In[0], In[1]);
  case SMEM_OP_ASHR: return arithmetic(Instruction::AShr, In[0], In[1]);
  case SMEM_OP_AND: return arithmetic(Instruction::And, In[0], In[1]);
  case SMEM_OP_OR: return arithmetic(Instruction::Or, In[0], In[1]);
  case SMEM_OP_XOR: return arithmetic(Instruction::Xor, In[0], In[1]);
  case SMEM_OP_EQ: return Builder.CreateICmpEQ(In[0], In[1]);
  case SMEM_OP_NE: return Builder.CreateICmpNE(In[0], In[1]);
  case SMEM_OP_ULT: return Builder.CreateICmpULT(In[0], In[1]);
  case SMEM_OP_ULE: return Builder.CreateICmpULE(In[0], In[1]);
  case SMEM_OP_SLT: return Builder.CreateICmpSLT(In[0], In[1]);
  case SMEM_OP_SLE: return Builder.CreateICmpSLE(In[0], In[1]);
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
  case SMEM_OP_TO_GENERIC: return convert(In[0], SharedSpace, GenericSpace);
  case SMEM_OP_TO_SHARED: return convert(In[0], GenericSpace, SharedSpace);
  case SMEM_OP_IS_SHARED:
    return Builder.CreateCall(Function.getParent()->getOrInsertFunction("llvm.nvvm.isspacep.shared",
                                                                        Type, Builder.getPtrTy()),
                              Builder.CreateIntToPtr(In[0], Builder.getPtrTy()));
  default: return missing(Inst.bits);
  }
}

void CheckWriter::allowOutOfBounds(Instruction &Access) {
  for (SmallVector<Value *> Pending(Access.operand_values()); !Pending.empty();) {
    auto *Next = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!Next || isa<LoadInst>(Next) || !Relaxed.insert(Next).second) continue;
    if (isa<GetElementPtrInst>(Next)) Next->dropPoisonGeneratingFlags();
    append_range(Pending, Next->operand_values());
  }
}

} // namespace smem
