// Two kinds of place can come to lead into shared memory without being assigned by name.
//
// A holder, such as a span, or an integer with a window address, takes no attribute. It may be
// given anything, and then counts as a view wherever it is named.
//
// A plain pointer may be exposed to something that can change it: a view that refers to it, a
// library, or assembly. What that may store in it escapes.
#include "Marks.h"
#include "ast/SharedUses.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace smem {

// What a value of this type is or leads to, behind all its pointers and references.
static QualType innermostOf(QualType Type) {
  const clang::Type *Level = Type.getNonReferenceType()->getBaseElementTypeUnsafe();
  return Level->isPointerType() ? innermostOf(Level->getPointeeType()) : QualType(Level, 0);
}

void SharedUseFinder::holdAt(const Destination &To, QualType Type, const Provenance &Value) {
  const smem_carrier Outer = Values.carrierOf(Type);
  const Lead &From =
      Value.at[Outer == SMEM_CARRIES_INTEGER || Outer == SMEM_CARRIES_HOLDER ? 1 : 2];
  if (!smem_is_marked(From) || To.IsLibrary) return;
  const QualType Innermost = innermostOf(Type);
  if (!From.is_window_address && Values.carrierOf(Innermost) != SMEM_CARRIES_HOLDER) return;
  if (To.Declaration) Values.hold(To.Declaration, From);
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(To.Function);
  if (!To.Declaration || (Method && Method->isVirtual())) Values.holdInAll(Innermost);
}

// `Place` is a holder or an integer, a part of one, or a pointer to one.
void SharedUseFinder::holdIn(const Expr *Place, const Lead &From) {
  if (!smem_is_marked(From)) return;
  Place = Place->IgnoreParenCasts();
  if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(Place))
    return holdIn(Bound->getSubExpr(), From);
  if (const auto *Unary = dyn_cast<UnaryOperator>(Place)) return holdIn(Unary->getSubExpr(), From);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Place))
    return holdIn(Subscript->getBase(), From);
  const ValueDecl *D = nullptr;
  if (const auto *Name = dyn_cast<DeclRefExpr>(Place)) D = Name->getDecl();
  if (const auto *Member = dyn_cast<MemberExpr>(Place)) {
    D = Member->getMemberDecl();
    if (isLibrary(D)) return From.is_window_address ? void() : holdIn(Member->getBase(), From);
  }
  if (const auto *Binding = dyn_cast_or_null<BindingDecl>(D); Binding && Binding->getBinding())
    return holdIn(Binding->getBinding(), From);
  if (isa<CallExpr, CXXConstructExpr>(Place) && !From.is_window_address)
    if (const CallSite C = CallSite::of(Place, Context); C.IsLibrary) {
      if (C.Object && Values.carrierOf(C.objectType()) == SMEM_CARRIES_HOLDER)
        holdIn(C.Object, From);
      for (auto [Index, Argument] : llvm::enumerate(C.Arguments))
        storeThrough(Argument, C.typeOf(Index), From, From);
      return;
    }
  if (D) Values.hold(D, From);
  const bool IsOwnStorage = D && !D->getType()->isReferenceType() &&
                            !D->getType()->getBaseElementTypeUnsafe()->isPointerType();
  if (!IsOwnStorage) Values.holdInAll(innermostOf(Place->getType()));
}

// `Pointer` is where it leads so far.
void SharedUseFinder::exposePointer(const Expr *At, const Lead &Pointer, const Lead &From,
                                    const Alias &Through) {
  const ValueDecl *Root = rootOf(Pointer);
  if (!Root || !smem_is_marked(From)) return;
  Destination To = destinationFor(Root);
  if (Pointer.origin == SMEM_FROM_CHUNK && isa<VarDecl>(Root) && Root->getType()->isPointerType()) {
    To = {SMEM_INTO_CHUNK_POINTER, Root};
  } else if (Pointer.origin != SMEM_FROM_PLAIN) {
    // A view may take anything, but may itself refer to a caller's pointer.
    AssignedThrough.insert(Root);
    if (Through.View) FindShared.insert(Current);
    return;
  }
  Values.needMutable(Pointer);
  Found.push_back({At, Current, From, /*IsWrite=*/false, SMEM_AS_POINTER, To,
                   /*IsByLibrary=*/false, Through});
}

// Each mutable pointer that `E`, as a `Type`, lets others change.
void SharedUseFinder::exposePointers(const Expr *E, QualType Type, const Lead &From,
                                     const Alias &Through) {
  const auto ChangesPointer = [&](QualType Outer) {
    return leadsToMutable(Outer) &&
           leadsToMutable(Context.getBaseElementType(Outer->getPointeeType()));
  };
  const Provenance Value = Values.of(E);
  if (Type->isReferenceType() && ChangesPointer(Type) &&
      !isa<MaterializeTemporaryExpr>(E->IgnoreParens()))
    exposePointer(E, Value.at[1], From, Through);
  if (ChangesPointer(Context.getBaseElementType(Type.getNonReferenceType())))
    exposePointer(E, Value.at[2], From, Through);
}

void SharedUseFinder::storeThrough(const Expr *E, QualType Type, const Lead &InPointer,
                                   const Lead &InHolder) {
  if (!leadsToMutable(Type)) return;
  // As with memcpy, the parameter may not say what it points to.
  const QualType Uncast = E->IgnoreParenCasts()->getType();
  if (Type->isPointerType() && Uncast->isPointerType() && leadsToMutable(Uncast)) Type = Uncast;
  if (Type->isPointerType() && Uncast->isArrayType()) Type = Context.getArrayDecayedType(Uncast);
  exposePointers(E, Type, InPointer, {nullptr, InPointer.origin});
  if (Values.carrierOf(Type->getPointeeType()) == SMEM_CARRIES_HOLDER) holdIn(E, InHolder);
}

void SharedUseFinder::letLibraryStore(const CallSite &C) {
  const auto Operands = Values.operandsOf(C);
  const smem_library_call Call{C.Callee, C.Constructs, C.returnsDeducedType(), Operands.size(),
                               Operands.data()};
  if (C.Object && C.Prototype && !C.Prototype->isConst() &&
      Operands.front().carrier == SMEM_CARRIES_HOLDER)
    holdIn(C.Object, smem_library_may_store(&Call, 0, /*in_holder=*/true));
  for (auto [Index, Argument] : llvm::enumerate(C.Arguments)) {
    const size_t Target = Index + (C.Object ? 1 : 0);
    if (!C.forwards(Index))
      storeThrough(Argument, C.typeOf(Index), smem_library_may_store(&Call, Target, false),
                   smem_library_may_store(&Call, Target, true));
  }
}

void SharedUseFinder::noteSharedName(const Expr *E) {
  const Lead From = smem_strongest_lead(Values.of(E));
  const auto *Var = dyn_cast_or_null<VarDecl>(rootOf(From));
  const bool IsOwn = Var && Var->hasLocalStorage() && Var->getDeclContext() == Current;
  if (smem_is_marked(From) && !IsOwn) FindShared.insert(Current);
}

smem_alias SharedUseFinder::describe(const Alias &Through) const {
  const auto *Var = dyn_cast_or_null<VarDecl>(Through.View);
  if (!Var || !Var->hasLocalStorage()) return {true, false, Through.Given};
  const auto *Function = dyn_cast<FunctionDecl>(Var->getDeclContext());
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Function);
  if (!Done.contains(Function) || (Method && Method->isVirtual()))
    return {true, true, Through.Given};
  return {AssignedThrough.contains(Var), FindShared.contains(Function), Through.Given};
}

} // namespace smem
