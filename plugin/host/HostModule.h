// The followed host functions as LLVM IR, and what the AST says about its names. The AST may be
// that of either pass.
#ifndef SMEM_PLUGIN_HOST_HOSTMODULE_H
#define SMEM_PLUGIN_HOST_HOSTMODULE_H

#include "base/arena.h"
#include "base/place.h"
#include "host/ConstantCalls.h"

#include "clang/Basic/CodeGenOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace smem::host {

// A variable, or a part of one, as the user would write it.
struct Variable {
  clang::QualType Type; // null if it is not known
  std::string Name;
  uint32_t Argument = SMEM_NONE; // of the entry point, which holds it or points to it
  bool IsPointee = false;        // Name is that of a pointer to it, or to an array of its like
  bool IsPublic = false;         // private fields have invariants, so not every value is real
  const clang::APValue *Constant = nullptr; // what it always holds
  uint64_t Offset = 0, Bytes = 0;           // of a part
};

// Clang passes the address of each field that keeps a fact through an annotation with this text,
// followed by the fact's number.
constexpr llvm::StringLiteral FactNote = "smem.fact.";

class HostModule {
public:
  HostModule(clang::CompilerInstance &Compiler, Index &Functions);

  // Null if Clang could not generate code.
  llvm::Module *module() const { return Generator->GetModule(); }
  // The definitions. A constructor or a destructor has several.
  llvm::ArrayRef<llvm::Function *> codeOf(const Function &F) const;
  Function *sourceOf(const llvm::Value *Code) const { return Sources.lookup(Code); }
  const clang::VarDecl *variableOf(const llvm::Value &Global) const;
  smem_callee kindOf(const llvm::Function &Callee) const;
  const smem_place *placeOf(const llvm::Instruction &Launch, smem_arena *Keep) const;

  // What the argument holds, or points to if the source has no pointer there.
  Variable describe(const llvm::Argument &Parameter, bool &IsAddress) const;
  Variable describe(const llvm::GlobalVariable &Global) const;
  uint64_t bytesOf(clang::QualType Type) const; // 0 if it has no size
  // The scalar that holds that byte.
  std::optional<Variable> scalarAt(Variable Part, uint64_t Offset) const;

  Index &Functions;
  ConstantCalls Constants{Functions};

private:
  void generate();
  void passObjectsInPlace(llvm::Function &Code) const;
  bool enterField(Variable &Part, uint64_t Offset) const;

  clang::ASTContext &AST;
  clang::CodeGenOptions Options;
  llvm::LLVMContext Context;
  std::unique_ptr<clang::CodeGenerator> Generator;
  llvm::DenseMap<const llvm::Value *, Function *> Sources;
  llvm::DenseMap<const Function *, llvm::SmallVector<llvm::Function *, 1>> Definitions;
  llvm::DenseMap<const llvm::DISubprogram *, const Function *> Frames;
};

} // namespace smem::host

#endif
