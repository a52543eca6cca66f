// Finds what a library hands to the user's callables, by following the arguments of a call through
// the library's code.
#ifndef SMEM_PLUGIN_AST_CALLBACKS_H
#define SMEM_PLUGIN_AST_CALLBACKS_H

#include "ast/ProvenanceMap.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace smem {

// `Target` is null if it is not constant. `Values` has the operands of the library's call.
using CallbackHandler = llvm::function_ref<void(
    const CallSite &Call, const clang::FunctionDecl *Target, const ProvenanceMap &Values)>;

// For a call of a library, whose operands `Values` has.
void forEachCallback(const CallSite &Call, const ProvenanceMap &Values,
                     const clang::ASTContext &Context, CallbackHandler Handle);

} // namespace smem

#endif
