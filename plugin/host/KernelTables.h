// Constant arrays of kernels, as in `table[size - 1]<<<...>>>()`.
#ifndef SMEM_PLUGIN_HOST_KERNELTABLES_H
#define SMEM_PLUGIN_HOST_KERNELTABLES_H

#include "host/HostModule.h"

namespace smem::host {

// Turns each load from such an array into a choice among its entries.
void expandKernelTables(HostModule &Host, llvm::Function &Code);

} // namespace smem::host

#endif
