// Host variables, fields and getters that only ever hold what the CUDA runtime says of a GPU.
#ifndef SMEM_LAUNCH_GPU_FACT_H
#define SMEM_LAUNCH_GPU_FACT_H

#include "ir/opcodes.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SMEM_FACT_UNSET,    // nothing, or a constant below 1, which marks an entry that is not filled yet
  SMEM_FACT_CONSTANT, // a fact only together with an equal answer
  SMEM_FACT_ANSWER,
  SMEM_FACT_LOST,
} smem_fact_kind;

// The value is constant + per_major * major + per_minor * minor, of the compute capability.
typedef struct {
  smem_fact_kind kind;
  int32_t constant, per_major, per_minor;
} smem_gpu_fact;

smem_gpu_fact smem_fact_of_constant(int64_t value);
smem_gpu_fact smem_fact_of_attribute(int64_t attribute); // a cudaDeviceAttr
smem_gpu_fact smem_fact_of_property(const char *name);   // a field of cudaDeviceProp
smem_gpu_fact smem_fact_of_operation(smem_op op, smem_gpu_fact a, smem_gpu_fact b);
// Of a place that may hold either.
smem_gpu_fact smem_fact_of_either(smem_gpu_fact a, smem_gpu_fact b);

#ifdef __cplusplus
}
#endif

#endif
