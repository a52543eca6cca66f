// What the attributes left on declarations.
#ifndef SMEM_PLUGIN_MARKS_H
#define SMEM_PLUGIN_MARKS_H

#include "rules/attribute.h"

#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <array>

namespace clang {
class Decl;
class Expr;
class FunctionDecl;
class NamedDecl;
class QualType;
class VarDecl;
} // namespace clang

namespace smem {

struct Mark {
  smem_attribute Kind;
  clang::SourceLocation Loc;
  llvm::ArrayRef<clang::Expr *> Arguments;
  bool Inherited = false; // from an earlier declaration
};

// The attributes that the plugin adds go by this name, so a precompiled header that holds one has
// it.
inline constexpr llvm::StringLiteral MarkName = "__smem_mark";

void addMark(clang::Decl *D, const Mark &New);

// Those on this one declaration.
llvm::SmallVector<Mark, 1> marksOn(const clang::Decl *D);

// Those on every declaration of the entity, this one's first. For a parameter that means the
// parameters in its place.
llvm::SmallVector<Mark, 1> marksOf(const clang::Decl *D, smem_attribute Kind);

inline bool hasMark(const clang::Decl *D, smem_attribute Kind) { return !marksOf(D, Kind).empty(); }

// An `extern` declaration in a function annotates the array for that function alone.
bool isAnnotatedShared(const clang::VarDecl *Var);

// All zero if the kernel declares no block.
std::array<unsigned, 3> declaredBlock(const clang::FunctionDecl *Kernel);

// In a system header, or in one of the namespaces that the type rules trust to take a view.
bool isLibrary(const clang::Decl *D);

// A library, or other code whose findings are shown at the call that leads into it.
bool isBelowUserCode(const clang::NamedDecl *D);

// Everything but a library's own code.
bool isUnderTypeRules(const clang::Decl *D);

// The lanes that share a library chunk of this type, 1 for a thread's; 0 if it is no chunk.
unsigned chunkScope(clang::QualType Type);

} // namespace smem

#endif
