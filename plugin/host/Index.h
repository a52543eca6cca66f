// Finds the host functions that lead to a checked kernel, by who names whom, and the helpers that
// are worth generating with them.
#ifndef SMEM_PLUGIN_HOST_INDEX_H
#define SMEM_PLUGIN_HOST_INDEX_H

#include "host/DevicePass.h"
#include "host/Exposure.h"
#include "host/GpuTables.h"
#include "launch/policy.h"
#include "report/links.h"

#include "clang/AST/Mangle.h"

#include <deque>
#include <memory>

namespace smem::host {

struct Function {
  const clang::FunctionDecl *Decl = nullptr; // the definition, if there is one
  const smem_kernel *Checked = nullptr;
  unsigned Size = 0;
  llvm::SmallVector<Function *, 2> Names, NamedBy;
  bool IsKernel = false, IsWanted = false; // its launches, or its calls, are to be read
  bool LeadsToKernel = false;              // one that is wanted
  bool Launches = false;                   // some kernel, itself or through a callee
  bool Prepares = false;                   // a tensor map or a launch's attributes, likewise
  bool Catches = false;                    // or cleans up
  bool NeedsHostTarget = false;            // assembly, and the like
  bool IsFollowed = false;
  bool NamedOutsideFunctions = false, ImplicitlyCalled = false;
  bool CallersKnown = false;
  std::string Symbol;
  smem_entry Entered = SMEM_ENTRY_NONE;
  smem_launch_set Calls{};
};

bool hasHostCode(const clang::FunctionDecl &Fn);

class Index {
public:
  Index(clang::ASTContext &Context, llvm::ArrayRef<clang::Decl *> Decls, smem_links *Links);

  // The checked kernels, and the functions that other files define and ask for. False if there is
  // none.
  bool want();
  // What the other files of a `smem check` need to know of this one, besides its calls.
  void exportLinks();

  Function &get(const clang::FunctionDecl *Decl);
  const char *symbolOf(Function &F);
  static std::string identifierOf(const Function &F);
  // Whether other files can name this definition.
  bool isLinkable(const Function &F) const;
  // Whether other files may define it too, so that the linker keeps one copy for all.
  bool hasOneCopy(const Function &F) const;
  // Whether a call in another file passes it more than pointers.
  bool takesValues(const Function &F) const;
  smem_entry entryFor(const Function &F);
  // Whether it is first declared in another file than its definition.
  bool isInHeader(const Function &F) const;
  smem_callee kindOf(const clang::FunctionDecl *Decl) const;
  bool inSystemHeader(const clang::Decl *D) const;
  // Whether a variable with static storage always holds its initial value.
  bool isNeverWritten(const clang::VarDecl *Var);
  static bool mayHoldKernel(clang::QualType Type);
  // Whether it is a map or a set of addresses, none of which is ever read back.
  bool onlyLooksUp(const clang::VarDecl *Var);

  std::deque<Function> Functions;
  DevicePass Pass;
  GpuTables Tables;
  llvm::MapVector<const clang::ValueDecl *, smem_gpu_fact> Facts;
  smem_links *Links;
  bool Relaunches = false; // the file takes kernels out of graphs
  bool TakesSymbolAddress = false;

private:
  void scanDecl(const clang::Decl *D);
  void scanFunction(Function &F);
  void scanCode(const clang::Stmt *Code, Function *In);
  void noteName(const clang::FunctionDecl *Decl, Function *In);
  void noteDestructor(clang::QualType Type, Function *In);
  void noteConstant(const clang::APValue &Value, Function *In);
  void noteVariable(const clang::Stmt *S, const clang::VarDecl *Var, Function *In);
  void spread(bool Function::*Property);
  bool isWorthFollowing(Function &F, bool IsNear);
  void chooseFollowed();

  clang::ASTContext &Context;
  std::unique_ptr<clang::MangleContext> Mangler;
  Exposure Exposed;
  llvm::DenseMap<const clang::Decl *, Function *> ByDecl;
  llvm::DenseSet<const clang::Decl *> MaybeWritten, MaybeListed;
  const clang::Stmt *Read = nullptr, *LookedUp = nullptr; // the name that is scanned next
  llvm::SmallVector<Function *, 0> Unscanned;
  bool HasMain = false, ReadsKeys = false;
};

} // namespace smem::host

#endif
