#include "layout/gpus.h"

#include "smem/layout.h"

#include <string.h>

unsigned smem_next_gpu(unsigned gpu) {
  while (++gpu <= SMEM_LAST_GPU)
    if (smem_block_limit(gpu)) return gpu;
  return 0;
}

size_t smem_gpus_of(const smem_options *options, unsigned architecture, bool specific,
                    uint16_t gpus[SMEM_MOST_GPUS]) {
  if (options->gpu_count) {
    memcpy(gpus, options->gpus, options->gpu_count * sizeof *gpus);
    return options->gpu_count;
  }
  size_t count = 0;
  gpus[count++] = (uint16_t)architecture;
  for (unsigned gpu = smem_next_gpu(architecture); gpu && !specific && count < SMEM_MOST_GPUS;
       gpu = smem_next_gpu(gpu))
    gpus[count++] = (uint16_t)gpu;
  return count;
}
