// A place that is used in any other way than by reading or assigning it is lost.
#include "host/GpuTables.h"

#include "host/Exposure.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace smem::host {

static const ValueDecl *asPlace(const ValueDecl *D) {
  if (!isa_and_nonnull<FieldDecl, VarDecl, FunctionDecl>(D) || isa<ParmVarDecl>(D)) return nullptr;
  const auto *Fn = dyn_cast<FunctionDecl>(D);
  const QualType Type =
      Fn ? Fn->getReturnType() : D->getASTContext().getBaseElementType(D->getType());
  const bool IsPlain = Type->isIntegerType() && !Type->isBooleanType() && !Type->isCharType();
  const auto *Field = dyn_cast<FieldDecl>(D);
  if (!IsPlain || (Field && (Field->isBitField() || Field->getParent()->isUnion())) ||
      (isa<CXXMethodDecl>(D) && cast<CXXMethodDecl>(D)->isVirtual()))
    return nullptr;
  return cast<ValueDecl>(D->getCanonicalDecl());
}

static bool isLocal(const ValueDecl *Place) {
  return isa<VarDecl>(Place) && cast<VarDecl>(Place)->hasLocalStorage();
}

static bool isProperty(const ValueDecl *Place) {
  const auto *Record = dyn_cast<RecordDecl>(Place->getDeclContext());
  return Record && Record->getName() == "cudaDeviceProp";
}

static const Expr *nameIn(const Expr *E) {
  for (E = E->IgnoreParenImpCasts(); const auto *Element = dyn_cast<ArraySubscriptExpr>(E);)
    E = Element->getBase()->IgnoreParenImpCasts();
  return E;
}

static const ValueDecl *placeNamedBy(const Expr *Name) {
  if (const auto *Call = dyn_cast<CallExpr>(Name)) return asPlace(Call->getDirectCallee());
  if (const auto *Member = dyn_cast<MemberExpr>(Name)) return asPlace(Member->getMemberDecl());
  const ValueDecl *Named = isa<DeclRefExpr>(Name) ? cast<DeclRefExpr>(Name)->getDecl() : nullptr;
  if (const auto *Part = dyn_cast_or_null<BindingDecl>(Named); Part && Part->getBinding())
    return placeNamedBy(nameIn(Part->getBinding()));
  return asPlace(Named);
}

const ValueDecl *GpuTables::account(const Expr *E) {
  const ValueDecl *Place = placeNamedBy(nameIn(E));
  if (Place && (isa<CallExpr>(nameIn(E)) || Accounted.insert(nameIn(E)).second))
    Places.insert({Place, {}});
  return Place;
}

void GpuTables::assign(const ValueDecl *Place, const Expr *Value, const FunctionDecl *In) {
  if (!(Place = asPlace(Place))) return;
  Places[Place].Values.push_back(Value);
  Places[Place].Fillers.insert(In);
}

void GpuTables::assignFields(QualType Type, ArrayRef<const Expr *> Values, const FunctionDecl *In) {
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  if (!Record) return;
  unsigned Next = Record->getNumBases();
  for (const FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField() && Next < Values.size()) assign(Field, Values[Next++], In);
}

// Code that looks for an entry that is not filled may do something else with it than fill it.
void GpuTables::noteTest(const Expr *Tested, const FunctionDecl *In) {
  const ValueDecl *Place = placeNamedBy(nameIn(Tested));
  if (!Place || !Places[Place].Testers.insert(In).second) return;
  if (const auto *Copy = dyn_cast<VarDecl>(Place);
      Copy && Copy->hasLocalStorage() && Copy->hasInit())
    noteTest(Copy->getInit(), In);
}

void GpuTables::loseFields(QualType Type) {
  for (SmallVector<QualType> Work{Type}; !Work.empty();) {
    const auto *Record = Work.pop_back_val()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (!Record || !(Record = Record->getDefinition()) || !Overwritten.insert(Record).second)
      continue;
    for (const FieldDecl *Field : Record->fields()) {
      assign(Field, nullptr, nullptr);
      Work.push_back(Field->getType());
    }
    for (const CXXBaseSpecifier &Base : Record->bases()) Work.push_back(Base.getType());
  }
}

static bool calls(const Expr *E, ArrayRef<StringRef> Names) {
  const FunctionDecl *Callee = isa<CallExpr>(E) ? cast<CallExpr>(E)->getDirectCallee() : nullptr;
  return Callee && Callee->getIdentifier() && llvm::is_contained(Names, Callee->getName());
}

// Through a pointer of another type, a struct gets values without the name of a field.
void GpuTables::seeBytes(const CastExpr &Cast) {
  const Expr *Operand = Cast.getSubExpr();
  if (Accounted.erase(&Cast) || calls(Operand->IgnoreParens(), {"malloc", "calloc", "realloc"}))
    return;
  auto Object = [&](QualType Type) {
    return Cast.isGLValue() || !Type->isPointerType() ? Type : Type->getPointeeType();
  };
  loseFields(Object(Cast.getType()));
  if (!Object(Cast.getType()).isConstQualified()) loseFields(Object(Operand->getType()));
}

// It clears, frees or moves its first argument, or copies the like into it.
static bool bringsNoValue(const CallExpr &Call) {
  if (Call.getNumArgs() == 0) return false;
  if (Call.getNumArgs() < 3) return calls(&Call, {"free", "realloc", "cudaFree", "cudaFreeHost"});
  const Expr *To = Call.getArg(0)->IgnoreParenCasts(), *From = Call.getArg(1)->IgnoreParenCasts();
  if (const auto *Byte = dyn_cast<IntegerLiteral>(From))
    return Byte->getValue().isZero() && calls(&Call, {"memset"});
  return calls(&Call, {"memcpy", "memmove"}) &&
         To->getType()->getPointeeOrArrayElementType()->getCanonicalTypeUnqualified() ==
             From->getType()->getPointeeOrArrayElementType()->getCanonicalTypeUnqualified();
}

void GpuTables::seeCall(const CallExpr &Call, const FunctionDecl *In) {
  account(Call.getCallee());
  if (bringsNoValue(Call))
    for (const Expr *E = Call.getArg(0)->IgnoreParens(); isa<CastExpr>(E);
         E = cast<CastExpr>(E)->getSubExpr()->IgnoreParens())
      Accounted.insert(E);
  if (!calls(&Call, {"cudaDeviceGetAttribute"}) || Call.getNumArgs() != 3) return;
  if (const auto *Address = dyn_cast<UnaryOperator>(Call.getArg(0)->IgnoreParenImpCasts());
      Address && Address->getOpcode() == UO_AddrOf) {
    Attributes[Address] = Call.getArg(1);
    assign(account(Address->getSubExpr()), Address, In);
  }
}

void GpuTables::read(const Expr *E) {
  for (SmallVector<const Expr *> Work{E}; !Work.empty();) {
    const Expr *Next = Work.pop_back_val();
    if (const auto *Choice = dyn_cast<ConditionalOperator>(Next->IgnoreParens()))
      Work.append({Choice->getTrueExpr(), Choice->getFalseExpr()});
    else
      account(Next);
  }
}

// The operand of a cast that gives a way to change what is const; else null.
static const Expr *unprotectedBy(const ExplicitCastExpr &Cast) {
  const QualType Object = Cast.getTypeAsWritten()->getPointeeType();
  if (Object.isNull() || Object.isConstQualified()) return nullptr;
  const Expr *Operand = Cast.getSubExpr()->IgnoreParenCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(Operand))
    return Address->getOpcode() == UO_AddrOf ? Address->getSubExpr() : nullptr;
  return Cast.isGLValue() || Operand->getType()->isArrayType() ? Operand : nullptr;
}

void GpuTables::seeConstruction(const Stmt *S, const FunctionDecl *In) {
  if (const auto *List = dyn_cast<InitListExpr>(S); List && !List->isTransparent())
    assignFields(List->getType(), List->inits(), In);
  else if (const auto *Values = dyn_cast<CXXParenListInitExpr>(S))
    assignFields(Values->getType(), Values->getInitExprs(), In);
  else if (const auto *Bits = dyn_cast<BuiltinBitCastExpr>(S))
    loseFields(Bits->getType());
}

void GpuTables::seeInLibrary(const Stmt *S) {
  const auto *Member = dyn_cast<MemberExpr>(S);
  const auto *Field = Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
  if (Field && !Member->getType().isConstQualified() &&
      !Field->getASTContext().getSourceManager().isInSystemHeader(Field->getLocation()))
    assign(Field, nullptr, nullptr);
}

void GpuTables::see(const Stmt *S, const FunctionDecl *In) {
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(S); Cast && unprotectedBy(*Cast))
    assign(placeNamedBy(nameIn(unprotectedBy(*Cast))), nullptr, In);
  if (const auto *Cast = dyn_cast<CastExpr>(S)) {
    const CastKind Kind = Cast->getCastKind();
    if (llvm::is_contained(
            {CK_BitCast, CK_LValueBitCast, CK_PointerToIntegral, CK_IntegralToPointer}, Kind))
      seeBytes(*Cast);
    else if (Kind == CK_LValueToRValue || Kind == CK_ToVoid ||
             (isa<ImplicitCastExpr>(Cast) && Cast->isGLValue() &&
              Cast->getType().isConstQualified()))
      read(Cast->getSubExpr());
    else if (Kind == CK_IntegralToBoolean)
      noteTest(Cast, In);
  } else if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S)) {
    if (!Size->isArgumentType()) read(Size->getArgumentExpr());
  } else if (const auto *Test = dyn_cast<BinaryOperator>(S); Test && Test->isComparisonOp()) {
    for (const auto &[Own, Other] :
         {std::pair(Test->getLHS(), Test->getRHS()), std::pair(Test->getRHS(), Test->getLHS())}) {
      const auto *Minus = dyn_cast<UnaryOperator>(Other->IgnoreParenImpCasts());
      const auto *Number =
          dyn_cast<IntegerLiteral>((Minus ? Minus->getSubExpr() : Other)->IgnoreParenImpCasts());
      if (Number && Number->getValue().ule(1)) noteTest(Own, In);
    }
  } else if (const auto *Set = dyn_cast<BinaryOperator>(S); Set && Set->getOpcode() == BO_Assign) {
    assign(account(Set->getLHS()), Set->getRHS(), In);
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    assign(In, Return->getRetValue(), In);
  } else if (const auto *Call = dyn_cast<CallExpr>(S); Call && Call->getDirectCallee()) {
    seeCall(*Call, In);
  } else if (const auto *Name = dyn_cast<Expr>(S); Name && !Accounted.erase(Name)) {
    if (Name->isGLValue() && !Name->getType().isConstQualified() && !isa<CallExpr>(Name))
      assign(placeNamedBy(Name), nullptr, In);
  }
}

// A library may give its own places, such as the fields of an int2, any value. And a file that
// looks for an entry that is not filled may launch with another value, which no other file does for
// it.
bool GpuTables::isTrustedHere(const ValueDecl *Place) {
  const auto *Own = Places.find(Place);
  return Own != Places.end() &&
         (isProperty(Place) ||
          (!Place->getASTContext().getSourceManager().isInSystemHeader(Place->getLocation()) &&
           (isa<FunctionDecl>(Place) ||
            llvm::set_is_subset(Own->second.Testers, Own->second.Fillers))));
}

smem_gpu_fact GpuTables::evaluate(const Expr *Value, const ValueDecl *Into) {
  constexpr smem_gpu_fact Unset{}, Lost{SMEM_FACT_LOST, 0, 0, 0};
  if (!Value || Value->isValueDependent()) return Lost;
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(Value)) Value = Default->getExpr();
  if (isa<ImplicitValueInitExpr>(Value)) return Unset;
  if (const auto *List = dyn_cast<InitListExpr>(Value)) {
    smem_gpu_fact Any = Unset;
    for (const Expr *Element : List->inits())
      Any = smem_fact_of_either(Any, evaluate(Element, Into));
    return Any;
  }
  if (const auto Number = Value->getIntegerConstantExpr(Into->getASTContext()))
    return Number->isRepresentableByInt64() ? smem_fact_of_constant(Number->getExtValue()) : Lost;
  Value = nameIn(Value);
  if (const auto *Operation = dyn_cast<BinaryOperator>(Value)) {
    const BinaryOperatorKind Kind = Operation->getOpcode();
    if (Kind != BO_Add && Kind != BO_Mul) return Lost;
    return smem_fact_of_operation(Kind == BO_Add ? SMEM_OP_ADD : SMEM_OP_MUL,
                                  evaluate(Operation->getLHS(), Into),
                                  evaluate(Operation->getRHS(), Into));
  }
  if (const Expr *Asked = Attributes.lookup(Value)) {
    const auto Attribute = Asked->getIntegerConstantExpr(Into->getASTContext());
    return Attribute ? smem_fact_of_attribute(Attribute->getExtValue()) : Lost;
  }
  const ValueDecl *From = placeNamedBy(Value);
  if (!From || From == Into) return From ? Unset : Lost;
  const smem_gpu_fact Copied = isTrustedHere(From) ? factOf(From) : Lost;
  if (Copied.kind != SMEM_FACT_ANSWER) return Lost;
  Places[Into].Sources.push_back(From);
  return smem_fact_of_either(Copied, smem_links_given_fact(Links, keyOf(From).c_str()));
}

bool GpuTables::mayDifferForHost(const ValueDecl *Place) {
  if (!isa<FunctionDecl>(Place) && !Place->getType().isConstQualified() && Pass.hidesUseOf(Place))
    return true;
  return llvm::any_of(Places[Place].Fillers,
                      [&](const FunctionDecl *In) { return In && Pass.differs(In); });
}

smem_gpu_fact GpuTables::factOf(const ValueDecl *Place) {
  constexpr unsigned MaxNesting = 16;
  const auto *Own = Places.find(Place);
  if (Own == Places.end() || Nesting > MaxNesting) return {SMEM_FACT_LOST, 0, 0, 0};
  if (Own->second.Fact) return *Own->second.Fact;
  Places[Place].Fact = {SMEM_FACT_LOST, 0, 0, 0}; // for a circle of copies
  smem_gpu_fact Fact{};
  if (isProperty(Place)) Fact = smem_fact_of_property(Place->getNameAsString().c_str());
  ++Nesting;
  for (const Expr *Value : Own->second.Values)
    if (Fact.kind != SMEM_FACT_LOST) Fact = smem_fact_of_either(Fact, evaluate(Value, Place));
  --Nesting;
  const smem_gpu_fact Given = smem_links_given_fact(Links, keyOf(Place).c_str());
  if (smem_fact_of_either(Fact, Given).kind == SMEM_FACT_ANSWER && mayDifferForHost(Place))
    Fact = {SMEM_FACT_LOST, 0, 0, 0};
  return *(Places[Place].Fact = Fact);
}

// A header may be read from a copy, so its folder does not count.
std::string GpuTables::keyOf(const ValueDecl *Place) const {
  if (!Links || !Place->isExternallyVisible() || isLocal(Place)) return "";
  const SourceManager &Sources = Place->getASTContext().getSourceManager();
  std::string Key;
  llvm::raw_string_ostream Out(Key);
  if (const auto *Field = dyn_cast<FieldDecl>(Place))
    Out << llvm::sys::path::filename(
               Sources.getFilename(Sources.getExpansionLoc(Field->getLocation())))
        << ':' << Exposure::nameOf(*Field->getParent());
  if (const auto *Fn = dyn_cast<FunctionDecl>(Place))
    for (const ParmVarDecl *Parameter : Fn->parameters())
      Out << Parameter->getType().getCanonicalType().getUnqualifiedType() << ',';
  Out << ' ';
  PrintingPolicy Policy = Place->getASTContext().getPrintingPolicy();
  Policy.AnonymousTagLocations = false;
  Place->getNameForDiagnostic(Out, Policy, true);
  return Key;
}

llvm::MapVector<const ValueDecl *, smem_gpu_fact> GpuTables::answers() {
  llvm::MapVector<const ValueDecl *, smem_gpu_fact> Tables;
  for (const ValueDecl *Place : llvm::make_first_range(Places)) {
    if (isLocal(Place) || !isTrustedHere(Place)) continue;
    const smem_gpu_fact Fact =
        smem_fact_of_either(factOf(Place), smem_links_given_fact(Links, keyOf(Place).c_str()));
    if (Fact.kind == SMEM_FACT_ANSWER) Tables[Place] = Fact;
  }
  return Tables;
}

void GpuTables::exportSources(const std::string &Key, ArrayRef<const ValueDecl *> Sources) {
  llvm::SetVector<const ValueDecl *> Behind(Sources.begin(), Sources.end());
  for (size_t Next = 0; Next < Behind.size(); ++Next) {
    const std::string Source = keyOf(Behind[Next]);
    if (!Source.empty()) smem_links_add_source(Links, Key.c_str(), Source.c_str());
    for (const ValueDecl *Further : Places[Behind[Next]].Sources) Behind.insert(Further);
  }
}

void GpuTables::exportFacts() {
  for (const auto &[Place, Own] : Places) {
    const std::string Key = keyOf(Place);
    if (Key.empty()) continue;
    const auto *Field = dyn_cast<FieldDecl>(Place);
    const auto *Var = dyn_cast<VarDecl>(Place);
    const std::string Name = Place->getNameAsString();
    const std::string Record = Field ? Exposure::nameOf(*Field->getParent()) : "";
    const smem_link_place Described{Key.c_str(),
                                    Name.c_str(),
                                    Field ? Record.c_str() : nullptr,
                                    isa<FunctionDecl>(Place),
                                    Var && Var->isStaticLocal(),
                                    isProperty(Place)};
    smem_links_add_fact(Links, &Described, factOf(Place));
    if (factOf(Place).kind == SMEM_FACT_ANSWER) exportSources(Key, Own.Sources);
  }
  exportSources("", Used.getArrayRef());
}

} // namespace smem::host
