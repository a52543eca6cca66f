// Where shared memory lies among the generic addresses. The hardware does not say, and no result
// depends on it; the trace and the interpreter agree so that their values can be compared.
#ifndef SMEM_IR_ADDRESS_SPACE_H
#define SMEM_IR_ADDRESS_SPACE_H

#include <stdint.h>

// The generic form of a shared address is that address plus this.
#define SMEM_SHARED_WINDOW (UINT64_C(1) << 56)

#endif
