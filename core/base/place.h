// Places in the source, and the numbers by which the core names the parts of a kernel.
#ifndef SMEM_BASE_PLACE_H
#define SMEM_BASE_PLACE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t smem_id;
#define SMEM_NONE UINT32_MAX

typedef struct smem_place {
  const char *file;
  unsigned line, column;
  const char *function;            // as the user wrote it
  bool in_library;                 // a system header, or a library's namespace
  const struct smem_place *caller; // the call through which the kernel got here, or null
} smem_place;

#endif
