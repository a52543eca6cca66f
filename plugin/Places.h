// Between Clang's source locations and the core's places, which name a file, a line and a column as
// `#line` directives have them.
#ifndef SMEM_PLUGIN_PLACES_H
#define SMEM_PLUGIN_PLACES_H

#include "rules/silence.h"

#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

namespace clang {
class LangOptions;
class SourceManager;
} // namespace clang

namespace smem {

class Places {
public:
  Places(clang::SourceManager &Sources, const clang::LangOptions &Language, smem_arena *Arena,
         bool IsPreprocessed)
      : Sources(Sources), Language(Language), Arena(Arena), IsPreprocessed(IsPreprocessed) {}

  // Invalid if the compile read no such file.
  clang::SourceLocation locate(const smem_place *Place);

  smem_place describe(clang::SourceLocation Loc) const;

  // Whether a comment silences the tag on that line, or on the line of a macro that led there.
  bool isSilent(clang::SourceLocation Loc, smem_tag Tag);

private:
  clang::FileID fileNamed(llvm::StringRef Name);
  clang::SourceLocation locateRenamedLine(const smem_place &Place);
  bool isSilentInOriginal(clang::SourceLocation Loc, smem_tag Tag);
  const smem_silences &silencesIn(clang::FileID File);

  clang::SourceManager &Sources;
  const clang::LangOptions &Language;
  smem_arena *Arena;
  bool IsPreprocessed;
  llvm::StringMap<clang::FileID> Files;
  llvm::DenseMap<clang::FileID, smem_silences> Silences;
  bool HasRenamedLines = false;
  llvm::DenseMap<std::pair<llvm::StringRef, unsigned>, clang::SourceLocation> RenamedLines;
};

} // namespace smem

#endif
