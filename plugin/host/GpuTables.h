// Collects what is assigned to each integer variable, field and function result, to find those that
// keep what the CUDA runtime says of the GPU.
#ifndef SMEM_PLUGIN_HOST_GPUTABLES_H
#define SMEM_PLUGIN_HOST_GPUTABLES_H

#include "host/DevicePass.h"
#include "report/links.h"

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace smem::host {

class GpuTables {
public:
  GpuTables(DevicePass &Pass, smem_links *Links) : Pass(Pass), Links(Links) {}

  // A statement comes before its parts.
  void see(const clang::Stmt *S, const clang::FunctionDecl *In);
  // Also for the code of a library's templates, which can make the user's structs.
  void seeConstruction(const clang::Stmt *S, const clang::FunctionDecl *In);
  void seeInLibrary(const clang::Stmt *S);
  // Null is a value that cannot be told.
  void assign(const clang::ValueDecl *Place, const clang::Expr *Value,
              const clang::FunctionDecl *In);
  // Once all code is seen: the tables, with what the other files say of them.
  llvm::MapVector<const clang::ValueDecl *, smem_gpu_fact> answers();
  // What is said of a launch or a call rests on it.
  void use(const clang::ValueDecl *Table) { Used.insert(Table); }
  void exportFacts();

private:
  struct Assignments {
    llvm::SmallVector<const clang::Expr *, 1> Values;
    llvm::SmallVector<const clang::ValueDecl *, 1> Sources; // of copies
    llvm::SmallPtrSet<const clang::FunctionDecl *, 2> Fillers, Testers;
    std::optional<smem_gpu_fact> Fact;
  };

  const clang::ValueDecl *account(const clang::Expr *E);
  void assignFields(clang::QualType Type, llvm::ArrayRef<const clang::Expr *> Values,
                    const clang::FunctionDecl *In);
  void noteTest(const clang::Expr *Tested, const clang::FunctionDecl *In);
  void loseFields(clang::QualType Type);
  void seeBytes(const clang::CastExpr &Cast);
  void seeCall(const clang::CallExpr &Call, const clang::FunctionDecl *In);
  void read(const clang::Expr *E);
  bool isTrustedHere(const clang::ValueDecl *Place);
  smem_gpu_fact evaluate(const clang::Expr *Value, const clang::ValueDecl *Into);
  smem_gpu_fact factOf(const clang::ValueDecl *Place);
  bool mayDifferForHost(const clang::ValueDecl *Place);
  // Its name in every file, or "" if no other file can name it.
  std::string keyOf(const clang::ValueDecl *Place) const;
  void exportSources(const std::string &Key, llvm::ArrayRef<const clang::ValueDecl *> Sources);

  DevicePass &Pass;
  smem_links *Links;
  llvm::MapVector<const clang::ValueDecl *, Assignments> Places;
  llvm::SetVector<const clang::ValueDecl *> Used;
  llvm::DenseSet<const clang::RecordDecl *> Overwritten;
  llvm::DenseSet<const clang::Expr *> Accounted;
  llvm::DenseMap<const clang::Expr *, const clang::Expr *> Attributes; // by the answer's address
  unsigned Nesting = 0;
};

} // namespace smem::host

#endif
