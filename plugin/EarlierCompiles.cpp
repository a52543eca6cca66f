// A compile is not told of the other architectures, so they are read from the driver's command
// line. The list is a temporary file named after the driver's process, which the last compile
// removes.
#include "EarlierCompiles.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace smem {

static std::string contentsOf(const Twine &Path) {
  const auto Buffer = MemoryBuffer::getFileAsStream(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

// In the order in which the driver compiles them.
static std::set<StringRef> architecturesIn(StringRef CommandLine) {
  std::set<StringRef> All;
  for (StringRef Argument : split(CommandLine, '\0')) {
    const bool Removes = Argument.consume_front("--no-");
    if (!Removes && !Argument.consume_front("--")) continue;
    if (!Argument.consume_front("cuda-gpu-arch=") && !Argument.consume_front("offload-arch="))
      continue;
    for (const StringRef Name : split(Argument, ','))
      if (!Removes)
        All.insert(Name);
      else if (Name == "all")
        All.clear();
      else
        All.erase(Name);
  }
  return All;
}

// Process numbers are reused; together with the time of its start, one names a single process.
static StringRef startTimeIn(StringRef Status) {
  constexpr size_t FieldAfterName = 19;
  SmallVector<StringRef, 64> Fields;
  Status.rsplit(") ").second.split(Fields, ' ');
  return Fields.size() > FieldAfterName ? Fields[FieldAfterName] : "";
}

// Negative unless it is a plain file of this user's, since anyone can write to the folder.
static int openOwnFile(const std::string &Path, int Flags) {
  const int File = open(Path.c_str(), Flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  struct stat Status{};
  if (File < 0 || (fstat(File, &Status) == 0 && S_ISREG(Status.st_mode) &&
                   Status.st_uid == geteuid() && Status.st_nlink == 1))
    return File;
  close(File);
  return -1;
}

EarlierCompiles::EarlierCompiles(StringRef Architecture) {
  const std::string Number = std::to_string(getppid());
  const std::string Driver = "/proc/" + Number;
  if (!sys::fs::equivalent(Driver + "/exe", "/proc/self/exe")) return;
  const std::string CommandLine = contentsOf(Driver + "/cmdline");
  const std::set<StringRef> All = architecturesIn(CommandLine);
  if (All.size() < 2 || !All.count(Architecture)) return;
  IsLast = Architecture == *All.rbegin();

  SmallString<128> Name;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Name);
  sys::path::append(Name, "smem-shown-" + Number + "-" + startTimeIn(contentsOf(Driver + "/stat")));
  Path = Name.str();
  const int File = openOwnFile(Path, O_RDONLY);
  if (File < 0) return;
  for (uint64_t Hash = 0; read(File, &Hash, sizeof Hash) == sizeof Hash;) Earlier.insert(Hash >> 1);
  close(File);
}

bool EarlierCompiles::showed(StringRef Finding) {
  const uint64_t Hash = xxh3_64bits(Finding);
  if (Earlier.contains(Hash >> 1)) return true; // the set reserves the largest values
  Own.push_back(Hash);
  return false;
}

void EarlierCompiles::finish(bool Failed) const {
  if (Path.empty()) return;
  if (IsLast || Failed) {
    unlink(Path.c_str());
  } else if (!Own.empty()) {
    const int File = openOwnFile(Path, O_WRONLY | O_CREAT | O_APPEND);
    if (File < 0) return;
    if (write(File, Own.data(), Own.size() * sizeof(uint64_t)) < 0) unlink(Path.c_str());
    close(File);
  }
}

} // namespace smem
