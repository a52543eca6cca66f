// What the proof of a kernel needs to know of its arguments.
#ifndef SMEM_CHECK_ARGUMENTS_H
#define SMEM_CHECK_ARGUMENTS_H

#include "ir/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

// Sets `is_idle` in the kernel's own `params`, so that the host code behind those is not read.
void smem_mark_idle_params(const smem_kernel *kernel, smem_param *params);

// False for a kernel without shared memory whose code alone shows that there is nothing to find.
bool smem_needs_launches(const smem_kernel *kernel);

#ifdef __cplusplus
}
#endif

#endif
