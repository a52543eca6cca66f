// Describes expressions to core/rules/provenance.h, and keeps what each leads to. They are given
// to it operands first.
#ifndef SMEM_PLUGIN_AST_PROVENANCEMAP_H
#define SMEM_PLUGIN_AST_PROVENANCEMAP_H

#include "ast/CallSite.h"
#include "rules/provenance.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <utility>

namespace smem {

using Lead = smem_lead;
using Provenance = smem_provenance;

inline Lead leadFrom(smem_origin Origin, const clang::ValueDecl *Root = nullptr) {
  return {Origin, Root, 0, false};
}

inline const clang::ValueDecl *rootOf(const Lead &From) {
  return static_cast<const clang::ValueDecl *>(From.root);
}

// Of what a pointer or reference of this type leads to.
bool leadsToMutable(clang::QualType Type);

class ProvenanceMap {
public:
  explicit ProvenanceMap(const clang::ASTContext &Context) : Context(Context) {}

  void compute(const clang::Expr *E);
  Provenance of(const clang::Expr *E) const { return Known.lookup(E); }
  Provenance ofObject(const CallSite &C) const;
  void forgetExpressions() { Known.clear(); }

  smem_carrier carrierOf(clang::QualType Type);

  // The object comes first.
  llvm::SmallVector<smem_operand, 4> operandsOf(const CallSite &C);

  // The marked lead that counts among them; or none.
  Lead strongestOperand(const CallSite &C) const;

  // For a variable that cannot carry an attribute, and so is whatever its value is.
  void infer(const clang::ValueDecl *Var, const Provenance &Value);

  // A variable, a field or a function's result is, or leads to, a holder or an integer that has an
  // address from `From`.
  void hold(const clang::ValueDecl *D, const Lead &From);

  // The same for a holder that has no declaration of its own. Any of its class may be that one.
  void holdInAll(clang::QualType Class);

  // Whether, since the last call, those two have changed an answer that was already given.
  bool takeOutdated() { return std::exchange(IsOutdated, false); }

  // A plain pointer or reference that would no longer compile if it were const.
  void needMutable(const Lead &From);
  bool needsMutable(const clang::ValueDecl *D) const { return Mutable.contains(D->getLocation()); }

  Provenance This{}; // of `*this`

private:
  Provenance derive(const clang::Expr *E);
  Provenance ofDeclaration(const clang::ValueDecl *D);
  Provenance withHeld(const clang::ValueDecl *D, Provenance Value);
  Provenance ofMember(const clang::MemberExpr *E);
  Provenance ofCast(const clang::CastExpr *E);
  Provenance ofUnary(const clang::UnaryOperator *E) const;
  Provenance ofBinary(const clang::BinaryOperator *E) const;
  Provenance ofList(const clang::Expr *E, llvm::ArrayRef<clang::Expr *> Items);
  Provenance ofCall(const clang::Expr *E);
  Provenance ofUnknownForm(const clang::Expr *E);
  Provenance join(Provenance A, const Provenance &B);
  Lead inClass(const clang::Expr *E, const Lead &Derived);

  struct Holding {
    bool Pointer = false; // a mutable one, or a reference
    bool View = false;
    unsigned ChunkLanes = 0;
  };
  Holding holdingOf(clang::QualType Type);

  const clang::ASTContext &Context;
  llvm::DenseMap<const clang::Expr *, Provenance> Known;
  llvm::DenseMap<const clang::ValueDecl *, Provenance> Inferred;
  llvm::DenseMap<const clang::Decl *, Lead> Held; // with no lead, if it was only asked for
  llvm::DenseMap<const clang::CXXRecordDecl *, Holding> Classes;
  llvm::DenseSet<const clang::CXXRecordDecl *> HeldInAll;
  llvm::DenseSet<clang::SourceLocation> Mutable; // by location, which instantiations share
  bool IsOutdated = false;
};

} // namespace smem

#endif
