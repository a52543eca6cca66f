// Calls of constexpr functions that are not followed, such as long tables of tunings. Where the
// arguments turn out to be constants, Clang evaluates them.
#ifndef SMEM_PLUGIN_HOST_CONSTANTCALLS_H
#define SMEM_PLUGIN_HOST_CONSTANTCALLS_H

#include "host/Index.h"

#include <map>

namespace smem::host {

class ConstantCalls {
public:
  explicit ConstantCalls(Index &Functions) : Functions(Functions) {}

  // Whether it takes integers alone, and means the same in the host pass.
  bool canEvaluate(Function &Callee);
  // Null if the call is no constant expression.
  const clang::APValue *resultOf(Function &Callee, std::vector<uint64_t> Arguments);

private:
  Index &Functions;
  llvm::DenseMap<const Function *, bool> Suitable;
  std::map<std::pair<const Function *, std::vector<uint64_t>>, clang::APValue> Results;
};

} // namespace smem::host

#endif
