// Two objects that share their bytes have one address, which the kernel must not be able to tell.
#ifndef SMEM_CHECK_COMPARED_H
#define SMEM_CHECK_COMPARED_H

#include "ir/addresses.h"

// Takes the objects whose addresses may be compared with each other out of `may_share`, which is as
// for smem_place_objects.
void keep_compared_apart(smem_arena *arena, const smem_addresses *addresses, bool *may_share);

#endif
