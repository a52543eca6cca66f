// The condition under which host code gets to a point: a list of 1-bit values that all hold.
#ifndef SMEM_LAUNCH_PATH_H
#define SMEM_LAUNCH_PATH_H

#include "launch/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Paths are immutable and share their beginnings. Null is a point that is never reached.
typedef struct smem_host_path {
  const struct smem_host_path *before; // null for the start, which has no fact
  smem_id fact;
  uint32_t length;
} smem_host_path;

const smem_host_path *smem_host_path_start(smem_host_values *values);
const smem_host_path *smem_host_path_assume(smem_host_values *values, const smem_host_path *path,
                                            smem_id condition);

// Joins two paths that exclude each other. On the result, `came_from_a` tells them apart.
const smem_host_path *smem_host_path_join(smem_host_values *values, const smem_host_path *a,
                                          const smem_host_path *b, smem_id *came_from_a);

#ifdef __cplusplus
}
#endif

#endif
