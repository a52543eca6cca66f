// Finds what the user's code does with the expressions that lead into shared memory.
#ifndef SMEM_PLUGIN_AST_SHAREDUSES_H
#define SMEM_PLUGIN_AST_SHAREDUSES_H

#include "ast/ProvenanceMap.h"
#include "rules/use.h"

#include <optional>
#include <vector>

namespace smem {

struct Destination {
  smem_destination Kind = SMEM_INTO_MEMORY;
  const clang::ValueDecl *Declaration = nullptr; // for a result or `this`, the function
  const clang::FunctionDecl *Function = nullptr;
  bool IsMarked = false;
  bool IsLibrary = false;
};

// What can change a pointer that it was handed.
struct Alias {
  const clang::ValueDecl *View = nullptr; // null for code that is not searched
  smem_origin Given = SMEM_FROM_VIEW;
};

struct SharedUse {
  const clang::Expr *At;
  const clang::FunctionDecl *In; // or null
  Lead From;
  bool IsWrite = false; // else it hands over something mutable
  smem_form Form = SMEM_AS_POINTER;
  Destination To = {};
  bool IsByLibrary = false;
  std::optional<Alias> Through = {};
};

class SharedUseFinder {
public:
  explicit SharedUseFinder(const clang::ASTContext &Context) : Values(Context), Context(Context) {}

  // For the declarations that the AST consumer was handed.
  void search(llvm::ArrayRef<clang::Decl *> Decls);

  smem_alias describe(const Alias &Through) const;

  // Whether a member function writes to `*this`, or hands it on other than as its result.
  bool changesOwnObject(const clang::FunctionDecl *Method) const {
    return ChangeOwnObject.contains(Method->getCanonicalDecl());
  }

  ProvenanceMap Values;
  std::vector<SharedUse> Found;

  // Variables that share a declaration's type with others, as in `float *a, *b;`.
  llvm::DenseSet<clang::SourceLocation> Grouped;

  // For each function, how often it is named other than to call it.
  llvm::DenseMap<const clang::Decl *, int> TimesAddressed;

private:
  // The walk, and the places where a value ends up: SharedUses.cpp.
  void searchDeclarator(const clang::DeclaratorDecl *D);
  void searchFunction(const clang::FunctionDecl *Function);
  void searchVariable(const clang::VarDecl *Var);
  void searchCode(const clang::Stmt *Code);
  bool searchScope(const clang::Stmt *S);
  void inspect(const clang::Stmt *S);
  void inspectAssignment(const clang::BinaryOperator *E);
  void inspectCall(const clang::Expr *E);
  void inspectCallbacks(const CallSite &C);
  void inspectAggregate(const clang::Expr *E, llvm::ArrayRef<clang::Expr *> Items,
                        const clang::FieldDecl *UnionMember);
  void inspectConstant(const clang::Expr *At, const clang::APValue &Value, clang::QualType Type,
                       const Destination &To);
  void inspectAssembly(const clang::AsmStmt *Assembly);
  void inspectAtomic(const clang::AtomicExpr *Atomic);
  void write(const clang::Expr *At, const Lead &Target, bool IsByLibrary = false);
  void hand(const clang::Expr *E, clang::QualType Type, const Destination &To,
            smem_origin Given = SMEM_FROM_VIEW);
  void handValue(const clang::Expr *At, const Provenance &Value, clang::QualType Type,
                 const Destination &To);
  void handOver(const clang::Expr *E, const Lead &From, smem_form Form, const Destination &To);

  // Where an address goes other than by being named in a handover: IndirectStores.cpp.
  void noteSharedName(const clang::Expr *E);
  void holdAt(const Destination &To, clang::QualType Type, const Provenance &Value);
  void holdIn(const clang::Expr *Place, const Lead &From);
  void exposePointers(const clang::Expr *E, clang::QualType Type, const Lead &From,
                      const Alias &Through);
  void exposePointer(const clang::Expr *At, const Lead &Pointer, const Lead &From,
                     const Alias &Through);
  void storeThrough(const clang::Expr *E, clang::QualType Type, const Lead &InPointer,
                    const Lead &InHolder);
  void letLibraryStore(const CallSite &C);

  const clang::ASTContext &Context;
  const clang::FunctionDecl *Current = nullptr;
  llvm::DenseSet<const clang::Decl *> Done;
  llvm::DenseSet<const clang::Decl *> AssignedThrough; // views of a pointer that change it
  llvm::DenseSet<const clang::Decl *> FindShared;      // see smem_alias
  llvm::DenseSet<const clang::Decl *> ChangeOwnObject;
};

Destination destinationFor(const clang::ValueDecl *D);

} // namespace smem

#endif
