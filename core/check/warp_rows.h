// Host code that is not followed often gives the warp's size as a block's width. The kernel then
// has a warp in each row, and mostly as many rows as its launch bounds allow. Trying that block
// first spares a template the search for a block in each instantiation. It is a guess: a proof in
// it has it for a condition, and a fault in it counts only if other blocks have it too.
#ifndef SMEM_CHECK_WARP_ROWS_H
#define SMEM_CHECK_WARP_ROWS_H

#include "check/progress.h"

// False if the launch in hand tells its block, or if the kernel is not of that kind.
bool find_warp_rows(const strategy *s, smem_condition *rows);

// Tries rows of at most a warp, of just one, and then that block. Each condition admits the block,
// so none is degenerate. `result` is left alone on failure.
bool proves_in_warp_rows(const strategy *s, scenario informed, proof *result);

#endif
