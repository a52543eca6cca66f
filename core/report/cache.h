// The entries of the command's cache: one file for each key, all in one folder. A file is replaced
// whole and begins with a digest of its key and its bytes, so neither a second writer nor damage
// can give a reader anything but what was once stored under that key.
#ifndef SMEM_REPORT_CACHE_H
#define SMEM_REPORT_CACHE_H

#include "base/arena.h"
#include "base/digest.h"

// Null if there is no sound entry. A null character follows the bytes. Marks the entry as used.
const char *smem_cache_get(smem_arena *arena, const char *folder, smem_digest key, size_t *length);

// A failure only loses the entry.
void smem_cache_put(const char *folder, smem_digest key, const char *bytes, size_t length);

#endif
