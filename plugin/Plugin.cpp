// The plugin's entry. Its AST consumer runs before Clang's own, so it prepares each declaration
// before code is generated for it. At the end of the file it applies the type rules and, in a
// device compile, the proof. Until an attribute has been seen it only keeps a list of declarations.
#include "DeviceCode.h"
#include "Marks.h"
#include "NvccMacros.h"
#include "Session.h"
#include "ast/CodegenPreparer.h"
#include "ast/TypeRules.h"
#include "host/HostPass.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace clang;

namespace smem {
namespace {

bool precompiledHeaderHas(ASTContext &Context, StringRef Name) {
  return Context.getExternalSource() && Context.Idents.get(Name).isFromAST();
}

// The library calls these, and they stay undefined unless the plugin's pass removes them.
bool namesMarkFunction(ASTContext &Context) {
  static constexpr llvm::StringLiteral Names[] = {"__smem_requires", "__smem_check",
                                                  "__smem_uniform",  "__smem_owned",
                                                  "__smem_release",  "__smem_claim"};
  return llvm::any_of(Names, [&](StringRef Name) {
    return Context.Idents.find(Name) != Context.Idents.end() || precompiledHeaderHas(Context, Name);
  });
}

class Consumer final : public ASTConsumer {
public:
  Consumer(CompilerInstance &Compiler, std::vector<std::string> Arguments)
      : Run(Compiler, std::move(Arguments)), Declarations(Run) {
    if (smem_links_as_host(Run.Links)) Compiler.getFrontendOpts().SkipFunctionBodies = true;
  }

  bool shouldSkipFunctionBody(Decl *D) override {
    return !smem_links_as_host(Run.Links) || host::isDeviceOnly(D);
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group) take(D);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *Var) override { take(Var); }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Context.getExternalSource() && (mayHaveMarks() || Run.Options.audit))
      loadPrecompiledBodies();
    Declarations.finish();
    IsComplete = true;
    const bool SkipsBodies = Run.Compiler.getFrontendOpts().SkipFunctionBodies;
    if (SkipsBodies && !smem_links_as_host(Run.Links)) return; // as in parseAsHost
    if (mayHaveMarks() && !SkipsBodies) applyTypeRules(Run);
    if (Context.TUKind != TU_Complete) return;
    const bool CanProve =
        Context.getLangOpts().CUDAIsDevice && !Context.getDiagnostics().hasErrorOccurred();
    if (CanProve && (mayHaveMarks() || Run.Options.audit || namesMarkFunction(Context)))
      checkDeviceCode(Run.Compiler, Run.Decls, Run.Options, Run.Links,
                      [&](const smem_kernel &Kernel, const smem_result &Result) {
                        Run.reportKernel(Kernel, Result);
                      });
    Run.finish();
  }

private:
  bool mayHaveMarks() const {
    return Run.SawMark || precompiledHeaderHas(Run.Compiler.getASTContext(), MarkName);
  }

  // A precompiled header hands over a function only once a body that names it has been read.
  void loadPrecompiledBodies() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (size_t Index = 0; Index < Run.Decls.size(); Index++) {
      const auto *Function = dyn_cast<FunctionDecl>(Run.Decls[Index]);
      if (!Function || !(Function->isUsed() || Function->hasAttr<CUDAGlobalAttr>())) continue;
      (void)Function->getBody();
      if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
        (void)Constructor->inits();
    }
  }

  void take(Decl *D) {
    if (IsComplete) return; // the list is being read
    Run.Decls.push_back(D);
    if (mayHaveMarks() || !Run.MarkedFiles.empty()) Declarations.prepare(D);
  }

  Session Run;
  CodegenPreparer Declarations;
  bool IsComplete = false;
};

// The headers are beside the plugin in a build tree, and beside its folder in an installed one.
void addOwnHeaders(CompilerInstance &Compiler) {
  Dl_info Self{};
  SmallString<256> Plugin;
  if (!dladdr(reinterpret_cast<void *>(&addOwnHeaders), &Self) ||
      llvm::sys::fs::real_path(Self.dli_fname, Plugin))
    return;
  const StringRef Folder = llvm::sys::path::parent_path(Plugin);
  for (const StringRef Root : {Folder, llvm::sys::path::parent_path(Folder)}) {
    const std::string Include = (Root + "/include").str();
    const auto Entry = Compiler.getFileManager().getOptionalDirectoryRef(Include);
    if (!Entry || !llvm::sys::fs::is_directory(Include + "/smem")) continue;
    // A folder that is listed twice, such as /usr/include, would upset #include_next.
    HeaderSearch &Headers = Compiler.getPreprocessor().getHeaderSearchInfo();
    if (std::none_of(Headers.angled_dir_begin(), Headers.system_dir_end(),
                     [&](const DirectoryLookup &Known) { return Known.getDirRef() == Entry; }))
      Headers.AddSystemSearchPath(DirectoryLookup(*Entry, SrcMgr::C_System, /*isFramework=*/false));
    return;
  }
}

class Action final : public PluginASTAction {
public:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &Given) override {
    Arguments = Given;
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    if (!Compiler.hasPreprocessor()) return std::make_unique<ASTConsumer>();
    addOwnHeaders(Compiler);
    const LangOptions &Language = Compiler.getLangOpts();
    if (!Language.CUDA || Language.HIP) return std::make_unique<ASTConsumer>();
    Preprocessor &Macros = Compiler.getPreprocessor();
    Macros.setPredefines("#define __SMEM_PLUGIN__ 1\n" + Macros.getPredefines());
    addNvccMacros(Macros);
    return std::make_unique<Consumer>(Compiler, std::move(Arguments));
  }

private:
  std::vector<std::string> Arguments;
};

const FrontendPluginRegistry::Add<Action> Entry("smem", "checks the use of CUDA shared memory");

} // namespace
} // namespace smem
