// Names parts of a kernel as its author would.
#ifndef SMEM_KERNEL_DESCRIBE_H
#define SMEM_KERNEL_DESCRIBE_H

#include "base/arena.h"
#include "kernel/kernel.h"

// "tile[0][1]" or "list.score[3]": the element that holds that byte, which may lie outside.
const char *smem_describe_element(smem_arena *arena, const smem_object *object, int64_t offset);

#endif
