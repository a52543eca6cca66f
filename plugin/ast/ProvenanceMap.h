// Where the value of each expression comes from, as far as the type rules care: from a shared
// object, a view, a chunk, or a plain pointer. Expressions are given to it operands first.
#ifndef SMEM_PLUGIN_AST_PROVENANCEMAP_H
#define SMEM_PLUGIN_AST_PROVENANCEMAP_H

#include "rules/use.h"

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/DenseSet.h"

#include <array>

namespace smem {

struct Source {
  smem_origin Origin = SMEM_FROM_NOWHERE;
  const clang::ValueDecl *Root = nullptr; // a variable, a field, or the function that returned it
  unsigned Lanes = 0;

  explicit operator bool() const { return Origin != SMEM_FROM_NOWHERE; }
  bool isMarked() const { return Origin > SMEM_FROM_PLAIN; }
};

// Level 0 is the storage that an lvalue names, level 1 what its value points to, and so on. An
// array counts as one of its elements, and a class that holds a pointer as that pointer.
using Flow = std::array<Source, 3>;

// A call or a construction.
struct Call {
  const clang::FunctionDecl *Callee = nullptr; // null if it is not constant
  const clang::FunctionProtoType *Prototype = nullptr;
  const clang::Expr *Object = nullptr; // `this`, or what it points to
  llvm::ArrayRef<const clang::Expr *> Arguments;
  bool IsLibrary = false;
  bool IsAssignment = false; // to the object, or else to the first argument

  static Call of(const clang::Expr *E, const clang::ASTContext &Context);

  // The parameter's type, or the argument's where there is no parameter.
  clang::QualType typeOf(size_t Argument) const;

  // One that Claims.cpp inserted. It returns its first argument.
  bool isMark() const;
};

// Of what a pointer or reference of this type leads to.
bool leadsToMutable(clang::QualType Type);

class Flows {
public:
  explicit Flows(const clang::ASTContext &Context) : Context(Context) {}

  void compute(const clang::Expr *E);
  Flow of(const clang::Expr *E) const { return Known.lookup(E); }
  Flow ofObject(const Call &C) const;
  void forgetExpressions() { Known.clear(); }

  // For a variable that cannot carry an attribute, and so is whatever its value is.
  void infer(const clang::ValueDecl *Var, const Flow &Value);

  // For a library's object, or a reference to one, that now holds a pointer from `Held`.
  void inferHeld(const clang::ValueDecl *Var, const Source &Held);

  // A plain pointer or reference that would no longer compile if it were const.
  void needMutable(const Source &From);
  bool needsMutable(const clang::ValueDecl *D) const { return Mutable.contains(D->getLocation()); }

  Source This;

private:
  Flow derive(const clang::Expr *E);
  Flow ofDeclaration(const clang::ValueDecl *D) const;
  Flow ofMember(const clang::MemberExpr *E) const;
  Flow ofCast(const clang::CastExpr *E);
  Flow ofUnary(const clang::UnaryOperator *E) const;
  Flow ofBinary(const clang::BinaryOperator *E);
  Flow ofList(const clang::Expr *E, llvm::ArrayRef<clang::Expr *> Items);
  Flow ofCall(const clang::Expr *E);
  Flow ofLibraryResult(const clang::Expr *E, const Call &C);
  Flow join(Flow A, const Flow &B);

  struct Holding {
    bool Pointer = false; // a mutable one, or a reference
    bool View = false;
    unsigned ChunkLanes = 0;
  };
  Holding holdingOf(clang::QualType Type);

  const clang::ASTContext &Context;
  llvm::DenseMap<const clang::Expr *, Flow> Known;
  llvm::DenseMap<const clang::ValueDecl *, Flow> Inferred;
  llvm::DenseMap<const clang::CXXRecordDecl *, Holding> Classes;
  llvm::DenseSet<clang::SourceLocation> Mutable; // by location, which instantiations share
};

} // namespace smem

#endif
