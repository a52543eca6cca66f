// Splits a launch whose cluster is one of a few constants into a launch for each.
#ifndef SMEM_CHECK_ALTERNATIVES_H
#define SMEM_CHECK_ALTERNATIVES_H

#include "base/arena.h"
#include "ir/kernel.h"

typedef SMEM_LIST(smem_launch) launch_list;

// Just the launch itself, if its cluster is constant or is not known.
launch_list split_by_cluster(smem_arena *arena, const smem_launch *launch);

#endif
