// The fix-it that puts a statement, such as a barrier, before another.
#ifndef SMEM_PLUGIN_AST_STATEMENTFIXIT_H
#define SMEM_PLUGIN_AST_STATEMENTFIXIT_H

#include "Session.h"

namespace smem {

// Moves the note to the start of the statement that holds its location, and gives it the fix-it.
// A statement that a macro's body holds cannot be edited, and the note then stays as it is.
void insertStatement(clang::ASTContext &Context, llvm::ArrayRef<clang::Decl *> Decls,
                     llvm::StringRef Statement, Message &Note);

} // namespace smem

#endif
