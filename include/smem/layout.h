// Shared-memory layouts for code generators: named arrays and tiles, their offsets and total, and
// the CUDA that declares and accesses them.
#ifndef SMEM_LAYOUT_H
#define SMEM_LAYOUT_H

#include "error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Shared addresses have 32 bits, so no size, offset or total passes the first.
#define SMEM_LAYOUT_MAX_BYTES UINT32_MAX
enum { SMEM_LAYOUT_MAX_OBJECTS = 4096, SMEM_LAYOUT_MAX_NAME = 255 };

typedef struct {
  const char *name; // in CUDA
  unsigned bytes, alignment;
} smem_element;

// By its Rust or CUDA name: "f32" or "float". Null if unknown. The result is never freed.
const smem_element *smem_element_named(const char *name);

typedef struct {
  const smem_element *element;
  bool is_tile;
  uint64_t width, height; // an array's length, and 1
  uint64_t padding;       // unused elements after each row of a tile
} smem_type;

// Reads `array<u32, 256>`, `tile<f32, 16, 8>` or, with padding, `tile<float, 32, 32, 1>`.
// `SharedArray` and `SharedTile` are the same, and `::` may stand before `<`.
bool smem_type_parse(const char *text, smem_type *type, smem_error *error);

typedef enum {
  SMEM_LAYOUT_PLAIN,     // __shared__, with each element's own alignment
  SMEM_LAYOUT_ANNOTATED, // SMEM_SHARED, aligned to 16
} smem_layout_style;

typedef struct {
  const char *name;
  smem_type type;
  uint64_t offset, bytes, alignment;
} smem_layout_object;

typedef struct smem_layout smem_layout;

// Null when memory is exhausted.
smem_layout *smem_layout_new(smem_layout_style style);
void smem_layout_free(smem_layout *layout);

// Each appends an object, and leaves the layout as it was if it fails. The name is copied; it must
// be a new identifier. `alignment` is a power of two, or 0 for the style's.
bool smem_layout_add(smem_layout *layout, const char *name, const smem_type *type,
                     uint64_t alignment, smem_error *error);
bool smem_layout_add_array(smem_layout *layout, const char *name, const char *element,
                           uint64_t length, smem_error *error);
bool smem_layout_add_tile(smem_layout *layout, const char *name, const char *element,
                          uint64_t width, uint64_t height, smem_error *error);

// Objects are null if there is no such one, and are valid until the layout is changed or freed.
size_t smem_layout_count(const smem_layout *layout);
const smem_layout_object *smem_layout_at(const smem_layout *layout, size_t index);
const smem_layout_object *smem_layout_find(const smem_layout *layout, const char *name);

// With the padding between objects: what ptxas reports for a kernel that declares and uses them.
uint64_t smem_layout_bytes(const smem_layout *layout);

// Whether the declarations are within the 48 KiB that static objects may have.
bool smem_layout_fits(const smem_layout *layout, smem_error *error);

// The most bytes, static and dynamic, that a block can have: pass 90 for sm_90. 0 if unknown.
unsigned smem_block_limit(unsigned architecture);

// These return a string for the caller to free(), or null on failure.

// One line for each object: "__shared__ float tile[8][16];\n" for width 16 and height 8.
char *smem_layout_declarations(const smem_layout *layout, smem_error *error);

// "tile[y][x]" or, with a null `y`, "array[x]". The subscripts are CUDA expressions, copied as is.
char *smem_layout_access(const smem_layout *layout, const char *name, const char *x, const char *y,
                         smem_error *error);

#ifdef __cplusplus
}
#endif

#endif
