// What the compiler may do with a statement of inline assembly and with its registers.
#ifndef SMEM_PLUGIN_DEVICE_IMPORT_REGISTERS_H
#define SMEM_PLUGIN_DEVICE_IMPORT_REGISTERS_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace llvm {
class CallInst;
} // namespace llvm

namespace smem {

// See `is_removable` and `overlaps` in smem_call.
bool isRemovable(const llvm::CallInst &Assembly);
llvm::SmallVector<uint64_t> overlapsOf(const llvm::CallInst &Assembly, unsigned Outputs);

} // namespace smem

#endif
