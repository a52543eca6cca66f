// What the host sets for a Hopper kernel beside its block and arguments.
#ifndef SMEM_CHECK_SETTINGS_H
#define SMEM_CHECK_SETTINGS_H

#include "base/arena.h"
#include "ir/kernel.h"

// 0 stands for what is not known.
typedef struct {
  uint32_t cluster; // as for SMEM_CLUSTER_ARGUMENT
  uint32_t
      *boxes; // for each instruction: the bytes of an SMEM_OP_BOX, or of a parameter for their sum
} setting;

// `launch` may be null.
setting setting_of(smem_arena *arena, const smem_kernel *kernel, const smem_launch *launch);
// What `used` has beyond `known` is marked SMEM_GUESSED.
smem_kernel *with_setting(smem_arena *arena, const smem_kernel *kernel, setting used,
                          setting known);
// What `used` has beyond `known`, as a clause; or null.
const char *describe_setting(smem_arena *arena, const smem_kernel *kernel, setting used,
                             setting known);

// Whether it reaches or waits for other blocks of its cluster.
bool uses_peers(const smem_kernel *kernel);

#endif
