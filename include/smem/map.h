// Chunk maps for code generators and tools: the same arithmetic that device code uses.
#ifndef SMEM_MAP_H
#define SMEM_MAP_H

#include "error.h"
#include "map_arithmetic.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SMEM_MAP_MAX_DIGITS = 16, SMEM_MAP_MAX_SWIZZLES = 4 };

typedef enum {
  SMEM_MAP_LINEAR,
  SMEM_MAP_CONTIGUOUS,
  SMEM_MAP_TILED2D,
  SMEM_MAP_RESHAPE,
} smem_map_kind;

typedef struct {
  bool of_rank;     // otherwise of the local index
  unsigned ordinal; // 0 for the least significant
  smem_digit shape;
} smem_map_digit;

typedef struct {
  int bits, base, shift;
} smem_swizzle;

// A plain value: `smem_map map = {.kind = SMEM_MAP_LINEAR, .width = 2};`
typedef struct {
  smem_map_kind kind;
  unsigned width; // of a run, or of tiled2d's row

  // For a reshape: the digits in the order of the layout, the one that varies fastest first.
  unsigned offset, digit_count;
  smem_map_digit digits[SMEM_MAP_MAX_DIGITS];

  unsigned swizzle_count; // applied in order
  smem_swizzle swizzles[SMEM_MAP_MAX_SWIZZLES];
} smem_map;

// Those who divide the object: a block's shape, or {count, 1, 1} for lanes or warp tiles.
typedef struct {
  unsigned x, y, z;
} smem_members;

// Member `rank` reaches an element with local index `i`.
typedef struct {
  unsigned rank, i;
} smem_owner;

#define SMEM_NO_OWNER 0xffffffffu

// Reads a map as it is written in CUDA C++, with or without `smem::`:
//   swizzle<3, 0, 3>(linear(2))
//   reshape(index_digit(2), rank_digit(4).padded(5).reversed()).offset(8)
// It does not validate the map.
bool smem_map_parse(const char *text, smem_map *map, smem_error *error);

// Whether the parameters are valid and suit the members. Such a map never gives an element twice.
// If `elements` is not 0, every chunk must also lie inside an object of that many.
bool smem_map_validate(const smem_map *map, smem_members members, unsigned elements,
                       smem_error *error);

// The member's element for local index `i`. False if it has none, or the map is invalid.
// With tiled2d, `i` runs along the member's columns and then down its rows.
bool smem_map_index(const smem_map *map, smem_members members, unsigned rank, unsigned i,
                    unsigned *index);

// The same for c(i, j), which only tiled2d has.
bool smem_map_index2d(const smem_map *map, smem_members members, unsigned rank, unsigned i,
                      unsigned j, unsigned *index);

// The chunk's `size()` in an object of `elements`; 0 if the map is invalid.
unsigned smem_map_size(const smem_map *map, smem_members members, unsigned rank, unsigned elements);

// Validates the map, and fills one entry for each element. One that nobody owns has the rank
// SMEM_NO_OWNER.
bool smem_map_owners(const smem_map *map, smem_members members, unsigned elements,
                     smem_owner *owners, smem_error *error);

#ifdef __cplusplus
}
#endif

#endif
