// A place that is used in any other way than by reading or assigning it is lost.
#include "host/GpuTables.h"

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

void GpuTables::see(const Stmt *S, const FunctionDecl *In) {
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
  return Copied.kind == SMEM_FACT_ANSWER ? Copied : Lost;
}

smem_gpu_fact GpuTables::factOf(const ValueDecl *Place) {
  constexpr unsigned MaxNesting = 16;
  const auto *Own = Places.find(Place);
  if (Own == Places.end() || Nesting > MaxNesting) return {SMEM_FACT_LOST, 0, 0, 0};
  if (Own->second.Fact) return *Own->second.Fact;
  Places[Place].Fact = {SMEM_FACT_LOST, 0, 0, 0}; // for a circle of copies
  smem_gpu_fact Fact{};
  if (const auto *Record = dyn_cast<RecordDecl>(Place->getDeclContext());
      Record && Record->getName() == "cudaDeviceProp")
    Fact = smem_fact_of_property(Place->getNameAsString().c_str());
  // A library may give its own places, such as the fields of an int2, any value.
  else if (Place->getASTContext().getSourceManager().isInSystemHeader(Place->getLocation()) ||
           (!llvm::set_is_subset(Own->second.Testers, Own->second.Fillers) &&
            !isa<FunctionDecl>(Place)))
    Fact.kind = SMEM_FACT_LOST;
  ++Nesting;
  for (const Expr *Value : Own->second.Values)
    if (Fact.kind != SMEM_FACT_LOST) Fact = smem_fact_of_either(Fact, evaluate(Value, Place));
  --Nesting;
  return *(Places[Place].Fact = Fact);
}

std::string GpuTables::keyOf(const ValueDecl *Place) {
  const SourceManager &Sources = Place->getASTContext().getSourceManager();
  const SourceLocation At = Sources.getExpansionLoc(Place->getLocation());
  if (!Place->isExternallyVisible() || Sources.isInSystemHeader(At)) return "";
  const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Sources.getFileID(At));
  const StringRef Header =
      File && isa<FieldDecl>(Place) ? File->getFileEntry().tryGetRealPathName() : "";
  return (Header + " " + Place->getQualifiedNameAsString()).str();
}

} // namespace smem::host
