#include "NvccMacros.h"

#include "clang/Lex/MacroInfo.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace smem {
namespace {

class NvccMacros final : public PPCallbacks {
public:
  explicit NvccMacros(Preprocessor &Macros) : Macros(Macros) {}

  void MacroDefined(const Token &Name, const MacroDirective *) override {
    MacroInfo *Macro = Macros.getMacroInfo(Name.getIdentifierInfo());
    if (!Macro) return;
    if (StringRef Own = Name.getIdentifierInfo()->getName(); Own.consume_front("__SMEM_OWN_"))
      Waiting.emplace_back(Macros.getIdentifierInfo(Own), Macro->tokens_empty() ? nullptr : Macro);
    else if (!Waiting.empty() && Macro->isObjectLike() && isLoopHint(Macro->tokens()))
      Macros.appendDefMacroDirective(Name.getIdentifierInfo(),
                                     Macros.AllocateMacroInfo(Name.getLocation()));
  }

  void FileChanged(SourceLocation Loc, FileChangeReason, SrcMgr::CharacteristicKind Kind,
                   FileID) override {
    if (std::exchange(InSystemHeader, SrcMgr::isSystem(Kind)) == SrcMgr::isSystem(Kind)) return;
    for (auto &[Name, Other] : Waiting) {
      if (MacroInfo *Next = std::exchange(Other, Macros.getMacroInfo(Name)))
        Macros.appendDefMacroDirective(Name, Next, Loc);
      else if (Other)
        Macros.appendMacroDirective(Name, new (Macros.getPreprocessorAllocator())
                                              UndefMacroDirective(Loc));
    }
  }

private:
  // Such a macro is emptied, since no proof reads the hint. Under nvcc it may stand before what is
  // no loop, and may even expand to "#pragma unroll".
  static bool isLoopHint(ArrayRef<Token> Body) {
    const auto Is = [&](size_t At, StringRef Word) {
      return Body[At].is(tok::identifier) && Body[At].getIdentifierInfo()->getName() == Word;
    };
    if (Body.size() == 4 && Is(0, "_Pragma") && Body[2].is(tok::string_literal))
      return StringRef(Body[2].getLiteralData(), Body[2].getLength()).starts_with("\"unroll");
    return Body.size() >= 3 && Body[0].is(tok::hash) && Is(1, "pragma") && Is(2, "unroll");
  }

  Preprocessor &Macros;
  // Each macro's definition on the other side of the border; null where it has none.
  SmallVector<std::pair<IdentifierInfo *, MacroInfo *>> Waiting;
  bool InSystemHeader = false;
};

} // namespace

void addNvccMacros(Preprocessor &Macros) {
  Macros.addPPCallbacks(std::make_unique<NvccMacros>(Macros));
}

} // namespace smem
