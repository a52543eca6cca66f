#include "Lookups.h"

#include "base/digest.h"
#include "report/lookups.h"

#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <cstdio>
#include <link.h>

namespace smem {
namespace {

namespace vfs = llvm::vfs;

void noteLookup(Lookups &Seen, char Kind, const llvm::Twine &Rest) {
  Seen.Records.insert(Kind + Rest.str());
}

void noteContents(Lookups &Seen, llvm::StringRef Path, llvm::StringRef Text) {
  noteLookup(Seen, SMEM_SAW_CONTENTS, smem_digest_of(Text.data(), Text.size()).hex + Path);
}

void noteStatus(Lookups &Seen, const llvm::Twine &Path, const llvm::ErrorOr<vfs::Status> &Found) {
  const std::error_code Error = Found.getError();
  if (Error == std::errc::no_such_file_or_directory || Error == std::errc::not_a_directory)
    noteLookup(Seen, SMEM_SAW_NOTHING, Path);
  else if (Found)
    noteLookup(Seen, Found->isDirectory() ? SMEM_SAW_FOLDER : SMEM_SAW_FILE, Path);
  else
    Seen.TellAll = false;
}

// It was opened before the watch began, and may be mapped. So it is noted before and after the
// compile: an edit in between leaves two records, which cannot both hold.
void noteMainFile(clang::CompilerInstance &Compiler, Lookups &Seen) {
  const clang::SourceManager &Sources = Compiler.getSourceManager();
  const auto Main = Sources.getFileEntryRefForID(Sources.getMainFileID());
  Seen.TellAll &= bool(Main);
  if (!Main) return;
  const llvm::StringRef Input = Compiler.getFrontendOpts().Inputs[0].getFile();
  noteLookup(Seen, SMEM_SAW_FILE, Input);
  if (!Sources.isFileOverridden(&Main->getFileEntry()))
    noteContents(Seen, Input, Sources.getBufferData(Sources.getMainFileID()));
}

struct WatchedFile final : vfs::File {
  WatchedFile(std::unique_ptr<File> Real, std::string Path, std::shared_ptr<Lookups> Seen)
      : Real(std::move(Real)), Path(std::move(Path)), Seen(std::move(Seen)) {}
  llvm::ErrorOr<vfs::Status> status() override { return Real->status(); }
  llvm::ErrorOr<std::string> getName() override { return Real->getName(); }
  std::error_code close() override { return Real->close(); }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  getBuffer(const llvm::Twine &Name, int64_t Size, bool EndsInNull, bool) override {
    // Not mapped, so that the text stays the one that was noted.
    auto Buffer = Real->getBuffer(Name, Size, EndsInNull, /*IsVolatile=*/true);
    if (Buffer) noteContents(*Seen, Path, (*Buffer)->getBuffer());
    Seen->TellAll &= bool(Buffer);
    return Buffer;
  }
  std::unique_ptr<File> Real;
  std::string Path;
  std::shared_ptr<Lookups> Seen;
};

struct WatchedFiles final : vfs::ProxyFileSystem {
  WatchedFiles(llvm::IntrusiveRefCntPtr<FileSystem> Real, std::shared_ptr<Lookups> Seen)
      : ProxyFileSystem(std::move(Real)), Seen(std::move(Seen)) {}
  llvm::ErrorOr<vfs::Status> status(const llvm::Twine &Path) override {
    auto Found = ProxyFileSystem::status(Path);
    noteStatus(*Seen, Path, Found);
    return Found;
  }
  bool exists(const llvm::Twine &Path) override { return bool(status(Path)); }
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine &Path) override {
    auto Opened = ProxyFileSystem::openFileForRead(Path);
    noteStatus(*Seen, Path, Opened ? (*Opened)->status() : Opened.getError());
    if (!Opened) return Opened;
    return std::make_unique<WatchedFile>(std::move(*Opened), Path.str(), Seen);
  }
  vfs::directory_iterator dir_begin(const llvm::Twine &Folder, std::error_code &Error) override {
    Seen->TellAll = false;
    return ProxyFileSystem::dir_begin(Folder, Error);
  }
  std::shared_ptr<Lookups> Seen;
};

struct ClockWatcher final : clang::PPCallbacks {
  explicit ClockWatcher(std::shared_ptr<Lookups> Seen) : Seen(std::move(Seen)) {}
  void MacroExpands(const clang::Token &Name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *) override {
    const clang::IdentifierInfo *Macro = Name.getIdentifierInfo();
    if (Macro->isStr("__DATE__") || Macro->isStr("__TIME__") || Macro->isStr("__TIMESTAMP__"))
      Seen->TellAll = false;
  }
  std::shared_ptr<Lookups> Seen;
};

} // namespace

std::shared_ptr<Lookups> watchLookups(clang::CompilerInstance &Compiler) {
  auto Seen = std::make_shared<Lookups>();
  clang::FileManager &Files = Compiler.getFileManager();
  const clang::HeaderSearchOptions &Search = Compiler.getHeaderSearchOpts();
  Seen->TellAll = Search.VFSOverlayFiles.empty() && !Compiler.getLangOpts().Modules &&
                  Compiler.getPreprocessorOpts().ImplicitPCHInclude.empty();
  // Clang has already dropped the folders that were not there, and remembers which.
  for (const auto &Entry : Search.UserEntries) {
    noteLookup(*Seen,
               Files.getOptionalDirectoryRef(Entry.Path) ? SMEM_SAW_FOLDER : SMEM_SAW_NOTHING,
               Entry.Path);
    Seen->TellAll &= Entry.IgnoreSysRoot || Search.Sysroot == "/" || Search.Sysroot.empty();
  }
  noteMainFile(Compiler, *Seen);
  Files.setVirtualFileSystem(
      llvm::makeIntrusiveRefCnt<WatchedFiles>(Files.getVirtualFileSystemPtr(), Seen));
  Compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(Seen));
  return Seen;
}

void writeLookups(clang::CompilerInstance &Compiler, Lookups &Seen, const char *Path) {
  noteMainFile(Compiler, Seen);
  if (!Seen.TellAll) return;
  dl_iterate_phdr(
      [](dl_phdr_info *Loaded, size_t, void *Into) {
        if (*Loaded->dlpi_name == '/')
          noteLookup(*static_cast<Lookups *>(Into), SMEM_SAW_LIBRARY, Loaded->dlpi_name);
        return 0;
      },
      &Seen);
  noteLookup(Seen, SMEM_SAW_NO_MORE, "");
  std::string All;
  for (const std::string &Record : Seen.Records) All += Record + '\0';
  if (FILE *Out = fopen(Path, "we")) {
    (void)fwrite(All.data(), 1, All.size(), Out);
    (void)fclose(Out);
  }
}

} // namespace smem
