// Whether evaluating an expression changes anything, with the functions that it calls.
#ifndef SMEM_PLUGIN_AST_SIDEEFFECTS_H
#define SMEM_PLUGIN_AST_SIDEEFFECTS_H

namespace clang {
class ASTContext;
class Expr;
} // namespace clang

namespace smem {

// A call that cannot be followed may. Ask once the file's templates have been instantiated.
bool mayHaveSideEffects(const clang::Expr *E, const clang::ASTContext &Context);

} // namespace smem

#endif
