// Lets a caller see what each thread of a run does.
#ifndef SMEM_RUN_OBSERVER_H
#define SMEM_RUN_OBSERVER_H

#include "run/fault.h"

#include <stddef.h>

// What a run is given. The arrays last until the run ends.
typedef struct {
  unsigned block[3], grid[3], block_index[3];
  uint64_t dynamic_bytes;
  bool dynamic_known;      // else `dynamic_bytes` is merely as many as any target has
  const uint64_t *params;  // for each parameter: its bits, as the kernel sees them
  const uint64_t *objects; // for each object: its address in the shared address space
} smem_run_start;

// Why a value may not be what a GPU would compute. A guess is anything that is not modelled or not
// defined: an unknown instruction, a signed overflow, a bad shift or division, a read of what is
// unwritten or out of bounds, or a load whose predicate is false.
enum {
  SMEM_GUESSED_VALUE = 1 << 0,
  SMEM_GUESSED_PATH = 1 << 1, // a branch on a guess led here, and its sides have not met again
};

// Each thread's calls come in the order of its execution; those of different threads interleave.
// Any callback may be null.
typedef struct {
  // For each instruction. A wanted one is computed with all that it needs, under all the branches
  // that lead to it. Blocks that neither hold nor lead to one may be passed over.
  const bool *wanted;
  unsigned runs;       // at most so many; fewer where the inputs allow no more that differ
  uint64_t step_limit; // of each run; a step is about one addition in all the lanes of a warp

  void *context;
  // False refuses the run, which then neither counts nor ends.
  bool (*begins)(void *context, const smem_run_start *start);
  void (*enters)(void *context, unsigned rank, smem_id block, unsigned guesses);
  // Phis come after `enters`, all assigned at once. What waits for other threads comes after the
  // wait. `bits` is zero-extended, and 0 where there is no value.
  void (*executes)(void *context, unsigned rank, smem_id inst, uint64_t bits, unsigned guesses);
  void (*returns)(void *context, unsigned rank);
  // The faults include races, and those on objects that are not checked.
  void (*ends)(void *context, run_end end, const fault *faults, size_t fault_count);
} smem_observer;

#endif
