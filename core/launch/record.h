// Turns the values at a launch into the self-contained smem_launch that the proof reads.
#ifndef SMEM_LAUNCH_RECORD_H
#define SMEM_LAUNCH_RECORD_H

#include "launch/path.h"

#ifdef __cplusplus
extern "C" {
#endif

// A launch whose ids are host values.
typedef struct {
  const smem_host_path *path;
  smem_id grid[3], block[3], dynamic_bytes;
  uint32_t argument_count;
  const smem_argument *arguments;
  const smem_place *place;
} smem_host_launch;

// The launches of one kernel.
typedef struct {
  SMEM_LIST(smem_launch) launches;
  bool unseen;
} smem_launch_set;

// Adds the launch, allocated in the guarded arena `keep`, unless the set has its like. A block
// that is a choice among constants gives one launch for each. Past a limit the set is `unseen`.
void smem_record_launch(smem_host_values *values, const smem_host_launch *launch, smem_arena *keep,
                        smem_launch_set *set);

#ifdef __cplusplus
}
#endif

#endif
