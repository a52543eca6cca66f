// The size of an array or tile.
#ifndef SMEM_LAYOUT_TYPES_H
#define SMEM_LAYOUT_TYPES_H

#include "smem/layout.h"

// Fails if the type is incomplete, empty or too large.
bool smem_type_bytes(const smem_type *type, uint64_t *bytes, smem_error *error);

// As smem_element_named, with an error.
const smem_element *smem_known_element(const char *name, smem_error *error);

#endif
