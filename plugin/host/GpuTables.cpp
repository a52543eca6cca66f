// A place that is used in any other way than by reading or assigning it is lost.
#include "host/GpuTables.h"

#include "host/Exposure.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetOperations.h"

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

// Through a pointer of another type, a struct can be changed without the name of a field.
void GpuTables::seeBytes(const CastExpr &Cast) {
  QualType From = Cast.getSubExpr()->getType(), To = Cast.getType();
  if (Cast.getCastKind() == CK_BitCast) To = To->getPointeeType();
  if (Cast.getCastKind() != CK_LValueBitCast) From = From->getPointeeType();
  if (From.isNull() || To.isNull() || To.isConstQualified() || Accounted.erase(&Cast)) return;
  for (SmallVector<QualType> Work{From}; !Work.empty();) {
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

static bool clearsOrFrees(const CallExpr &Call, StringRef Name) {
  if (Name != "memset") return Name == "free" && Call.getNumArgs() == 1;
  const auto *Byte =
      Call.getNumArgs() == 3 ? dyn_cast<IntegerLiteral>(Call.getArg(1)->IgnoreParens()) : nullptr;
  return Byte && Byte->getValue().isZero();
}

void GpuTables::see(const Stmt *S, const FunctionDecl *In) {
  if (const auto *Cast = dyn_cast<CastExpr>(S);
      Cast &&
      llvm::is_contained({CK_BitCast, CK_LValueBitCast, CK_PointerToIntegral}, Cast->getCastKind()))
    return seeBytes(*Cast);
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(S)) {
    if (Cast->getCastKind() == CK_LValueToRValue ||
        (Cast->isGLValue() && Cast->getType().isConstQualified()))
      account(Cast->getSubExpr());
    if (Cast->getCastKind() == CK_IntegralToBoolean) noteTest(Cast, In);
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
  } else if (const auto *List = dyn_cast<InitListExpr>(S)) {
    if (!List->isTransparent()) assignFields(List->getType(), List->inits(), In);
  } else if (const auto *Values = dyn_cast<CXXParenListInitExpr>(S)) {
    assignFields(Values->getType(), Values->getInitExprs(), In);
  } else if (const auto *Call = dyn_cast<CallExpr>(S); Call && Call->getDirectCallee()) {
    account(Call->getCallee());
    const IdentifierInfo *Name = Call->getDirectCallee()->getIdentifier();
    if (Name && clearsOrFrees(*Call, Name->getName()))
      Accounted.insert(Call->getArg(0)->IgnoreParens());
    if (!Name || !Name->isStr("cudaDeviceGetAttribute") || Call->getNumArgs() != 3) return;
    if (const auto *Address = dyn_cast<UnaryOperator>(Call->getArg(0)->IgnoreParenImpCasts());
        Address && Address->getOpcode() == UO_AddrOf) {
      Attributes[Address] = Call->getArg(1);
      assign(account(Address->getSubExpr()), Address, In);
    }
  } else if (const auto *Name = dyn_cast<Expr>(S); Name && !Accounted.erase(Name)) {
    if (Name->isGLValue() && !Name->getType().isConstQualified() && !isa<CallExpr>(Name))
      assign(placeNamedBy(Name), nullptr, In);
  }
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
  const smem_gpu_fact Copied = factOf(From);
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
  // A library may give its own places, such as the fields of an int2, any value.
  else if (Place->getASTContext().getSourceManager().isInSystemHeader(Place->getLocation()) ||
           (!llvm::set_is_subset(Own->second.Testers, Own->second.Fillers) &&
            !isa<FunctionDecl>(Place)))
    Fact.kind = SMEM_FACT_LOST;
  ++Nesting;
  for (const Expr *Value : Own->second.Values)
    if (Fact.kind != SMEM_FACT_LOST) Fact = smem_fact_of_either(Fact, evaluate(Value, Place));
  --Nesting;
  const smem_gpu_fact Given = smem_links_given_fact(Links, keyOf(Place).c_str());
  if (smem_fact_of_either(Fact, Given).kind == SMEM_FACT_ANSWER && mayDifferForHost(Place))
    Fact = {SMEM_FACT_LOST, 0, 0, 0};
  return *(Places[Place].Fact = Fact);
}

// Overloads, and the fields of structs without a name, differ in more than their names.
std::string GpuTables::keyOf(const ValueDecl *Place) const {
  const SourceManager &Sources = Place->getASTContext().getSourceManager();
  const auto [Header, Offset] = Sources.getDecomposedExpansionLoc(Place->getLocation());
  if (!Links || !Place->isExternallyVisible() || isLocal(Place) ||
      (Sources.isInSystemHeader(Place->getLocation()) && !isProperty(Place)))
    return "";
  std::string Key;
  llvm::raw_string_ostream Out(Key);
  if (const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Header);
      File && isa<FieldDecl>(Place))
    Out << File->getFileEntry().tryGetRealPathName() << ':' << Offset;
  if (const auto *Fn = dyn_cast<FunctionDecl>(Place))
    for (const ParmVarDecl *Parameter : Fn->parameters())
      Out << Parameter->getType().getCanonicalType().getUnqualifiedType() << ',';
  Out << ' ';
  Place->getNameForDiagnostic(Out, Place->getASTContext().getPrintingPolicy(), true);
  return Key;
}

llvm::MapVector<const ValueDecl *, smem_gpu_fact> GpuTables::answers() {
  llvm::MapVector<const ValueDecl *, smem_gpu_fact> Tables;
  for (const ValueDecl *Place : llvm::make_first_range(Places)) {
    if (isLocal(Place)) continue;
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
    Behind.insert_range(Places[Behind[Next]].Sources);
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
    const smem_link_place Described{Key.c_str(), Name.c_str(), Field ? Record.c_str() : nullptr,
                                    !Field && (!Var || Var->isStaticLocal()), isProperty(Place)};
    smem_links_add_fact(Links, &Described, factOf(Place));
    if (factOf(Place).kind == SMEM_FACT_ANSWER) exportSources(Key, Own.Sources);
  }
  exportSources("", Used.getArrayRef());
}

} // namespace smem::host
