// An index so large that its address wraps around is undefined in C++, but passes a run-time check.
// The proof therefore follows the wrapped address of an annotated object, and so must a run.
#ifndef SMEM_CHECK_WRAPPING_H
#define SMEM_CHECK_WRAPPING_H

#include "ir/addresses.h"

// A copy of the kernel in which that is defined. Its instructions keep their numbers.
const smem_kernel *with_wrapping_addresses(smem_arena *arena, const smem_addresses *addresses);

#endif
