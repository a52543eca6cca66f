// The part of the plugin that works on LLVM IR: it has the core check each kernel, and changes the
// generated code as the core decides.
#ifndef SMEM_PLUGIN_DEVICECODE_H
#define SMEM_PLUGIN_DEVICECODE_H

#include "check/check.h"
#include "report/links.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class CompilerInstance;
class Decl;
} // namespace clang

namespace smem {

using ResultHandler = llvm::function_ref<void(const smem_kernel &, const smem_result &)>;

// Call at the end of a device compile that has no errors so far, before Clang's own code
// generator finishes, if the file has a mark or audit is on. `Decls` are the declarations that the
// AST consumer was handed, in order. It calls `Handle` for each kernel that is checked or left out,
// and registers the pass that adds checks, `.reqntid` and placement, and removes the marks.
void checkDeviceCode(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                     const smem_options &Options, smem_links *Links, ResultHandler Handle);

} // namespace smem

#endif
