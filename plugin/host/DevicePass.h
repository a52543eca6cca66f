// Where the device pass, whose AST is read, may differ from the host pass: the text of the user's
// files that depends on __CUDA_ARCH__, and the declarations that depend on that text.
#ifndef SMEM_PLUGIN_HOST_DEVICEPASS_H
#define SMEM_PLUGIN_HOST_DEVICEPASS_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

namespace smem::host {

class DevicePass {
public:
  struct Branch {
    clang::SourceLocation Of; // its conditional
    unsigned Number = 0;
  };

  // It finds nothing unless the text was read with the device's macros.
  explicit DevicePass(clang::ASTContext &Context);

  // Whether the host pass may have another definition, or other constants in it.
  bool differs(const clang::Decl *D);
  // The AST holds the name that is written there.
  void noteParsed(clang::SourceLocation Name);
  void noteTemplate(const clang::FunctionDecl *Pattern);
  // Whether the host pass may include headers, or instantiate templates, that the AST lacks.
  bool hidesCode();
  // The words of text that the AST may lack. "" stands for those of whole headers.
  std::vector<const char *> hiddenWords() const;
  // Whether text that only the host pass reads may name it.
  bool hidesUseOf(const clang::NamedDecl *D);

  bool HasMattered = false; // one of those has said yes

private:
  bool overlaps(clang::SourceRange Range) const;
  bool redeclares(clang::SourceLocation Name, const clang::NamedDecl *D) const;

  clang::ASTContext &Context;
  const bool HasArchitecture;
  bool Includes = false;
  std::vector<const clang::NamedDecl *> Templates;
  std::vector<clang::SourceRange> Differing;
  llvm::StringMap<std::vector<clang::SourceLocation>> Mentions; // under such a condition
  llvm::StringMap<std::vector<clang::SourceLocation>> Members;  // those after a . or a ->
  llvm::DenseSet<clang::SourceLocation> Parsed;
  llvm::DenseMap<clang::SourceLocation, Branch> KernelNames; // where they are declared
  llvm::DenseMap<const clang::Decl *, bool> Known;
};

} // namespace smem::host

#endif
