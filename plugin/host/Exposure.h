// Finds the structs that code in another file can change, or hand to this one. A struct that no
// parsed file exposes holds only what those files put into it.
#ifndef SMEM_PLUGIN_HOST_EXPOSURE_H
#define SMEM_PLUGIN_HOST_EXPOSURE_H

#include "report/links.h"

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"

namespace smem::host {

class Exposure {
public:
  void see(const clang::Stmt *S);
  // `Symbol` is null if it is defined here.
  void see(const clang::FunctionDecl &Fn, const char *Symbol);
  void see(const clang::VarDecl &Var);
  void exportTo(smem_links *Links) const;

  // "" for all that have none.
  static std::string nameOf(const clang::RecordDecl &Record);

private:
  void expose(clang::QualType Type);
  void seeResult(clang::QualType Type, const char *Symbol);

  llvm::DenseSet<const clang::Type *> Seen;
  // Each with the function that returns it to be read, or with "" if there are other ways.
  std::vector<std::pair<const clang::RecordDecl *, const char *>> Ways;
};

} // namespace smem::host

#endif
