// Visits the code of a function in the order of evaluation: each statement after its operands.
#ifndef SMEM_PLUGIN_AST_OPERANDWALK_H
#define SMEM_PLUGIN_AST_OPERANDWALK_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class Stmt;
} // namespace clang

namespace smem {

// Where `TakeWhole` returns true, it has dealt with the statement and its parts. Operands that are
// not evaluated, and those that depend on a template parameter, are left out.
void walkOperandsFirst(const clang::Stmt *Code,
                       llvm::function_ref<bool(const clang::Stmt *)> TakeWhole,
                       llvm::function_ref<void(const clang::Stmt *)> Visit);

} // namespace smem

#endif
