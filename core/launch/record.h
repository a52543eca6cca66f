// Turns the values at a launch into the self-contained smem_launch that the proof reads.
#ifndef SMEM_LAUNCH_RECORD_H
#define SMEM_LAUNCH_RECORD_H

#include "launch/path.h"

#ifdef __cplusplus
extern "C" {
#endif

// The launches of one kernel, or the calls of one host function. A call has no use for its shape,
// and numbers its arguments as the generated code does.
typedef struct {
  SMEM_LIST(smem_launch) launches;
  bool unseen;
  bool is_unreached;     // as in smem_kernel
  bool passes_variables; // a pointer argument may be the address of a __device__ variable
  const char *tables;    // the names that were taken to describe the GPU, or null
  uint64_t most_opted_in;
  unsigned opting_entries; // the entry points that opt in
} smem_launch_set;

// The host opts in to so many dynamic bytes, or fewer.
void smem_note_opt_in(smem_launch_set *set, uint64_t bytes, unsigned new_entries);
void smem_note_table(smem_launch_set *set, const char *name, smem_arena *keep);
// Adds a copy, unless the set has its like.
void smem_add_launch(smem_launch launch, smem_arena *keep, smem_launch_set *set);
// The kernel then points into the set.
void smem_give_launches(smem_launch_set *set, smem_kernel *kernel);

// For each of a call's instructions, a value with inputs and unknowns of its own.
const smem_id *smem_import_call(smem_host_values *values, const smem_launch *call);

// Adds a launch whose ids are host values, and whose condition is the path, unless the set has its
// like. It is allocated in the guarded arena `keep`. A block that is a choice among constants gives
// one launch for each. Past a limit the set is `unseen`.
void smem_record_launch(smem_host_values *values, const smem_launch *launch,
                        const smem_host_path *path, smem_arena *keep, smem_launch_set *set);

#ifdef __cplusplus
}
#endif

#endif
