// The target stays the GPU, so that symbols and calls are those of the device pass.
#include "host/HostPass.h"

#include "Compat.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/TimeProfiler.h"

using namespace clang;

namespace smem::host {
namespace {

struct HostConsumer final : ASTConsumer {
  HostConsumer(CompilerInstance &Compiler, PassReader Read) : Compiler(Compiler), Read(Read) {}
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    llvm::append_range(Decls, Group);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Var) override { Decls.push_back(Var); }
  bool shouldSkipFunctionBody(Decl *D) override { return isDeviceOnly(D); }
  void HandleTranslationUnit(ASTContext &) override {
    if (!Compiler.getDiagnostics().hasErrorOccurred()) Read(Compiler, std::vector(Decls));
  }
  CompilerInstance &Compiler;
  PassReader Read;
  std::vector<Decl *> Decls;
};

struct HostAction final : ASTFrontendAction {
  explicit HostAction(PassReader Read) : Read(Read) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    return std::make_unique<HostConsumer>(Compiler, Read);
  }
  PassReader Read;
};

} // namespace

// Relocatable device code may launch kernels.
bool isDeviceOnly(const Decl *D) {
  const Decl *Fn = D->getAsFunction();
  return Fn && !D->getLangOpts().GPURelocatableDeviceCode && !Fn->hasAttr<CUDAHostAttr>() &&
         (Fn->hasAttr<CUDAGlobalAttr>() || Fn->hasAttr<CUDADeviceAttr>());
}

void parseAsHost(CompilerInstance &Device, PassReader Read) {
  llvm::TimeTraceScope Timer("smem host pass");
  auto Invocation = std::make_shared<CompilerInvocation>(Device.getInvocation());
  FrontendOptions &Frontend = Invocation->getFrontendOpts();
  PreprocessorOptions &Macros = Invocation->getPreprocessorOpts();
  if (Frontend.Inputs.size() != 1 || !Frontend.Inputs[0].isFile() ||
      Frontend.Inputs[0].getFile() == "-" || Frontend.Inputs[0].isPreprocessed() ||
      !Macros.ImplicitPCHInclude.empty())
    return;
  for (const auto &Macro : Device.getPreprocessor().macros(false))
    if (const StringRef Name = Macro.first->getName();
        Name.starts_with("__CUDA_ARCH") && Name != "__CUDA_ARCH_LIST__")
      Macros.addMacroUndef(Name);
  Frontend.ProgramAction = frontend::ParseSyntaxOnly;
  Frontend.SkipFunctionBodies = true;
  Frontend.DisableFree = Frontend.ShowStats = false;
  Frontend.StatsFile.clear();
  Frontend.AddPluginActions.clear();
  Frontend.PluginArgs.clear();
  Invocation->getDependencyOutputOpts() = {};
  DiagnosticOptions &Diagnostics = Invocation->getDiagnosticOpts();
  Diagnostics.VerifyDiagnostics = Diagnostics.ShowCarets = false;
  Diagnostics.IgnoreWarnings = true;
  Diagnostics.DiagnosticLogFile.clear();
  Diagnostics.DiagnosticSerializationFile.clear();
  IgnoringDiagConsumer Nobody;
  HostAction Action(Read);
  compat::nestedCompiler(Device, std::move(Invocation), Nobody)->ExecuteAction(Action);
}

} // namespace smem::host
