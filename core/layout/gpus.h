// The real GPUs that can run a compile's code, each as its compute capability: 89 for sm_89.
#ifndef SMEM_LAYOUT_GPUS_H
#define SMEM_LAYOUT_GPUS_H

#include "base/options.h"

#ifdef __cplusplus
extern "C" {
#endif

// The least GPU above `gpu` whose limits are known, or 0.
unsigned smem_next_gpu(unsigned gpu);

// Those of `gpus=`. Without it, the architecture's own GPU and, unless the architecture is
// `specific` (sm_90a), each later one. Returns their number, which is at least 1.
size_t smem_gpus_of(const smem_options *options, unsigned architecture, bool specific,
                    uint16_t gpus[SMEM_MOST_GPUS]);

#ifdef __cplusplus
}
#endif

#endif
