// Notes each path that a compile asks about and what it finds there (report/lookups.h).
#ifndef SMEM_PLUGIN_LOOKUPS_H
#define SMEM_PLUGIN_LOOKUPS_H

#include <memory>
#include <set>
#include <string>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace smem {

struct Lookups {
  std::set<std::string> Records;
  bool TellAll = true; // nothing else has shaped the compile
};

// Before the main file is entered.
std::shared_ptr<Lookups> watchLookups(clang::CompilerInstance &Compiler);

// A failure only keeps the compile out of the cache.
void writeLookups(clang::CompilerInstance &Compiler, Lookups &Seen, const char *Path);

} // namespace smem

#endif
