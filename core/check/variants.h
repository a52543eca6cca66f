// A kernel's cluster and the boxes of its tensor maps are set by the host, and each proof needs
// them as numbers. So there is a copy of the kernel for each way in which its launches set them.
#ifndef SMEM_CHECK_VARIANTS_H
#define SMEM_CHECK_VARIANTS_H

#include "check/attempt.h"

typedef struct {
  const smem_kernel *kernel; // with the same instruction numbers, and only the launches concerned
  const char *read;          // what was taken from those launches, or null
  const char *guessed;       // what they do not tell, and is a condition of the verdict; or null
} variant;

typedef SMEM_LIST(variant) variants;

// At least one. Uses the task's kernel, options and budget.
variants find_variants(const task *whole);

#endif
