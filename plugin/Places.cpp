#include "Places.h"

#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace smem {

FileID Places::fileNamed(StringRef Name) {
  auto [Entry, IsNew] = Files.try_emplace(Name);
  if (!IsNew) return Entry->second;
  const FileID Main = Sources.getMainFileID();
  if (Name == Sources.getBufferName(Sources.getLocForStartOfFile(Main)))
    Entry->second = Main;
  else if (auto File = Sources.getFileManager().getOptionalFileRef(Name))
    Entry->second = Sources.translateFile(*File);
  return Entry->second;
}

SourceLocation Places::locateRenamedLine(const smem_place &Place) {
  if (!HasRenamedLines && Sources.hasLineTable()) {
    HasRenamedLines = true;
    for (unsigned Index = 1; Index < Sources.local_sloc_entry_size(); Index++) {
      const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
      if (!Entry.isFile() || !Entry.getFile().hasLineDirectives()) continue;
      const SourceLocation Start = SourceLocation::getFromRawEncoding(Entry.getOffset());
      const StringRef Text = Sources.getBufferData(Sources.getFileID(Start));
      for (StringRef Rest = Text; !Rest.empty(); Rest = Rest.split('\n').second) {
        if (Rest.front() == '#') continue;
        const SourceLocation Line = Start.getLocWithOffset(Rest.data() - Text.data());
        const PresumedLoc Presumed = Sources.getPresumedLoc(Line);
        if (Presumed.isValid()) RenamedLines[{Presumed.getFilename(), Presumed.getLine()}] = Line;
      }
    }
  }
  const SourceLocation Line = RenamedLines.lookup({Place.file, Place.line});
  if (Line.isInvalid()) return Line;
  return Sources.translateLineCol(Sources.getFileID(Line), Sources.getSpellingLineNumber(Line),
                                  std::max(Place.column, 1U));
}

SourceLocation Places::locate(const smem_place *Place) {
  if (!Place || !Place->file) return {};
  SourceLocation Loc;
  if (const FileID File = fileNamed(Place->file); File.isValid()) {
    Loc = Sources.translateLineCol(File, std::max(Place->line, 1U), std::max(Place->column, 1U));
    if (!Sources.getSLocEntry(File).getFile().hasLineDirectives()) return Loc;
  }
  const SourceLocation Renamed = locateRenamedLine(*Place);
  return Renamed.isValid() ? Renamed : Loc;
}

smem_place Places::describe(SourceLocation Loc) const {
  const PresumedLoc Presumed = Sources.getPresumedLoc(Sources.getFileLoc(Loc));
  smem_place Place{};
  Place.file = Presumed.isValid() ? Presumed.getFilename() : "";
  Place.function = "";
  if (Presumed.isValid()) {
    Place.line = Presumed.getLine();
    Place.column = Presumed.getColumn();
  }
  return Place;
}

const smem_silences &Places::silencesIn(FileID File) {
  auto [Entry, IsNew] = Silences.try_emplace(File);
  const auto Buffer = Sources.getBufferOrNone(File);
  if (!IsNew || !Buffer || !Buffer->getBuffer().contains("NOLINT")) return Entry->second;
  Lexer Raw(File, *Buffer, Sources, Language);
  Raw.SetCommentRetentionState(true);
  Token Next;
  for (bool Done = false; !Done;) {
    Done = Raw.LexFromRawLexer(Next);
    if (Next.is(tok::comment))
      smem_read_comment(Arena, &Entry->second, Sources.getCharacterData(Next.getLocation()),
                        Next.getLength(), Sources.getSpellingLineNumber(Next.getLocation()));
  }
  return Entry->second;
}

// Preprocessing in a step of its own (-save-temps) drops the comments.
bool Places::isSilentInOriginal(SourceLocation Loc, smem_tag Tag) {
  const PresumedLoc Presumed = Sources.getPresumedLoc(Loc);
  if (Presumed.isInvalid()) return false;
  const auto File = Sources.getFileManager().getOptionalFileRef(Presumed.getFilename());
  return File && smem_line_is_silent(&silencesIn(Sources.getOrCreateFileID(*File, SrcMgr::C_User)),
                                     Presumed.getLine(), Tag);
}

bool Places::isSilent(SourceLocation Loc, smem_tag Tag) {
  if (IsPreprocessed && isSilentInOriginal(Loc, Tag)) return true;
  for (; Loc.isValid(); Loc = Sources.getImmediateExpansionRange(Loc).getBegin()) {
    const SourceLocation Spelled = Sources.getSpellingLoc(Loc);
    if (smem_line_is_silent(&silencesIn(Sources.getFileID(Spelled)),
                            Sources.getSpellingLineNumber(Spelled), Tag))
      return true;
    if (Loc.isFileID()) break;
  }
  return false;
}

} // namespace smem
