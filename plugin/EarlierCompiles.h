// The driver starts one compile for each GPU architecture, and stops at the first error. Warnings
// and remarks would be repeated, so each compile leaves the next a list of those that were shown.
#ifndef SMEM_PLUGIN_EARLIERCOMPILES_H
#define SMEM_PLUGIN_EARLIERCOMPILES_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace smem {

// Whatever goes wrong in here, the worst result is that a finding is shown again.
class EarlierCompiles {
public:
  explicit EarlierCompiles(llvm::StringRef Architecture);

  // True if one of them showed this finding. Otherwise the later ones will hear of it.
  bool showed(llvm::StringRef Finding);

  void finish(bool Failed) const;

private:
  std::string Path; // empty if this is the only architecture
  bool IsLast = false;
  llvm::DenseSet<uint64_t> Earlier;
  std::vector<uint64_t> Own;
};

} // namespace smem

#endif
