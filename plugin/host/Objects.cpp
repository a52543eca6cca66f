// Types as slots, variables as objects, and initialisation.
#include "host/Evaluator.h"

#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace smem::host {

unsigned Evaluator::bitsOf(QualType T) const {
  if (T->isPointerType() || T->isReferenceType() || T->isNullPtrType()) return 64;
  if (!T->isIntegralOrEnumerationType()) return 0;
  unsigned Bits = Context.getIntWidth(T);
  return Bits <= 64 ? Bits : 0;
}

uint64_t Evaluator::bytesOf(QualType T) const {
  if (T->isReferenceType()) return 8;
  if (T->isIncompleteType() || T->isFunctionType() || T->isVariablyModifiedType()) return 0;
  return Context.getTypeSizeInChars(T).getQuantity();
}

void Evaluator::addSlots(Layout &Into, QualType T, uint64_t Offset, const std::string &Name) {
  if (Into.Slots.size() == SMEM_HOST_MAX_SLOTS || T.isVolatileQualified()) return;
  if (unsigned Bits = bitsOf(T)) {
    Into.Slots.push_back({Offset, Bits, smem_format(In.Keep, "%s", Name.c_str())});
    Into.IsInteger.push_back(T->isIntegralOrEnumerationType());
  } else if (const ConstantArrayType *Array = Context.getAsConstantArrayType(T)) {
    QualType Element = Array->getElementType();
    uint64_t Count = Array->getSize().getZExtValue();
    if (Count > SMEM_HOST_MAX_ELEMENTS || Element->isCharType()) return;
    size_t Before = Into.Slots.size();
    for (uint64_t I = 0; I < Count && (I == 0 || Into.Slots.size() > Before); ++I)
      addSlots(Into, Element, Offset + I * bytesOf(Element), Name + "[" + std::to_string(I) + "]");
  } else if (const CXXRecordDecl *Record = T->getAsCXXRecordDecl()) {
    Record = Record->getDefinition();
    if (!Record || Record->isUnion() || Record->getNumVBases()) return;
    const ASTRecordLayout &Offsets = Context.getASTRecordLayout(Record);
    for (const CXXBaseSpecifier &Base : Record->bases())
      addSlots(Into, Base.getType(),
               Offset +
                   Offsets.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity(),
               Name);
    for (const FieldDecl *Field : Record->fields()) {
      Into.AllPublic &= Field->getAccess() == AS_public;
      if (!Field->isBitField())
        addSlots(Into, Field->getType(),
                 Offset + Offsets.getFieldOffset(Field->getFieldIndex()) / 8,
                 Field->getName().empty() ? Name : Name + "." + Field->getName().str());
    }
  }
}

const Layout &Evaluator::layoutOf(QualType T) {
  const Type *Key = T.getCanonicalType().getTypePtr();
  auto [Entry, IsNew] = In.Layouts.try_emplace(Key);
  if (IsNew) addSlots(Entry->second, QualType(Key, 0), 0, "");
  return Entry->second;
}

const char *Evaluator::nameOf(const NamedDecl *D) {
  return D->getIdentifier() ? D->getIdentifier()->getNameStart() : nullptr;
}

Value Evaluator::allocate(QualType T, const char *Name, smem_host_storage Storage) {
  const Layout &Shape = layoutOf(T);
  if (Current && T.isDestructedType()) Current->HasCleanups = true;
  return smem_host_allocate(&Memory, Storage, Name, bytesOf(T), Shape.Slots.data(),
                            Shape.Slots.size());
}

Value Evaluator::load(Value Address, QualType T) {
  unsigned Bits = bitsOf(T);
  if (Bits && !T.isVolatileQualified()) return smem_host_load(&Memory, &State, Address, Bits);
  if (T->isRealFloatingType()) return SMEM_NONE;
  smem_host_lend(&Memory, &State, Address, false);
  return Bits ? unknown(Bits, "a volatile value on the host") : SMEM_NONE;
}

void Evaluator::store(Value Address, QualType T, Value V) {
  smem_host_store(&Memory, &State, Address, bytesOf(T), V);
}

void Evaluator::copy(Value To, Value From, QualType T) {
  const CXXRecordDecl *Record = T->getAsCXXRecordDecl();
  if (To == From || (Record && Record->isEmpty()) || !bytesOf(T)) return;
  const Layout &Shape = layoutOf(T);
  SmallVector<Value, 8> Contents;
  for (const smem_host_slot &Slot : Shape.Slots)
    Contents.push_back(smem_host_load(&Memory, &State, offset(From, Slot.offset), Slot.bits));
  Memory.work += Contents.size();
  smem_host_store(&Memory, &State, To, Context.getTypeInfoDataSizeInChars(T).Width.getQuantity(),
                  SMEM_NONE);
  for (auto [Slot, Content] : llvm::zip(Shape.Slots, Contents))
    smem_host_store(&Memory, &State, offset(To, Slot.offset), (Slot.bits + 7) / 8, Content);
}

void Evaluator::zero(Value Address, QualType T) {
  for (const smem_host_slot &Slot : layoutOf(T).Slots)
    smem_host_store(&Memory, &State, offset(Address, Slot.offset), (Slot.bits + 7) / 8,
                    constant(Slot.bits, 0));
}

Value Evaluator::fieldOf(Value Record, const FieldDecl *Field) {
  return offset(Record, Context.getFieldOffset(Field) / 8);
}

Value Evaluator::baseOf(Value Record, const CXXRecordDecl *Derived, QualType Base) {
  if (Derived->getNumVBases()) {
    escape(Record);
    return unknown(64, "a virtual base");
  }
  const ASTRecordLayout &Offsets = Context.getASTRecordLayout(Derived);
  return offset(Record, Offsets.getBaseClassOffset(Base->getAsCXXRecordDecl()).getQuantity());
}

void Evaluator::define(Value Address, QualType T, const APValue &Constant) {
  if (layoutOf(T).Slots.empty()) return;
  if (Constant.isInt()) {
    smem_host_define(&Memory, Address, constant(bitsOf(T), Constant.getInt().getZExtValue()));
  } else if (Constant.isLValue()) {
    const auto *Target = Constant.getLValueBase().dyn_cast<const ValueDecl *>();
    if (isa_and_nonnull<FunctionDecl>(Target))
      smem_host_define(&Memory, Address, addressOf(Target));
  } else if (Constant.isArray()) {
    QualType Element = Context.getAsArrayType(T)->getElementType();
    for (unsigned I = 0; I < Constant.getArraySize(); ++I)
      define(offset(Address, I * bytesOf(Element)), Element,
             I < Constant.getArrayInitializedElts() ? Constant.getArrayInitializedElt(I)
                                                    : Constant.getArrayFiller());
  } else if (Constant.isStruct()) {
    const CXXRecordDecl *Record = T->getAsCXXRecordDecl();
    for (auto [I, Base] : llvm::enumerate(Record->bases()))
      define(baseOf(Address, Record, Base.getType()), Base.getType(), Constant.getStructBase(I));
    for (const FieldDecl *Field : Record->fields())
      if (!Field->isBitField())
        define(fieldOf(Address, Field), Field->getType(),
               Constant.getStructField(Field->getFieldIndex()));
  }
}

Value Evaluator::addressOfStatic(const VarDecl *Var) {
  if (auto Known = Statics.find(Var->getCanonicalDecl()); Known != Statics.end())
    return Known->second;
  if (Var->getType()->isReferenceType()) return unknown(64, "a reference on the host");
  // The host's copy of a device variable is not that variable.
  bool IsDeviceCopy = !Var->getType().isConstQualified() &&
                      (Var->hasAttr<CUDADeviceAttr>() || Var->hasAttr<CUDAConstantAttr>());
  bool IsFixed = !IsDeviceCopy && In.Functions.isNeverWritten(Var);
  const VarDecl *Definition = Var;
  const Expr *Init = Var->getAnyInitializer(Definition);
  QualType T = Definition->getType();
  Value Address = allocate(T, nameOf(Var), IsFixed ? SMEM_HOST_CONSTANT : SMEM_HOST_FOREIGN);
  if (IsFixed && Init && !Init->isValueDependent() && !isa<ParmVarDecl>(Var) && !Var->isWeak() &&
      !layoutOf(T).Slots.empty())
    if (const APValue *Constant = Definition->evaluateValue()) define(Address, T, *Constant);
  return Statics[Var->getCanonicalDecl()] = Address;
}

Value Evaluator::addressOf(const ValueDecl *D) {
  if (const auto *Fn = dyn_cast<FunctionDecl>(D)) {
    const Function &Target = In.Functions.get(Fn);
    // What host and device share may describe sizes. Other callbacks would only lead the walk into
    // large algorithms.
    if (!Target.IsKernel && !Target.LeadsToKernel && !Fn->hasAttr<CUDADeviceAttr>())
      return unknown(64, "the address of a function");
    return smem_host_address(&Values, SMEM_OP_GLOBAL, Target.Number);
  }
  if (auto Bound = Current->Bound.find(D); Bound != Current->Bound.end()) return Bound->second;
  if (const auto *Part = dyn_cast<BindingDecl>(D); Part && Part->getBinding())
    return evaluate(Part->getBinding());
  if (const auto *Var = dyn_cast<VarDecl>(D)) return addressOfStatic(Var);
  return unknown(64, "a value on the host");
}

void Evaluator::initialiseField(Value Record, const FieldDecl *Field, const Expr *E) {
  Value Outer = Current->Initialising;
  if (isa<CXXDefaultInitExpr>(E)) Current->Initialising = Record;
  if (Field->isBitField())
    evaluate(E);
  else
    initialise(fieldOf(Record, Field), Field->getType(), E);
  Current->Initialising = Outer;
}

void Evaluator::initialiseFromList(Value Address, QualType T, ArrayRef<Expr *> Inits,
                                   const Expr *Filler) {
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(T)) {
    QualType Element = Array->getElementType();
    uint64_t Count = Array->getSize().getZExtValue();
    if (layoutOf(T).Slots.empty() && Element->isArithmeticType() &&
        llvm::none_of(Inits, [&](const Expr *E) { return E->HasSideEffects(Context); }))
      return;
    // Beyond the limit the elements have no slots, and one run of the filler stands for all.
    if (Count > SMEM_HOST_MAX_ELEMENTS) Count = std::min<uint64_t>(Count, Inits.size() + 2);
    for (uint64_t I = 0; I < Count && (I < Inits.size() || Filler); ++I)
      initialise(offset(Address, I * bytesOf(Element)), Element,
                 I < Inits.size() ? Inits[I] : Filler);
    return;
  }
  const CXXRecordDecl *Record = T->getAsCXXRecordDecl();
  size_t Next = 0;
  if (Record && !Record->isUnion()) {
    for (const CXXBaseSpecifier &Base : Record->bases())
      if (Next < Inits.size())
        initialise(baseOf(Address, Record, Base.getType()), Base.getType(), Inits[Next++]);
    for (const FieldDecl *Field : Record->fields())
      if (Next < Inits.size() && !Field->isUnnamedBitField())
        initialiseField(Address, Field, Inits[Next++]);
  }
  Value Outer = std::exchange(Current->Initialising, Address);
  for (const Expr *Rest : Inits.drop_front(Next)) escape(evaluate(Rest));
  Current->Initialising = Outer;
}

// False if the expression is not one that builds an aggregate in place.
bool Evaluator::initialiseAggregate(Value Address, QualType T, const Expr *E) {
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(E)) {
    construct(Address, Construct);
  } else if (const auto *List = dyn_cast<InitListExpr>(E)) {
    if (List->isTransparent())
      initialise(Address, T, List->getInit(0));
    else
      initialiseFromList(Address, T, List->inits(), List->getArrayFiller());
  } else if (isa<ImplicitValueInitExpr>(E)) {
    zero(Address, T);
  } else if (const auto *Lambda = dyn_cast<LambdaExpr>(E)) {
    for (auto [Field, Init] :
         llvm::zip(Lambda->getLambdaClass()->fields(), Lambda->capture_inits()))
      if (Init) initialiseField(Address, Field, Init);
  } else if (const auto *Elements = dyn_cast<CXXStdInitializerListExpr>(E)) {
    const Layout &Shape = layoutOf(T);
    QualType ArrayType = Elements->getSubExpr()->getType();
    const ConstantArrayType *Array = Context.getAsConstantArrayType(ArrayType);
    if (Shape.Slots.size() != 2 || !Array) return false;
    Value First = evaluate(Elements->getSubExpr());
    smem_host_store(&Memory, &State, Address, 8, First);
    smem_host_store(&Memory, &State, offset(Address, 8), 8,
                    Shape.IsInteger[1] ? constant(64, Array->getSize().getZExtValue())
                                       : offset(First, bytesOf(ArrayType)));
  } else if (const auto *Bind = dyn_cast<CXXBindTemporaryExpr>(E)) {
    initialise(Address, T, Bind->getSubExpr());
  } else if (const auto *Cast = dyn_cast<CastExpr>(E);
             Cast &&
             (Cast->getCastKind() == CK_ConstructorConversion || Cast->getCastKind() == CK_NoOp)) {
    initialise(Address, T, Cast->getSubExpr());
  } else {
    return false;
  }
  return true;
}

void Evaluator::initialise(Value Address, QualType T, const Expr *E) {
  if (!isAggregate(T)) return store(Address, T, evaluate(E));
  if (!step()) return;
  ++Nesting;
  if (!initialiseAggregate(Address, T, E)) {
    Value From = evaluate(E);
    if (From != SMEM_NONE) copy(Address, From, T);
    // It may really have been built in place, and have told others where.
    if (From != SMEM_NONE && !T.isTriviallyCopyableType(Context)) {
      escape(From);
      escape(Address);
    }
  }
  // A destructor is not followed, and may change whatever the object leads to.
  if (T.isDestructedType()) {
    Current->HasCleanups = true;
    smem_host_lend(&Memory, &State, Address, false);
  }
  --Nesting;
}

Value Evaluator::entryArgument(const ParmVarDecl *Parameter, smem_entry Kind) {
  QualType T = Parameter->getType();
  bool IsIndirect = T->isReferenceType() || (T->isPointerType() && T->getPointeeCXXRecordDecl());
  if (IsIndirect) T = T->getPointeeType();
  const char *Name = nameOf(Parameter) ? nameOf(Parameter) : "an unnamed parameter";
  const Layout &Shape = layoutOf(T);
  Value Address = allocate(T, Name, IsIndirect ? SMEM_HOST_FOREIGN : SMEM_HOST_OWN);
  // Private fields have invariants, so not every value is real.
  for (size_t I = 0; Kind == SMEM_ENTRY_FREE && Shape.AllPublic && I < Shape.Slots.size(); ++I) {
    const smem_host_slot &Slot = Shape.Slots[I];
    if (Shape.IsInteger[I])
      smem_host_preset(
          &Memory, &State, offset(Address, Slot.offset),
          smem_host_input(&Values, Slot.bits, smem_format(Values.arena, "%s%s", Name, Slot.name)));
  }
  if (!IsIndirect) return isAggregate(T) ? Address : load(Address, T);
  if (Parameter->getType()->isReferenceType()) return Address;
  return smem_host_select(&Values, unknown(1, "whether a host pointer is null"), Address,
                          constant(64, 0));
}

} // namespace smem::host
