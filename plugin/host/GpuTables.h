// Collects what is assigned to each integer variable, field and function result, to find those that
// keep what the CUDA runtime says of the GPU.
#ifndef SMEM_PLUGIN_HOST_GPUTABLES_H
#define SMEM_PLUGIN_HOST_GPUTABLES_H

#include "launch/gpu_fact.h"

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace smem::host {

class GpuTables {
public:
  // A statement comes before its parts.
  void see(const clang::Stmt *S, const clang::FunctionDecl *In);
  // Null is a value that cannot be told.
  void assign(const clang::ValueDecl *Place, const clang::Expr *Value,
              const clang::FunctionDecl *In);
  smem_gpu_fact factOf(const clang::ValueDecl *Place);

  // Its name in every file, or "" if no other file can name it.
  static std::string keyOf(const clang::ValueDecl *Place);

  struct Assignments {
    llvm::SmallVector<const clang::Expr *, 1> Values;
    llvm::SmallPtrSet<const clang::FunctionDecl *, 2> Fillers, Testers;
    std::optional<smem_gpu_fact> Fact;
  };
  llvm::MapVector<const clang::ValueDecl *, Assignments> Places;

private:
  const clang::ValueDecl *account(const clang::Expr *E);
  void assignFields(clang::QualType Type, llvm::ArrayRef<const clang::Expr *> Values,
                    const clang::FunctionDecl *In);
  void noteTest(const clang::Expr *Tested, const clang::FunctionDecl *In);
  smem_gpu_fact evaluate(const clang::Expr *Value, const clang::ValueDecl *Into);

  llvm::DenseSet<const clang::Expr *> Accounted;
  llvm::DenseMap<const clang::Expr *, const clang::Expr *> Attributes; // by the answer's address
  unsigned Nesting = 0;
};

} // namespace smem::host

#endif
