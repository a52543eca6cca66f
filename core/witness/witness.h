// Finds real faults by running one block of the kernel IR on chosen inputs. The proof says where
// it failed; only a run turns that into a definite finding.
#ifndef SMEM_WITNESS_WITNESS_H
#define SMEM_WITNESS_WITNESS_H

#include "base/options.h"
#include "witness/picture.h"

// A value that the solver believes to lead to a fault.
typedef struct {
  // SMEM_OP_BLOCK_DIM, _BLOCK_IDX, _GRID_DIM: `index` is the axis. SMEM_OP_PARAM: the parameter.
  // SMEM_OP_INPUT: an instruction of the launch. SMEM_OP_LOAD: a load from global memory.
  smem_op op;
  smem_id index;
  smem_id thread; // for a load, the rank of the thread that gets the value; SMEM_NONE for all
  uint64_t value;
} smem_hint;

typedef SMEM_LIST(smem_hint) smem_hints;

typedef struct {
  const smem_kernel *kernel;
  const smem_options *options;
  const bool *checked;       // for each object: whether faults on it are reported
  const smem_launch *launch; // the runs are possible under this launch; null if there is none
  unsigned block[3];         // the shape to use; 0 where the search may choose
  uint32_t tags;             // bit N asks for findings of smem_tag N
  const smem_hints *leads;   // each is tried before the search's own guesses
  size_t lead_count;
  bool thorough;   // the proof failed, so a fault is likely and worth many runs
  bool leads_only; // an earlier search has tried the guesses
} smem_search;

// Adds worded findings, one for each cause that `findings` lacks: SMEM_TAG_RACE, _SAME_VALUE,
// _LOCKSTEP, _DIVERGENCE, _BOUNDS, _UNINIT, _RELEASED, _UNIFORM and _MAP. `arena` is guarded.
void smem_find_witnesses(smem_arena *arena, const smem_search *search, smem_findings *findings);

// Runs the block once. Adds SMEM_TAG_BANK findings if `search->tags` asks for them, and pictures
// unless `pictures` is null.
void smem_survey(smem_arena *arena, const smem_search *search, smem_findings *findings,
                 smem_pictures *pictures);

#endif
