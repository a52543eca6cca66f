// The translation unit as LLVM IR of our own, generated with fixed options so that verdicts do not
// depend on the user's, and what the AST says about its functions and objects.
#ifndef SMEM_PLUGIN_DEVICE_PRIVATEMODULE_H
#define SMEM_PLUGIN_DEVICE_PRIVATEMODULE_H

#include "device/Reach.h"
#include "device/Source.h"
#include "report/links.h"

#include <memory>

namespace clang {
class ASTContext;
class CodeGenOptions;
class CodeGenerator;
class CompilerInstance;
class Decl;
class FunctionDecl;
class NamedDecl;
class QualType;
class VarDecl;
} // namespace clang

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace smem {

class PrivateModule final : public Source {
public:
  PrivateModule(clang::CompilerInstance &Compiler, llvm::ArrayRef<clang::Decl *> Decls,
                Descriptions &Store, const smem_links *Links);
  ~PrivateModule() override;

  // Null if Clang could not generate code.
  llvm::Module *module() const;
  llvm::ArrayRef<llvm::Function *> kernels() const { return Kernels; }

  // Makes `Kernel` the one that is described, and returns its declaration, if it has one. Fills all
  // that does not need its code or its launches. `Reached` must stay alive meanwhile.
  const clang::FunctionDecl *select(const llvm::Function &Kernel, const Reach &Reached,
                                    smem_kernel &Into);
  bool isAnnotated(const llvm::GlobalVariable &Object);
  // In the real module, where LLVM would merge its loads across barriers.
  void withdrawConst(const llvm::GlobalVariable *Object);
  bool isInSystemHeader(const llvm::GlobalValue &Global);

  void listLibraryFunctions();

  const char *save(llvm::StringRef Text) override;
  const char *nameOf(const llvm::GlobalValue &Global) override;
  void describe(const llvm::DISubprogram &Function, smem_place &Place) override;
  void describe(const llvm::GlobalVariable &Variable, smem_object &Object) override;
  void describe(smem_param &Param) override;

private:
  void generate(llvm::ArrayRef<clang::Decl *> Decls, bool OnlyUsed);
  void feed(clang::Decl *D, bool OnlyUsed);
  bool mayLackBody() const;
  void alignAsAnnotated(llvm::GlobalVariable &Array);
  const clang::NamedDecl *declOf(const llvm::GlobalValue &Global) const;
  const clang::VarDecl *variableOf(const llvm::GlobalVariable &Object);
  const smem_place *placeOf(const clang::NamedDecl *D);
  const smem_shape *shapeOf(clang::QualType Type);

  clang::CompilerInstance &Compiler;
  clang::ASTContext &AST;
  Descriptions &Store;
  std::unique_ptr<clang::CodeGenOptions> Options;
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<clang::CodeGenerator> Generator;
  llvm::SmallVector<llvm::Function *> Kernels;
  llvm::DenseSet<const llvm::GlobalVariable *> ConstArrays;
  llvm::DenseMap<const llvm::DISubprogram *, const llvm::Function *> Functions;
  llvm::DenseMap<const llvm::DISubprogram *, smem_place> Frames;
  llvm::DenseMap<const void *, const smem_shape *> Shapes;
  const clang::FunctionDecl *Selected = nullptr;
  const Reach *Reached = nullptr;
};

} // namespace smem

#endif
