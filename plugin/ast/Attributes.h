// The attributes: what happens when Clang parses one, and once its declaration is complete.
#ifndef SMEM_PLUGIN_AST_ATTRIBUTES_H
#define SMEM_PLUGIN_AST_ATTRIBUTES_H

namespace clang {
class DeclaratorDecl;
} // namespace clang

namespace smem {

class Session;

// Checks what could not be checked while parsing, such as the arguments of an instantiation, and
// gives a shared object its alignment.
void settleAttributes(Session &Run, clang::DeclaratorDecl *D);

} // namespace smem

#endif
