// The proof takes each access to happen where it is written. These are the places where the source
// lets the optimiser move one, and where the plugin has to take that freedom away.
#ifndef SMEM_CHECK_PINS_H
#define SMEM_CHECK_PINS_H

#include "ir/addresses.h"
#include "report/result.h"

// For a kernel that reaches an annotated object.
smem_pins smem_find_pins(smem_arena *arena, const smem_addresses *addresses);

#endif
