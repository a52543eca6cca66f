// Callees are flattened first, each once. Inlining and SROA then take turns, because promoting a
// variable can reveal a callee, or the kernel of a cudaLaunchKernel.
#include "host/Simplifier.h"

#include "Compat.h"
#include "host/KernelTables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace smem::host {

// The host sees what a kernel writes only after a further call, which waits for it.
llvm::Function *Simplifier::declare(Type *Result, StringRef Name) {
  auto *Made = llvm::Function::Create(FunctionType::get(Result, true), GlobalValue::ExternalLinkage,
                                      Name, Host.module());
  Made->setOnlyAccessesInaccessibleMemory();
  Made->setDoesNotThrow();
  return Made;
}

Simplifier::Simplifier(HostModule &Host)
    : Host(Host), Builder(Host.module()->getContext()),
      Mark(declare(Builder.getVoidTy(), "smem.launch")),
      OptIn(declare(Builder.getVoidTy(), "smem.opt_in")),
      Fact(declare(Builder.getInt32Ty(), "smem.fact")),
      Listed(declare(Builder.getVoidTy(), "smem.listed")) {
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
}

bool Simplifier::calls(const Value &Inst, const llvm::Function *Callee) {
  return isa<CallInst>(Inst) && cast<CallInst>(Inst).getCalledOperand() == Callee;
}

ArrayRef<ArgumentPlace> Simplifier::argumentsOf(const CallBase &Launch) const {
  return Sites[cast<ConstantInt>(Launch.getArgOperand(MarkSite))->getZExtValue()];
}

bool findChoices(Value *Pointer, SmallVectorImpl<llvm::Function *> &Choices) {
  bool Complete = true;
  SmallVector<const Value *> All;
  getUnderlyingObjects(Pointer, All, nullptr, /*MaxLookup=*/0);
  for (const Value *Next : All)
    if (const auto *Code = dyn_cast<llvm::Function>(Next))
      Choices.push_back(const_cast<llvm::Function *>(Code));
    else
      Complete &= isa<ConstantPointerNull, UndefValue>(Next);
  return Complete && !Choices.empty();
}

// A handle is cleared when its call is replaced.
static SmallVector<WeakVH> callsIn(llvm::Function &Code) {
  SmallVector<WeakVH> Calls;
  for (Instruction &Inst : instructions(Code))
    if (isa<CallBase>(Inst) && !isa<IntrinsicInst>(Inst)) Calls.emplace_back(&Inst);
  return Calls;
}

static CallBase &withoutUnwinding(CallBase &Call) {
  return isa<InvokeInst>(Call) ? *changeToCall(cast<InvokeInst>(&Call)) : Call;
}

static void eraseAsSuccess(CallBase &Call) {
  if (!Call.use_empty()) Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  withoutUnwinding(Call).eraseFromParent();
}

static Value *loadAt(IRBuilder<> &Builder, Type *Type, Value *Address, uint64_t Offset) {
  LoadInst *Load =
      Builder.CreateLoad(Type, Builder.CreatePtrAdd(Address, Builder.getInt64(Offset)));
  Load->setMetadata(AddedLoad, MDNode::get(Builder.getContext(), {}));
  return Load;
}

static void addShape(IRBuilder<> &Builder, SmallVectorImpl<Value *> &Operands, Value *Address,
                     uint64_t Offset = 0) {
  for (uint64_t Axis = 0; Axis < 3; ++Axis)
    Operands.push_back(loadAt(Builder, Builder.getInt32Ty(), Address, Offset + 4 * Axis));
}

// A cluster as SMEM_CLUSTER_ARGUMENT has it; 0 if that is not known.
constexpr uint32_t OneBlock = 0x010101;

// The offsets are those of cudaLaunchConfig_t and cudaLaunchAttribute.
static Value *clusterOf(IRBuilder<> &Builder, Value *Configuration) {
  constexpr uint32_t Most = 6, Bytes = 72, Dimension = 4, PreferredDimension = 11;
  Type *Word = Builder.getInt32Ty();
  Value *List = loadAt(Builder, Builder.getPtrTy(), Configuration, 40);
  Value *Count = loadAt(Builder, Word, Configuration, 48), *Cluster = Builder.getInt32(OneBlock);
  Value *IsOpen = Builder.CreateICmpUGT(Count, Builder.getInt32(Most));
  for (uint32_t I = 0; I < Most; ++I) {
    SmallVector<Value *, 3> Extents;
    addShape(Builder, Extents, List, I * Bytes + 8);
    Value *Packed = Builder.getInt32(0);
    for (Value *Extent : reverse(Extents))
      Packed = Builder.CreateOr(Builder.CreateShl(Packed, 8), Extent);
    Value *Kind = Builder.CreateSelect(Builder.CreateICmpUGT(Count, Builder.getInt32(I)),
                                       loadAt(Builder, Word, List, I * Bytes), Builder.getInt32(0));
    Cluster = Builder.CreateSelect(Builder.CreateICmpEQ(Kind, Builder.getInt32(Dimension)), Packed,
                                   Cluster);
    IsOpen =
        Builder.CreateOr(IsOpen, Builder.CreateICmpEQ(Kind, Builder.getInt32(PreferredDimension)));
  }
  return Builder.CreateSelect(IsOpen, Builder.getInt32(0), Cluster);
}

static bool isFollowedScalar(const Type *Type) {
  return Type->isPointerTy() || (Type->isIntegerTy() && Type->getIntegerBitWidth() <= 64);
}

void Simplifier::addArgument(Launch &Into, Value *Address, Type *Type, ArgumentPlace At) {
  const DataLayout &Layout = Host.module()->getDataLayout();
  auto AddPart = [&](llvm::Type *Part, uint64_t Offset) {
    addArgument(Into, Address, Part, {At.Index, static_cast<uint32_t>(At.Offset + Offset)});
  };
  if (Into.Places.size() >= SMEM_HOST_MAX_ARGUMENTS) return;
  if (auto *Record = dyn_cast<StructType>(Type)) {
    for (auto [Number, Field] : enumerate(Record->elements()))
      AddPart(Field, Layout.getStructLayout(Record)->getElementOffset(Number));
  } else if (Type->isArrayTy()) {
    llvm::Type *Element = Type->getArrayElementType();
    if (Type->getArrayNumElements() > SMEM_HOST_MAX_ELEMENTS) return;
    for (uint64_t I = 0; I < Type->getArrayNumElements(); ++I)
      AddPart(Element, I * Layout.getTypeAllocSize(Element));
  } else if (isFollowedScalar(Type)) {
    Value *Loaded =
        loadAt(Builder, Type->isIntegerTy(1) ? Builder.getInt8Ty() : Type, Address, At.Offset);
    Into.Operands.push_back(Builder.CreateTrunc(Loaded, Type));
    Into.Places.push_back(At);
  }
}

void Simplifier::emitMark(Value *Kernel, Launch &Found) {
  Found.Operands[MarkSite] = Builder.getInt32(Sites.size());
  Found.Operands[MarkKernel] = Kernel;
  Sites.push_back(std::move(Found.Places));
  Builder.CreateCall(Mark, Found.Operands);
}

// Clang emits `if (!configure(...)) kernel(...)`. Where that is not found, the kernel's call stays,
// and counts as a use of its address.
void Simplifier::markChevrons(CallBase &Configure) {
  unsigned Grid = 0;
  while (Grid < Configure.arg_size() && !Configure.isByValArgument(Grid)) ++Grid;
  if (Grid + 2 >= Configure.arg_size() || !Configure.isByValArgument(Grid + 1) ||
      !Configure.getArgOperand(Grid + 2)->getType()->isIntegerTy() || !Configure.hasOneUse() ||
      !Configure.user_back()->hasOneUse())
    return;
  auto *Branch = dyn_cast<BranchInst>(Configure.user_back()->user_back());
  BasicBlock *End = Branch ? Branch->getSuccessor(0) : nullptr;
  if (!End || !End->getName().starts_with("kcall.end")) return;
  SmallSetVector<BasicBlock *, 8> Between;
  Between.insert(Branch->getSuccessor(1));
  BasicBlock *Last = nullptr;
  // The arguments may branch. Only an exception leaves them, and its blocks are not searched.
  for (size_t Next = 0; Next < Between.size(); ++Next)
    for (BasicBlock *After : successors(Between[Next])) {
      if (After == End && std::exchange(Last, Between[Next])) return;
      if (After != End && !After->isEHPad()) Between.insert(After);
    }
  if (!Last) return;
  Instruction *Before = Last->getTerminator()->getPrevNode();
  if (!Before && Last->getSinglePredecessor())
    Before = Last->getSinglePredecessor()->getTerminator();
  auto *Call = dyn_cast_or_null<CallBase>(Before);
  if (!Call || isa<IntrinsicInst>(Call) || !Call->getType()->isVoidTy()) return;

  Launch Found;
  Builder.SetInsertPoint(&Configure);
  addShape(Builder, Found.Operands, Configure.getArgOperand(Grid));
  addShape(Builder, Found.Operands, Configure.getArgOperand(Grid + 1));
  Found.Operands.push_back(
      Builder.CreateZExtOrTrunc(Configure.getArgOperand(Grid + 2), Builder.getInt64Ty()));
  Found.Operands.push_back(Builder.getInt32(OneBlock));
  Builder.SetInsertPoint(Call);
  for (unsigned I = 0; I < Call->arg_size(); ++I) {
    Value *Argument = Call->getArgOperand(I);
    if (Call->isByValArgument(I)) {
      addArgument(Found, Argument, Call->getParamByValType(I), {I, 0});
    } else if (isFollowedScalar(Argument->getType())) {
      Found.Operands.push_back(Argument);
      Found.Places.push_back({I, 0});
    }
  }
  emitMark(Call->getCalledOperand(), Found);
  eraseAsSuccess(*Call);
  eraseAsSuccess(Configure);
}

// The call keeps only its status, which is unknown.
void Simplifier::listRuntimeLaunch(CallBase &Call, smem_callee Kind) {
  const bool Plain = Kind == SMEM_CALLEE_LAUNCH, Node = Kind == SMEM_CALLEE_NODE;
  auto IsPointer = [&](int I) { return Call.getArgOperand(I)->getType()->isPointerTy(); };
  if (Node ? !Call.arg_size() || !IsPointer(Call.arg_size() - 1)
           : Call.arg_size() != (Plain ? 6 : 3) || !all_of(seq(0, Plain ? 4 : 3), IsPointer) ||
                 (Plain && !Call.getArgOperand(4)->getType()->isIntegerTy(64)))
    return;
  Builder.SetInsertPoint(&Call);
  SmallVector<Value *, 16> Operands{Builder.getInt32(Node)};
  Type *Pointer = Builder.getPtrTy(), *Wide = Builder.getInt64Ty();
  if (Plain) {
    Operands.push_back(Call.getArgOperand(0));
    for (const unsigned I : {1, 2}) addShape(Builder, Operands, Call.getArgOperand(I));
    Operands.append({Call.getArgOperand(4), Builder.getInt32(OneBlock), Call.getArgOperand(3)});
  } else if (Node) { // the offsets are those of cudaKernelNodeParams
    Value *Params = Call.getArgOperand(Call.arg_size() - 1);
    Operands.push_back(loadAt(Builder, Pointer, Params, 0));
    for (const uint64_t Offset : {8, 20}) addShape(Builder, Operands, Params, Offset);
    Operands.push_back(Builder.CreateZExt(loadAt(Builder, Builder.getInt32Ty(), Params, 32), Wide));
    Operands.append({Builder.getInt32(0), loadAt(Builder, Pointer, Params, 40)});
  } else { // and these of cudaLaunchConfig_t
    Operands.push_back(Call.getArgOperand(1));
    for (const uint64_t Offset : {0, 12})
      addShape(Builder, Operands, Call.getArgOperand(0), Offset);
    Operands.append({loadAt(Builder, Wide, Call.getArgOperand(0), 24),
                     clusterOf(Builder, Call.getArgOperand(0)), Call.getArgOperand(2)});
  }
  Builder.CreateCall(Listed, Operands);
  for (Use &Operand : Call.args())
    if (!Node || Operand.getOperandNo() + 1 == Call.arg_size())
      Operand = Constant::getNullValue(Operand->getType());
  if (!Node) Call.setOnlyAccessesInaccessibleMemory();
}

// The kernel's type says what the list of arguments points to.
bool Simplifier::markListed(CallBase &Call) {
  Value *Kernel = Call.getArgOperand(MarkKernel), *List = Call.getArgOperand(MarkArguments);
  SmallVector<llvm::Function *> Choices;
  // A node that was taken out of a graph holds the file's kernel, if it has just one.
  if (Host.Functions.Relaunches && isa<LoadInst>(Kernel) &&
      cast<ConstantInt>(Call.getArgOperand(MarkSite))->isOne()) {
    for (llvm::Function &Code : *Host.module())
      if (const Function *Source = Host.sourceOf(&Code); Source && Source->IsKernel)
        Choices.push_back(&Code);
    if (Choices.size() != 1) return false;
    Kernel = Choices[0];
  } else if (!findChoices(Kernel, Choices)) {
    return false;
  }
  Launch Found;
  Found.Operands.assign(Call.arg_begin(), Call.arg_begin() + MarkArguments);
  Builder.SetInsertPoint(&Call);
  auto TypeIn = [](llvm::Function *Choice, unsigned I) -> Type * {
    if (I >= Choice->arg_size()) return nullptr;
    return Choice->getParamByValType(I) ? Choice->getParamByValType(I)
                                        : Choice->getArg(I)->getType();
  };
  for (unsigned I = 0; Type *Type = TypeIn(Choices[0], I); ++I)
    if (all_of(Choices, [&](llvm::Function *Other) { return TypeIn(Other, I) == Type; }))
      addArgument(Found, loadAt(Builder, Builder.getPtrTy(), List, 8ULL * I), Type, {I, 0});
  emitMark(Kernel, Found);
  Call.eraseFromParent();
  return true;
}

// Of a function that another file defines. It gets its scalars, and those of the small objects that
// it is given; a pointer stands at offset 0 unless the object is passed by reference.
void Simplifier::markCall(CallBase &Call) {
  llvm::Function *Callee = Call.getCalledFunction();
  Launch Found;
  Builder.SetInsertPoint(&Call);
  Found.Operands.append(MarkBytes - MarkGrid, Builder.getInt32(1));
  Found.Operands.append({Builder.getInt64(0), Builder.getInt32(0)});
  for (const Argument &Parameter : Callee->args()) {
    const unsigned I = Parameter.getArgNo();
    bool IsAddress = false;
    Variable Whole = Host.describe(Parameter, IsAddress);
    if (Whole.Type.isNull()) continue;
    if (!IsAddress && isFollowedScalar(Parameter.getType())) {
      Found.Operands.push_back(Call.getArgOperand(I));
      Found.Places.push_back({I, 0});
    }
    if (!IsAddress)
      Whole.Type = Whole.Type->isPointerType() ? Whole.Type->getPointeeType() : clang::QualType();
    if (Whole.Type.isNull() || (!IsAddress && !Whole.Type->isRecordType()) ||
        (!Parameter.hasByValAttr() && Host.bytesOf(Whole.Type) > SMEM_HOST_MAX_POINTEE))
      continue;
    Whole.IsPointee = false;
    for (uint32_t Offset = 0;
         Offset < std::min<uint64_t>(Host.bytesOf(Whole.Type), 8 * SMEM_HOST_MAX_ARGUMENTS);
         ++Offset) {
      const std::optional<Variable> Scalar = Host.scalarAt(Whole, Offset);
      if (!Scalar || Scalar->Offset != Offset) continue;
      const bool IsText = Scalar->Type->isSpecificBuiltinType(clang::BuiltinType::Char_S);
      if (Scalar->Type->isIntegralOrEnumerationType() && !IsText)
        addArgument(Found, Call.getArgOperand(I), Builder.getIntNTy(8 * Scalar->Bytes),
                    {I, Offset});
      else if (Scalar->Type->isPointerType() && (IsAddress || Offset))
        addArgument(Found, Call.getArgOperand(I), Builder.getPtrTy(), {I, Offset});
    }
  }
  emitMark(Callee, Found);
  Call.setCalledOperand(
      Host.module()->getOrInsertFunction("smem.elsewhere", Builder.getVoidTy()).getCallee());
}

Value *Simplifier::emitFact(smem_gpu_fact Known, int Table, Type *Type) {
  SmallVector<Value *, 4> Operands;
  for (const int Number : {Known.constant, Known.per_major, Known.per_minor, Table})
    Operands.push_back(ConstantInt::getSigned(Builder.getInt32Ty(), Number));
  return Builder.CreateSExtOrTrunc(Builder.CreateCall(Fact, Operands), Type);
}

// Before anything is inlined, so that each read still names its field, variable or getter.
void Simplifier::replaceFacts(llvm::Function &Code) {
  const auto &Facts = Host.Functions.Facts;
  SmallVector<Instruction *> Notes;
  auto NumberOf = [&](const Value *Source) -> size_t {
    StringRef Text;
    size_t Number = 0;
    while (isa<GEPOperator>(Source)) Source = cast<GEPOperator>(Source)->getPointerOperand();
    if (const auto *Note = dyn_cast<IntrinsicInst>(Source);
        Note && Note->getIntrinsicID() == Intrinsic::ptr_annotation &&
        getConstantStringInfo(Note->getArgOperand(1), Text) && Text.consume_front(FactNote) &&
        !Text.getAsInteger(10, Number))
      return Number;
    const clang::ValueDecl *Named = Host.sourceOf(Source) ? Host.sourceOf(Source)->Decl : nullptr;
    if (!Named) Named = Host.variableOf(*Source);
    return Named ? Facts.find(cast<clang::ValueDecl>(Named->getCanonicalDecl())) - Facts.begin()
                 : Facts.size();
  };
  for (Instruction &Inst : instructions(Code)) {
    if (isa<IntrinsicInst>(Inst) && NumberOf(&Inst) < Facts.size()) Notes.push_back(&Inst);
    if (!Inst.getType()->isIntegerTy() || !isa<LoadInst, CallBase>(Inst)) continue;
    const size_t Number = NumberOf(isa<LoadInst>(Inst) ? Inst.getOperand(0)
                                                       : cast<CallBase>(Inst).getCalledOperand());
    if (Number >= Facts.size()) continue;
    Builder.SetInsertPoint(&Inst);
    Inst.replaceAllUsesWith(
        emitFact(Facts.begin()[Number].second, static_cast<int>(Number), Inst.getType()));
  }
  for (Instruction *Note : Notes) {
    Note->replaceAllUsesWith(Note->getOperand(0));
    Note->eraseFromParent();
  }
}

// Tells LLVM what docs/launches.md says that the libraries are trusted to do.
void Simplifier::describeLibraryCall(CallBase &Call, smem_callee Kind) {
  const Function *Source = Host.sourceOf(Call.getCalledOperand());
  const clang::FunctionDecl *Callee = Source ? Source->Decl : nullptr;
  const bool Quiet = smem_callee_is_quiet(Kind);
  if (!Quiet && !(Callee && Host.Functions.inSystemHeader(Callee))) return;
  const unsigned Fixed = Call.getFunctionType()->getNumParams();
  const unsigned Written = Callee ? Callee->getNumParams() : 0;
  if (Written > Fixed || (Source && Source->LeadsToKernel)) return;
  if (Quiet) Call.setOnlyAccessesInaccessibleMemOrArgMem();
  const bool Reads = Kind == SMEM_CALLEE_PRINTS || Kind == SMEM_CALLEE_PARSES;
  const bool Borrows = Quiet || Kind == SMEM_CALLEE_BORROWS;
  const clang::VarDecl *Object = isa_and_nonnull<clang::CXXMethodDecl>(Callee) && Call.arg_size()
                                     ? Host.variableOf(*Call.getArgOperand(0))
                                     : nullptr;
  const bool TakesKeys = Object && Host.Functions.onlyLooksUp(Object);
  constexpr uint64_t MostDynamicBytes = 8; // cudaFuncAttributeMaxDynamicSharedMemorySize
  auto *Asked = Call.arg_size() == 3 ? dyn_cast<ConstantInt>(Call.getArgOperand(1)) : nullptr;
  Builder.SetInsertPoint(&Call);
  if (Kind == SMEM_CALLEE_SETS && Call.arg_size() == 3 &&
      Call.getArgOperand(2)->getType()->isIntegerTy() &&
      (!Asked || Asked->equalsInt(MostDynamicBytes)))
    Builder.CreateCall(OptIn,
                       {Builder.getInt32(0), Call.getArgOperand(0),
                        Asked ? Builder.CreateZExt(Call.getArgOperand(2), Builder.getInt64Ty())
                              : PoisonValue::get(Builder.getInt64Ty())});
  // A kernel that is given a cluster in this way is launched in ways that are not followed.
  constexpr uint64_t ClusterWidth = 11, ClusterDepth = 13; // cudaFuncAttributeRequiredCluster...
  const bool SetsCluster =
      Asked && Asked->getZExtValue() >= ClusterWidth && Asked->getZExtValue() <= ClusterDepth;
  bool SeeksKernel = Kind == SMEM_CALLEE_QUERY || (Kind == SMEM_CALLEE_SETS && !SetsCluster);
  for (unsigned I = 0; I < Call.arg_size(); ++I) {
    Type *Type = Call.getArgOperand(I)->getType();
    if (!Type->isPointerTy() || Call.isByValArgument(I)) continue;
    clang::QualType T;
    if (I < Fixed && Fixed - I <= Written)
      T = Callee->getParamDecl(Written - (Fixed - I))->getType();
    const bool IsKernel = !T.isNull() && (T->isFunctionPointerType() || T->isVoidPointerType());
    const bool IsKey = TakesKeys && !T.isNull() && T->isReferenceType() &&
                       Index::mayHoldKernel(T.getNonReferenceType());
    if (IsKey || (IsKernel && std::exchange(SeeksKernel, false))) {
      Call.setArgOperand(I, Constant::getNullValue(Type));
      Call.setAttributes(Call.getAttributes().removeParamAttributes(Call.getContext(), I));
      continue;
    }
    bool IsConstant = false;
    if (!T.isNull() && !T->getPointeeType().isNull()) {
      const clang::CXXRecordDecl *Record = T->getPointeeCXXRecordDecl();
      IsConstant = T->getPointeeType().isConstQualified() &&
                   !(Record && Record->hasDefinition() && Record->hasMutableFields());
    }
    if (IsConstant || Reads) Call.addParamAttr(I, Attribute::ReadOnly);
    if ((IsConstant || Borrows) && !Call.getType()->isPointerTy())
      Call.addParamAttr(I, compat::notCaptured<Attribute>(Call.getContext()));
  }
  if (Kind != SMEM_CALLEE_ATTRIBUTE || !Asked || !Call.getArgOperand(0)->getType()->isPointerTy())
    return;
  if (const smem_gpu_fact Answer = smem_fact_of_attribute(Asked->getSExtValue());
      Answer.kind == SMEM_FACT_ANSWER) {
    CallBase &Plain = withoutUnwinding(Call);
    Builder.SetInsertPoint(Plain.getNextNode());
    Builder.CreateStore(emitFact(Answer, -1, Builder.getInt32Ty()), Plain.getArgOperand(0));
  }
}

// The driver's functions are mostly called through pointers, and no other has this type.
static bool isLikeEncoder(const CallBase &Call) {
  constexpr StringLiteral Kinds = "piipppppiiii";
  return Call.arg_size() == Kinds.size() && Call.getType()->isIntegerTy(32) &&
         all_of(zip(Call.args(), Kinds), [](const auto &Both) {
           const Type *Given = std::get<0>(Both)->getType();
           return std::get<1>(Both) == 'p' ? Given->isPointerTy() : Given->isIntegerTy(32);
         });
}

// The map then starts with SMEM_BOX_MARK and the bytes of its box. Those are 0 unless the box is
// dense: without strides, interleaving, packed elements, or rows that are short of their swizzle.
void Simplifier::noteBox(CallBase &Call) {
  enum : unsigned { Map, Element, Rank, Box = 6, Strides, Interleave, Swizzle };
  constexpr uint32_t MostRank = 5, Types = 13, MostSwizzle = 3;
  constexpr uint64_t ElementBytes = 0x4442842884421; // a digit for each CUtensorMapDataType
  CallBase &Plain = withoutUnwinding(Call);
  auto Given = [&](unsigned I) { return Plain.getArgOperand(I); };
  Builder.SetInsertPoint(Plain.getNextNode());
  Type *Word = Builder.getInt32Ty(), *Wide = Builder.getInt64Ty();
  Value *Digit =
      Builder.CreateShl(Builder.CreateZExt(Builder.CreateAnd(Given(Element), 15), Wide), 2);
  Value *Bytes = Builder.CreateAnd(Builder.CreateLShr(Builder.getInt64(ElementBytes), Digit), 15);
  Value *IsDense =
      Builder.CreateAnd({Builder.CreateICmpULT(Given(Element), Builder.getInt32(Types)),
                         Builder.CreateIsNull(Given(Interleave)),
                         Builder.CreateICmpULE(Given(Swizzle), Builder.getInt32(MostSwizzle))});
  for (uint32_t Axis = 0; Axis < MostRank; ++Axis) {
    auto Entry = [&](unsigned I) {
      return Builder.CreateSelect(Builder.CreateICmpUGT(Given(Rank), Builder.getInt32(Axis)),
                                  loadAt(Builder, Word, Given(I), 4ULL * Axis),
                                  Builder.getInt32(1));
    };
    Bytes = Builder.CreateMul(Bytes, Builder.CreateZExt(Entry(Box), Wide));
    IsDense = Builder.CreateAnd(IsDense, Builder.CreateICmpEQ(Entry(Strides), Builder.getInt32(1)));
    if (Axis) continue;
    Value *Span = Builder.CreateShl(Builder.getInt64(16),
                                    Builder.CreateZExt(Builder.CreateAnd(Given(Swizzle), 3), Wide));
    IsDense = Builder.CreateAnd(IsDense, Builder.CreateOr(Builder.CreateIsNull(Given(Swizzle)),
                                                          Builder.CreateICmpEQ(Bytes, Span)));
  }
  Bytes = Builder.CreateSelect(IsDense, Bytes, Builder.getInt64(0));
  Builder.CreateStore(Builder.CreateAdd(Bytes, Builder.getInt64(SMEM_BOX_MARK)), Given(Map));
  for (Use &Operand : Plain.args()) Operand = Constant::getNullValue(Operand->getType());
  Plain.setAttributes({});
  Plain.setOnlyAccessesInaccessibleMemory();
}

void Simplifier::prepare(llvm::Function &Code) {
  replaceFacts(Code);
  expandKernelTables(Host, Code);
  for (Value *Next : callsIn(Code)) {
    auto *Call = cast_or_null<CallBase>(Next);
    const llvm::Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Call && isLikeEncoder(*Call) && (!Callee || Host.kindOf(*Callee) == SMEM_CALLEE_ENCODES)) {
      noteBox(*Call);
      continue;
    }
    if (!Callee || !Callee->isDeclaration()) continue;
    if (const smem_callee Kind = Host.kindOf(*Callee); Kind == SMEM_CALLEE_CONFIGURE)
      markChevrons(*Call);
    else if (smem_callee_launches(Kind))
      listRuntimeLaunch(*Call, Kind);
    else if (const Function *Source = Host.sourceOf(Callee); !Source || !Source->IsKernel)
      describeLibraryCall(*Call, Kind);
  }
}

// Whether it has changed the code. A call that stays is one of code that is not followed.
bool Simplifier::resolve(CallBase &Call, size_t &Size, unsigned Depth) {
  llvm::Function *Callee = Call.getCalledFunction();
  if (!Callee) {
    SmallVector<llvm::Function *> Choices;
    if (!Call.isIndirectCall() || !findChoices(Call.getCalledOperand(), Choices) ||
        any_of(Choices,
               [&](llvm::Function *F) { return F->getFunctionType() != Call.getFunctionType(); }))
      return false;
    for (llvm::Function *Choice : drop_begin(Choices)) promoteCallWithIfThenElse(Call, Choice);
    promoteCall(Call, Choices[0]);
    return true;
  }
  if (Callee == Listed) return markListed(Call);
  if (Callee->isDeclaration()) {
    const Function *Source = Host.sourceOf(Callee);
    if (!Source || !Source->IsWanted || Source->IsKernel || Callee->isVarArg()) return false;
    markCall(Call);
    return true;
  }
  if (Callee->isInterposable() || Callee->isVarArg() || Depth >= SMEM_HOST_MAX_CALL_DEPTH)
    return false;
  flatten(*Callee, Depth + 1);
  const size_t Added = Sizes.lookup(Callee);
  const Function &Source = *Host.sourceOf(Callee);
  // What only uses a kernel as a key takes it nowhere, and is not worth taking in.
  if (Added > SMEM_HOST_MAX_PARSER_SIZE && Callee->arg_size() == 1 &&
      Callee->getArg(0)->use_empty() && Source.Decl->getNumParams() == 1 &&
      Index::mayHoldKernel(Source.Decl->getParamDecl(0)->getType()) && !Source.LeadsToKernel &&
      !Source.Launches) {
    Call.setArgOperand(0, PoisonValue::get(Callee->getArg(0)->getType()));
    return false;
  }
  const bool Matters = Source.LeadsToKernel || Source.Launches || Source.Prepares ||
                       any_of(Call.args(), [](Value *V) { return isa<llvm::Function>(V); });
  if (!Added || (Added > SMEM_HOST_MAX_HELPER_SIZE && !Matters) ||
      Size + Added > SMEM_HOST_MAX_INSTRUCTIONS || Inlined + Added > SMEM_HOST_MAX_INLINED ||
      Call.hasFnAttr("smem.recursive"))
    return false;
  InlineFunctionInfo Info;
  if (!InlineFunction(Call, Info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false)
           .isSuccess())
    return false;
  Size += Added;
  Inlined += Added;
  return true;
}

bool Simplifier::mayBecomeLaunch(const Instruction &Inst) const {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  const llvm::Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Call && (!Callee || !Callee->isDeclaration() || Callee == Mark || Callee == Listed);
}

void Simplifier::flatten(llvm::Function &Code, unsigned Depth) {
  constexpr unsigned MaxRounds = 8;
  if (!Sizes.try_emplace(&Code, 0).second) return;
  TimeTraceScope Timer("smem host passes");
  prepare(Code);
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    size_t Size = Code.getInstructionCount();
    bool Changed = Round == 0;
    // Last first, so that splitting a block at a call moves little.
    const SmallVector<WeakVH> Calls = callsIn(Code);
    for (Value *Call : reverse(Calls))
      Changed |= Call && resolve(*cast<CallBase>(Call), Size, Depth);
    if (!Changed) break;
    EliminateUnreachableBlocks(Code);
    SROAPass(SROAOptions::ModifyCFG).run(Code, Analyses);
    Analyses.clear();
  }
  for (Value *Call : callsIn(Code))
    if (const auto Open = Sizes.find(cast<CallBase>(Call)->getCalledFunction());
        Open != Sizes.end() && !Open->second)
      cast<CallBase>(Call)->addFnAttr(Attribute::get(Code.getContext(), "smem.recursive"));
  for (BasicBlock &Block : make_early_inc_range(Code)) MergeBlockIntoPredecessor(&Block);
  // Only these are ever shown. To copy the others' names and places is much of the cost of
  // inlining.
  for (BasicBlock &Block : Code) {
    Block.setName("");
    for (Instruction &Inst : Block) {
      if (!isa<AllocaInst, PHINode>(Inst)) Inst.setName("");
      if (!mayBecomeLaunch(Inst)) Inst.setDebugLoc({});
    }
  }
  Sizes[&Code] = Code.getInstructionCount();
}

} // namespace smem::host
