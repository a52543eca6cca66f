// Helps SROA with the thread's own memory, so that indices and addresses end up as values.
#include "device/Simplify.h"

#include "device/Source.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace smem {

static SmallVector<AllocaInst *> variablesOf(Function &Function) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &Inst : Function.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&Inst); Variable && !Variable->isArrayAllocation())
      Variables.push_back(Variable);
  return Variables;
}

// Most variables are parameters or have an initialiser: one store comes before all other uses.
static bool isSetAtOnce(const AllocaInst &Variable) {
  return any_of(Variable.users(), [&](const User *U) {
    const auto *Store = dyn_cast<StoreInst>(U);
    return Store && Store->getPointerOperand() == &Variable &&
           isa<Argument>(Store->getValueOperand()) && Store->getParent()->isEntryBlock();
  });
}

void freezeUninitialised(Function &Function) {
  BasicBlock &Entry = Function.getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  for (Instruction &Inst : make_range(Entry.begin(), Builder.GetInsertPoint())) {
    auto *Variable = dyn_cast<AllocaInst>(&Inst);
    if (!Variable) break;
    Type *Scalar = Variable->getAllocatedType();
    if (Scalar->isSingleValueType() && !Variable->isArrayAllocation() && !isSetAtOnce(*Variable))
      Builder.CreateStore(Builder.CreateFreeze(PoisonValue::get(Scalar)), Variable);
  }
}

// False if the address is indexed, or used for more than accesses.
static bool findAccesses(Value *Pointer, SmallVectorImpl<Instruction *> &Accesses) {
  return all_of(Pointer->uses(), [&](Use &U) {
    if (auto *Field = dyn_cast<GetElementPtrInst>(U.getUser()))
      return Field->hasAllConstantIndices() && findAccesses(Field, Accesses);
    Instruction *Access = Accesses.emplace_back(cast<Instruction>(U.getUser()));
    return isa<LoadInst, MemIntrinsic>(Access) || (isa<StoreInst>(Access) && U.getOperandNo() == 1);
  });
}

static bool setsWhole(const Instruction &Access, const AllocaInst &Variable, uint64_t Bytes) {
  if (const auto *Store = dyn_cast<StoreInst>(&Access))
    return Store->getValueOperand()->getType() == Variable.getAllocatedType();
  const auto *Fill = dyn_cast<MemIntrinsic>(&Access);
  const auto *Length = Fill ? dyn_cast<ConstantInt>(Fill->getLength()) : nullptr;
  return Length && Length->equalsInt(Bytes) && Fill->getRawDest() == &Variable;
}

void freezeUnsetFields(Function &Function, const DominatorTree &Dominators) {
  constexpr uint64_t MaxBytes = 256;
  IRBuilder<> Builder(&*Function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst *Variable : variablesOf(Function)) {
    Type *Whole = Variable->getAllocatedType();
    uint64_t Bytes = Function.getParent()->getDataLayout().getTypeAllocSize(Whole);
    SmallVector<Instruction *> Accesses;
    if (!Whole->isAggregateType() || Bytes > MaxBytes || !findAccesses(Variable, Accesses) ||
        Accesses.empty())
      continue;
    const BasicBlock *First = Accesses[0]->getParent();
    for (const Instruction *Access : Accesses)
      First = Dominators.findNearestCommonDominator(First, Access->getParent());
    bool SetOnSomePaths = false, SetFirst = false;
    for (const Instruction *Access : Accesses) {
      SetOnSomePaths |= !isa<LoadInst>(Access) && Access->getParent() != First;
      SetFirst |= Access->getParent() == First && setsWhole(*Access, *Variable, Bytes);
    }
    if (SetOnSomePaths && !SetFirst)
      Builder.CreateAlignedStore(Builder.CreateFreeze(PoisonValue::get(Whole)), Variable,
                                 Variable->getAlign());
  }
}

// SROA walks the rest of the function for each variable. This walks only where the variable is
// live.
void promoteScalars(Function &Function) {
  auto IsPlainAccess = [](const User *U) { return isa<LoadInst, StoreInst>(U); };
  for (AllocaInst *Variable : variablesOf(Function)) {
    if (Variable->use_empty() || !Variable->getAllocatedType()->isSingleValueType() ||
        isSetAtOnce(*Variable) || !isAllocaPromotable(Variable) ||
        !all_of(Variable->users(), IsPlainAccess))
      continue;
    SmallVector<Instruction *> Accesses;
    for (User *U : Variable->users()) Accesses.push_back(cast<Instruction>(U));
    SSAUpdater Values;
    LoadAndStorePromoter(Accesses, Values).run(Accesses);
    Variable->eraseFromParent();
  }
}

// Whether the memory is only read, by loads and copies, apart from the copies listed in `Writes`.
static bool isOnlyRead(Value *Pointer, SmallVectorImpl<MemTransferInst *> &Writes) {
  for (Use &U : Pointer->uses()) {
    User *Reader = U.getUser();
    if (auto *Copy = dyn_cast<MemTransferInst>(Reader)) {
      if (U.getOperandNo() == 0) Writes.push_back(Copy);
    } else if (isa<GetElementPtrInst>(Reader)) {
      if (!isOnlyRead(Reader, Writes)) return false;
    } else if (!isa<LoadInst>(Reader)) {
      return false;
    }
  }
  return true;
}

// Such a parameter cannot be written, and its address must stay that of the parameter.
static bool isGridConstant(const Argument &Parameter) {
  return Parameter.getParent()->getAttributes().hasParamAttr(Parameter.getArgNo(),
                                                             "nvvm.grid_constant");
}

void isolateArguments(Function &Kernel) {
  const DataLayout &Layout = Kernel.getParent()->getDataLayout();
  BasicBlock &Entry = Kernel.getEntryBlock();
  for (Argument &Parameter : Kernel.args()) {
    SmallVector<MemTransferInst *> Writes;
    if (!Parameter.hasByValAttr() || (isOnlyRead(&Parameter, Writes) && Writes.empty()) ||
        isGridConstant(Parameter))
      continue;
    Type *Record = Parameter.getParamByValType();
    Align Alignment = Parameter.getParamAlign().valueOrOne();
    IRBuilder<> Builder(&Entry, Entry.begin());
    AllocaInst *Copy = Builder.CreateAlloca(Record);
    Copy->setAlignment(Alignment);
    Parameter.replaceAllUsesWith(Copy);
    Builder.SetInsertPoint(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
    Builder.CreateMemCpy(Copy, Alignment, &Parameter, Alignment, Layout.getTypeAllocSize(Record));
  }
}

static bool holdsPointer(const Type *Type) {
  return Type->isPointerTy() || any_of(Type->subtypes(), holdsPointer);
}

static bool neverChanges(const Value *Object) {
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return Global->isConstant() && Global->getAddressSpace() != SharedSpace &&
           !holdsPointer(Global->getValueType());
  const auto *Parameter = dyn_cast<Argument>(Object);
  return Parameter && Parameter->hasByValAttr();
}

bool forwardCopies(Function &Kernel) {
  const DataLayout &Layout = Kernel.getParent()->getDataLayout();
  BasicBlock &Entry = Kernel.getEntryBlock();
  bool Changed = false;
  for (AllocaInst *Variable : variablesOf(Kernel)) {
    SmallVector<MemTransferInst *> Writes;
    if (!isOnlyRead(Variable, Writes) || Writes.size() != 1) continue;
    MemTransferInst *Copy = Writes[0];
    auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
    APInt Offset(64, 0);
    Value *Object = Copy->getRawSource()->stripAndAccumulateConstantOffsets(Layout, Offset, true);
    if (Copy->getRawDest() != Variable || !Length || !neverChanges(Object) ||
        Length->getZExtValue() != Layout.getTypeAllocSize(Variable->getAllocatedType()) ||
        Copy->getSourceAlign().valueOrOne() < Variable->getAlign())
      continue;
    Copy->eraseFromParent();
    IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
    Value *Original = Builder.CreateAddrSpaceCast(Object, Variable->getType());
    Variable->replaceAllUsesWith(Builder.CreateInBoundsPtrAdd(Original, Builder.getInt(Offset)));
    Variable->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

// What the copy reads, if that is a constant or one member of it.
static Constant *copiedConstant(const MemCpyInst &Copy, uint64_t Bytes, const DataLayout &Layout) {
  APInt Offset(64, 0);
  auto *Global = dyn_cast<GlobalVariable>(
      Copy.getRawSource()->stripAndAccumulateConstantOffsets(Layout, Offset, true));
  if (!Global || !Global->isConstant() || !Global->hasDefinitiveInitializer() ||
      Global->getAddressSpace() == SharedSpace)
    return nullptr;
  Constant *Part = Global->getInitializer();
  while (Part && (!Offset.isZero() || Layout.getTypeAllocSize(Part->getType()) != Bytes)) {
    Type *Inner = Part->getType();
    std::optional<APInt> Index = Layout.getGEPIndexForOffset(Inner, Offset);
    Part = Index ? Part->getAggregateElement(Index->getLimitedValue(UINT32_MAX)) : nullptr;
  }
  return Part;
}

bool expandInitialisers(Function &Kernel) {
  constexpr uint64_t MaxBytes = 256;
  const DataLayout &Layout = Kernel.getParent()->getDataLayout();
  bool Changed = false;
  for (Instruction &Inst : make_early_inc_range(instructions(Kernel))) {
    auto *Copy = dyn_cast<MemCpyInst>(&Inst);
    auto *Length = Copy ? dyn_cast<ConstantInt>(Copy->getLength()) : nullptr;
    if (!Length || Length->uge(MaxBytes + 1) ||
        !isa<AllocaInst>(getUnderlyingObject(Copy->getDest())))
      continue;
    Constant *Contents = copiedConstant(*Copy, Length->getZExtValue(), Layout);
    if (!Contents) continue;
    IRBuilder<>(Copy).CreateAlignedStore(Contents, Copy->getRawDest(),
                                         Copy->getDestAlign().valueOrOne());
    Copy->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

// The indexed addresses of a variable, or false if its address is used for more than accesses.
static bool findIndexing(Value *Pointer, SmallVectorImpl<GetElementPtrInst *> &Indexed) {
  for (Use &U : Pointer->uses()) {
    if (auto *Address = dyn_cast<GetElementPtrInst>(U.getUser())) {
      if (!Address->hasAllConstantIndices()) Indexed.push_back(Address);
      if (!findIndexing(Address, Indexed)) return false;
    } else if (!isa<LoadInst, MemIntrinsic>(U.getUser()) &&
               !(isa<StoreInst>(U.getUser()) && U.getOperandNo() == 1)) {
      return false;
    }
  }
  return true;
}

// The length of the array that `Address` indexes with its second operand, its only variable one.
static uint64_t tableLength(const GetElementPtrInst &Address) {
  auto *First = dyn_cast<Constant>(Address.getOperand(1));
  if (Address.getNumIndices() != 2 || !First || !First->isNullValue()) return 0;
  Type *Table = Address.getSourceElementType();
  return Table->isArrayTy() ? Table->getArrayNumElements() : 0;
}

// Rewrites each access through `Pointer` as one through each of `Entries`, which are those for the
// values `Positions` of `Index`.
static void expandAccesses(Instruction &Pointer, Value *Index, ArrayRef<int64_t> Positions,
                           ArrayRef<Value *> Entries) {
  for (User *U : make_early_inc_range(Pointer.users())) {
    auto *Access = cast<Instruction>(U);
    IRBuilder<> Builder(Access);
    SmallVector<Value *> Inner;
    Value *Result = nullptr;
    for (auto [Position, Entry] : zip(Positions, Entries)) {
      Instruction *Copy = Access->clone();
      Copy->replaceUsesOfWith(&Pointer, Entry);
      if (isa<GetElementPtrInst>(Copy)) {
        Inner.push_back(Builder.Insert(Copy));
        continue;
      }
      Value *Chosen =
          Builder.CreateICmpEQ(Index, ConstantInt::getSigned(Index->getType(), Position));
      if (auto *Store = dyn_cast<StoreInst>(Copy)) {
        Value *New = Store->getValueOperand();
        Value *Old = Builder.CreateAlignedLoad(New->getType(), Entry, Store->getAlign());
        Store->setOperand(0, Builder.CreateSelect(Chosen, New, Old));
        Builder.Insert(Store);
      } else {
        Builder.Insert(Copy);
        Result = Result ? Builder.CreateSelect(Chosen, Copy, Result) : Copy;
      }
    }
    if (!Inner.empty()) expandAccesses(*Access, Index, Positions, Inner);
    if (Result) Access->replaceAllUsesWith(Result);
    Access->eraseFromParent();
  }
}

// Whether all that is done with an entry of `Bytes` is to load, or to store, it or its fields. An
// index may be one past the end, if the access steps back from there.
static bool isPlainlyAccessed(const Instruction &Pointer, uint64_t Offset, uint64_t Bytes,
                              bool MayStore) {
  const DataLayout &Layout = Pointer.getDataLayout();
  return all_of(Pointer.users(), [&](const User *U) {
    if (const auto *Field = dyn_cast<GetElementPtrInst>(U)) {
      APInt Further(Layout.getIndexTypeSizeInBits(Field->getType()), 0);
      return Field->accumulateConstantOffset(Layout, Further) && Further.ule(Bytes) &&
             isPlainlyAccessed(*Field, Offset + Further.getZExtValue(), Bytes, MayStore);
    }
    if (!isa<LoadInst>(U) && !(MayStore && isa<StoreInst>(U))) return false;
    Type *Accessed = isa<LoadInst>(U) ? U->getType() : U->getOperand(0)->getType();
    return Offset + Layout.getTypeStoreSize(Accessed).getFixedValue() <= Bytes;
  });
}

static bool hasMemberAt(Type *Whole, APInt Offset, const Type *Member, const DataLayout &Layout) {
  if (Offset.uge(Layout.getTypeAllocSize(Whole))) return false;
  while (Whole != Member)
    if (!Layout.getGEPIndexForOffset(Whole, Offset)) return false;
  return Offset.isZero();
}

// The indices that give an entry, the table's own first: an index may run on into the next row.
// None if there are too many.
static SmallVector<int64_t> positionsOf(const GetElementPtrInst &Address,
                                        const AllocaInst &Variable) {
  constexpr uint64_t MaxEntries = 8, MaxPositions = 32;
  const DataLayout &Layout = Variable.getDataLayout();
  const uint64_t Length = tableLength(Address);
  int64_t Start = 0;
  if (!Length || Length > MaxEntries ||
      GetPointerBaseWithConstantOffset(Address.getPointerOperand(), Start, Layout) != &Variable)
    return {};
  auto Positions = to_vector(seq(static_cast<int64_t>(Length)));
  Type *Entry = Address.getResultElementType();
  const auto Stride = static_cast<int64_t>(Layout.getTypeAllocSize(Entry).getFixedValue());
  for (int64_t Step : {1, -1})
    for (int64_t At = Step > 0 ? static_cast<int64_t>(Length) : -1;
         Positions.size() <= MaxPositions &&
         hasMemberAt(Variable.getAllocatedType(), APInt(64, Start + At * Stride, /*isSigned=*/true),
                     Entry, Layout);
         At += Step)
      Positions.push_back(At);
  if (Positions.size() > MaxPositions) return {};
  return {Positions.begin(), Positions.end()};
}

bool expandTables(Function &Kernel) {
  bool Changed = false;
  for (AllocaInst *Variable : variablesOf(Kernel)) {
    SmallVector<GetElementPtrInst *> Indexed;
    if (!holdsPointer(Variable->getAllocatedType()) || !findIndexing(Variable, Indexed)) continue;
    // A table that a loop fills with pointers is better left to the proof, which can unroll it,
    // unless it keeps other fields from becoming values.
    if (!all_of(Indexed, [&](GetElementPtrInst *Address) {
          Type *Entry = Address->getResultElementType();
          const DataLayout &Layout = Kernel.getDataLayout();
          const uint64_t Bytes = Layout.getTypeAllocSize(Entry);
          const size_t Count = positionsOf(*Address, *Variable).size();
          const bool IsPart = Count * Bytes < Layout.getTypeAllocSize(Variable->getAllocatedType());
          return Count && isPlainlyAccessed(*Address, 0, Bytes, IsPart || !holdsPointer(Entry));
        }))
      continue;
    for (GetElementPtrInst *Address : Indexed) {
      IRBuilder<> Builder(Address);
      SmallVector<Value *> Entries;
      const SmallVector<int64_t> Positions = positionsOf(*Address, *Variable);
      for (int64_t Position : Positions)
        Entries.push_back(Builder.CreateConstInBoundsGEP2_64(
            Address->getSourceElementType(), Address->getPointerOperand(), 0, Position));
      expandAccesses(*Address, Address->getOperand(2), Positions, Entries);
      Address->eraseFromParent();
      Changed = true;
    }
  }
  return Changed;
}

} // namespace smem
