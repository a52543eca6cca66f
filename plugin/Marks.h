// What the attributes left on declarations.
#ifndef SMEM_PLUGIN_MARKS_H
#define SMEM_PLUGIN_MARKS_H

#include <array>

namespace clang {
class Decl;
class FunctionDecl;
class VarDecl;
} // namespace clang

namespace smem {

bool isAnnotatedShared(const clang::VarDecl *Var);

// All zero if the kernel declares no block.
std::array<unsigned, 3> declaredBlock(const clang::FunctionDecl *Kernel);

// In a system header, or in one of the namespaces that the type rules trust to take a view.
bool isLibrary(const clang::Decl *D);

} // namespace smem

#endif
