// An object gets from one file to another through a variable or function that both can name, whose
// type leads to it, or through a cast that hides its type.
#include "host/Exposure.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace smem::host {

static bool isLibrarys(const Decl &D) {
  return D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

void Exposure::expose(QualType Type) {
  for (SmallVector<QualType> Work{Type}; !Work.empty();) {
    const clang::Type *Next = Work.pop_back_val().getCanonicalType()->getBaseElementTypeUnsafe();
    if (!Seen.insert(Next).second) continue;
    if (!Next->getPointeeType().isNull()) Work.push_back(Next->getPointeeType());
    if (const auto *Atomic = dyn_cast<AtomicType>(Next)) Work.push_back(Atomic->getValueType());
    if (const auto *Signature = dyn_cast<FunctionProtoType>(Next)) {
      Work.push_back(Signature->getReturnType());
      llvm::append_range(Work, Signature->param_types());
    }
    const CXXRecordDecl *Record = Next->getAsCXXRecordDecl();
    if (!Record || !(Record = Record->getDefinition())) continue;
    Ways.emplace_back(Record, "");
    for (const FieldDecl *Field : Record->fields()) Work.push_back(Field->getType());
    for (const CXXBaseSpecifier &Base : Record->bases()) Work.push_back(Base.getType());
  }
}

// The caller gets a copy, or cannot change it. What it points to is another matter.
void Exposure::seeResult(QualType Type, const char *Symbol) {
  llvm::SmallPtrSet<const CXXRecordDecl *, 8> Parts;
  for (SmallVector<QualType> Work{Type}; !Work.empty();) {
    const QualType Next = Work.pop_back_val();
    const CXXRecordDecl *Record = Next->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (!Record || !(Record = Record->getDefinition()) || Record->hasMutableFields()) {
      expose(Next);
    } else if (Parts.insert(Record).second) {
      if (Symbol) Ways.emplace_back(Record, Symbol);
      for (const FieldDecl *Field : Record->fields()) Work.push_back(Field->getType());
      for (const CXXBaseSpecifier &Base : Record->bases()) Work.push_back(Base.getType());
    }
  }
}

void Exposure::see(const FunctionDecl &Fn, const char *Symbol) {
  if (!Fn.isExternallyVisible() || Fn.isImplicit()) return;
  for (const ParmVarDecl *Parameter : Fn.parameters()) expose(Parameter->getType());
  const auto *Method = dyn_cast<CXXMethodDecl>(&Fn);
  if (Method && Method->isImplicitObjectMemberFunction()) expose(Method->getThisType());
  const QualType Result = Fn.getReturnType(), Pointee = Result->getPointeeType();
  if ((Method && Method->isVirtual()) || Fn.isWeak() ||
      (!Pointee.isNull() && !Pointee.isConstQualified()))
    expose(Result);
  else
    seeResult(Pointee.isNull() ? Result : Pointee, Symbol);
}

// Only its function leads to a static local, and the user's functions are seen.
void Exposure::see(const VarDecl &Var) {
  if (Var.hasGlobalStorage() && Var.isExternallyVisible() &&
      (!Var.isStaticLocal() || isLibrarys(Var)))
    expose(Var.getType());
}

void Exposure::see(const Stmt *S) {
  if (const auto *Cast = dyn_cast<CastExpr>(S)) {
    switch (Cast->getCastKind()) {
    case CK_BitCast:
    case CK_LValueBitCast:
    case CK_LValueToRValueBitCast:
    case CK_IntegralToPointer:
    case CK_PointerToIntegral:
    case CK_DerivedToBase:
    case CK_BaseToDerived:
    case CK_Dynamic:
      expose(Cast->getType());
      expose(Cast->getSubExpr()->getType());
      break;
    default: break;
    }
  }
  const ValueDecl *Named = isa<DeclRefExpr>(S)  ? cast<DeclRefExpr>(S)->getDecl()
                           : isa<MemberExpr>(S) ? cast<MemberExpr>(S)->getMemberDecl()
                                                : nullptr;
  if (const auto *Var = dyn_cast_or_null<VarDecl>(Named)) see(*Var);
}

std::string Exposure::nameOf(const RecordDecl &Record) {
  const NamedDecl *Named = Record.getTypedefNameForAnonDecl();
  return (Named ? Named : &Record)->getName().str();
}

void Exposure::exportTo(smem_links *Links) const {
  for (const auto &[Record, Symbol] : Ways)
    smem_links_expose(Links, nameOf(*Record).c_str(), Symbol);
}

} // namespace smem::host
