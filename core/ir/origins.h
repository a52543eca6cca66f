// The part of the address analysis that says which object and which claim a value derives from.
#ifndef SMEM_IR_ORIGINS_H
#define SMEM_IR_ORIGINS_H

#include "ir/addresses.h"

// Fills in each `origin`, once all else is known.
void smem_follow_origins(smem_arena *arena, smem_addresses *all);

#endif
