#include "ast/OperandWalk.h"

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/DenseSet.h"

#include <algorithm>

using namespace clang;

namespace smem {

// `Seen` has the opaque values, each of which stands for one evaluation.
static SmallVector<const Stmt *, 4> operandsOf(const Stmt *S, llvm::DenseSet<const Stmt *> &Seen) {
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(S)) return {Default->getExpr()};
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(S))
    return {Seen.insert(Opaque).second ? Opaque->getSourceExpr() : nullptr};
  if (const auto *Choice = dyn_cast<BinaryConditionalOperator>(S))
    Seen.insert(Choice->getOpaqueValue());
  SmallVector<const Stmt *, 4> Operands;
  if (const auto *Property = dyn_cast<PseudoObjectExpr>(S))
    llvm::append_range(Operands, Property->semantics());
  else if (!isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr>(S))
    llvm::append_range(Operands, S->children());
  return Operands;
}

// With a list of its own, since a long chain of operators makes a deep tree.
void walkOperandsFirst(const Stmt *Code, llvm::function_ref<bool(const Stmt *)> TakeWhole,
                       llvm::function_ref<void(const Stmt *)> Visit) {
  struct Step {
    const Stmt *S;
    bool OperandsDone;
  };
  SmallVector<Step, 32> Pending{{Code, false}};
  llvm::DenseSet<const Stmt *> Seen;
  while (!Pending.empty()) {
    const auto [S, OperandsDone] = Pending.pop_back_val();
    const auto *E = dyn_cast_or_null<Expr>(S);
    if (!S || (E && (E->containsErrors() || E->isTypeDependent()))) continue;
    if (OperandsDone) {
      Visit(S);
    } else if (!TakeWhole(S)) {
      Pending.push_back({S, true});
      const size_t Before = Pending.size();
      for (const Stmt *Operand : operandsOf(S, Seen)) Pending.push_back({Operand, false});
      std::reverse(Pending.begin() + Before, Pending.end());
    }
  }
}

} // namespace smem
