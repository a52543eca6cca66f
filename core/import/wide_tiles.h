// What the model of wide tiles shares with its check.
#ifndef SMEM_IMPORT_WIDE_TILES_H
#define SMEM_IMPORT_WIDE_TILES_H

#include "import/builder.h"

// A collective in which the last warp to arrive goes on alone, and the first stands for it.
typedef struct smem_lone_part {
  const struct smem_lone_part *previous;
  smem_id meeting; // the barrier before it
  smem_id rank;    // of the thread in its block
  smem_id is_last;
  uint64_t threads; // of the tile
} smem_lone_part;

bool smem_is_tile_scratch(const smem_builder *b, smem_id address);

// Makes each collective unmodelled in which it may matter which warp is the last.
void smem_check_lone_parts(smem_builder *b, const bool *needed);

#endif
