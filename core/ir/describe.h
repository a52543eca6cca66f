// Names parts of a kernel as its author would.
#ifndef SMEM_IR_DESCRIBE_H
#define SMEM_IR_DESCRIBE_H

#include "base/arena.h"
#include "ir/kernel.h"

// "tile[0][1]" or "list.score[3]": the element that holds that byte, which may lie outside.
const char *smem_describe_element(smem_arena *arena, const smem_object *object, int64_t offset);

// The same for an access of that size, which names no field of a structure that it covers.
const char *smem_describe_bytes(smem_arena *arena, const smem_object *object, int64_t offset,
                                uint64_t size);

// Whether the object's type has no member at that byte.
bool smem_is_padding(const smem_object *object, int64_t offset);

// The shape that is left when all subscripts are applied; null if the object has no shape.
const smem_shape *smem_element_shape(const smem_object *object);

// "(1,0,0)": the index of the thread with that row-major rank.
const char *smem_describe_thread(smem_arena *arena, const unsigned block[3], unsigned rank);

#endif
