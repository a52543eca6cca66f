// The plugin's state for one compile: its options, and the way out for findings, which become
// Clang's diagnostics and entries of the report.
#ifndef SMEM_PLUGIN_SESSION_H
#define SMEM_PLUGIN_SESSION_H

#include "EarlierCompiles.h"
#include "Lookups.h"
#include "Places.h"
#include "base/options.h"
#include "report/links.h"
#include "report/report.h"

#include "clang/Basic/Diagnostic.h"
#include "llvm/ADT/DenseSet.h"

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace clang {
class ASTContext;
class CompilerInstance;
class Decl;
} // namespace clang

namespace smem {

struct Message {
  clang::SourceLocation Loc;
  std::string Text;
  clang::SourceRange Range = {};
  llvm::SmallVector<clang::FixItHint, 0> Fixes = {};
};

class Session {
public:
  Session(clang::CompilerInstance &Compiler, std::vector<std::string> Arguments);
  ~Session();
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  // Null if the plugin's action is not running on that translation unit.
  static Session *of(const clang::ASTContext &Context);

  // An error of an attribute or a type rule, followed by its notes. False if it is silenced.
  bool reportError(smem_tag Tag, llvm::ArrayRef<Message> Messages,
                   clang::SourceLocation Annotation = {});

  void reportKernel(const smem_kernel &Kernel, const smem_result &Result);

  // At the end of the file: writes the report.
  void finish();

  smem_arena *arena() const { return Arena.get(); }

  // Text from the core, which is null if memory ran out.
  static const char *text(const char *Text) { return Text ? Text : "out of memory"; }

  clang::CompilerInstance &Compiler;
  smem_options Options{};
  smem_links *Links = nullptr;
  std::vector<clang::Decl *> Decls; // what the AST consumer was handed, in order
  bool SawMark = false;
  llvm::DenseSet<clang::FileID> MarkedFiles; // those with declarations that need preparing

private:
  bool isNew(smem_tag Tag, smem_severity Severity, bool Silenced, const Message &First);
  void show(smem_tag Tag, smem_severity Severity, llvm::ArrayRef<Message> Messages);
  void reportRepair(const smem_kernel &Kernel, const smem_result &Result);
  bool wasShownEarlier(const smem_finding &Finding, const Message &First);
  void reportTemplates(const clang::Decl *D);
  void showPlainError(const llvm::Twine &Text);
  Message translate(const smem_place *Place, const char *Text);

  const std::vector<std::string> Arguments;
  std::unique_ptr<smem_arena, decltype(&smem_arena_free)> Arena;
  std::unique_ptr<smem_report, decltype(&smem_report_free)> Report;
  std::shared_ptr<Lookups> Looked;
  Places Where;
  std::set<std::tuple<clang::SourceLocation, smem_tag, smem_severity, bool, std::string>> Seen;
  std::optional<EarlierCompiles> Earlier; // once there is a kernel to report
  Session *const Outer;                   // the compile whose host text this one parses, or null
  bool HasOwnFindings = false;
  unsigned ErrorsFromFindings = 0;
};

} // namespace smem

#endif
