// The launches of a translation unit's kernels, and what its host code means to other files.
#ifndef SMEM_PLUGIN_LAUNCHES_H
#define SMEM_PLUGIN_LAUNCHES_H

#include "base/options.h"
#include "report/links.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"

#include <memory>
#include <vector>

namespace clang {
class CompilerInstance;
class Decl;
} // namespace clang

namespace smem {

namespace host {
class Index;
} // namespace host

class Launches {
public:
  struct Wanted {
    const clang::Decl *Decl;
    const smem_kernel *Kernel;
  };

  // `Decls` are the declarations that the AST consumer was handed, instantiations included.
  Launches(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
           llvm::ArrayRef<Wanted> Checked, const smem_options &Options, smem_links *Links);

  // Fills the launch fields, with memory that lives as long as this object.
  void describe(smem_kernel &Kernel);
  // Names the functions whose callers in other files could change the result.
  void exportEntries(const smem_kernel &Kernel, const smem_result &Result);

private:
  struct Reading {
    smem_launch_set Calls{};
    std::vector<smem_link_entry> Entries;
    bool SharesLauncher = false; // with other files, whose own copies of the kernel then never run
  };

  void take(host::Index &Functions);

  std::unique_ptr<smem_arena, decltype(&smem_arena_free)> Keep{smem_arena_new(), smem_arena_free};
  llvm::StringMap<Reading> Kernels;
  llvm::StringSet<> Names;
  smem_links *Links;
};

} // namespace smem

#endif
