// The attributes: what happens when Clang parses one, and once its declaration is complete.
#ifndef SMEM_PLUGIN_AST_ATTRIBUTES_H
#define SMEM_PLUGIN_AST_ATTRIBUTES_H

namespace clang {
class DeclaratorDecl;
class FunctionDecl;
} // namespace clang

namespace smem {

class Session;

// Checks what could not be checked while parsing, such as the arguments of an instantiation, and
// gives a shared object its alignment.
void settleAttributes(Session &Run, clang::DeclaratorDecl *D);

// Clang gives an instantiation's parameters the attributes of only one declaration of the template.
// This adds the chunks of the others, where their sizes depend on the template's arguments.
void instantiateParameterMarks(Session &Run, clang::FunctionDecl *Function);

} // namespace smem

#endif
