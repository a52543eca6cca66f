// The arithmetic of the chunk maps, in C, for both the core and device code.
//
// A map gives member `rank` of `count` members an element for each local index `i`. For each map,
// `_valid` says whether its parameters are usable, `_defines` whether it has an element for `i`,
// `_index` which one, and `_size` how many of an object's `elements` the member owns. Where the
// first two hold, nothing wraps around. The proof reads this code as it is inlined, so it keeps to
// 32-bit sums, products and quotients, and joins conditions with & instead of branching.
#ifndef SMEM_MAP_ARITHMETIC_H
#define SMEM_MAP_ARITHMETIC_H

#ifndef __cplusplus
#include <stdbool.h>
#endif

#if defined(__CUDA__) && defined(__clang__)
#define SMEM_ARITHMETIC __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define SMEM_ARITHMETIC __host__ __device__ __forceinline__
#else
#define SMEM_ARITHMETIC static inline
#endif

// Bounds a run's width, a row's length and a local index. Times 1,024 members it is the next limit.
#define SMEM_MAP_MAX_EXTENT (1u << 20)
// Bounds each term of an index.
#define SMEM_MAP_MAX_ELEMENTS (1u << 30)

SMEM_ARITHMETIC bool smem_width_valid(unsigned width) {
  return (width >= 1) & (width <= SMEM_MAP_MAX_EXTENT);
}

// How much of the run of `width` elements from `first` lies below `end`.
SMEM_ARITHMETIC unsigned smem_run_below(unsigned first, unsigned width, unsigned end) {
  if (end <= first) return 0;
  return end - first < width ? end - first : width;
}

SMEM_ARITHMETIC bool smem_linear_defines(unsigned i) { return i < SMEM_MAP_MAX_EXTENT; }

SMEM_ARITHMETIC unsigned smem_linear_index(unsigned width, unsigned count, unsigned rank,
                                           unsigned i) {
  return i % width + i / width * width * count + rank * width;
}

SMEM_ARITHMETIC unsigned smem_linear_size(unsigned width, unsigned count, unsigned rank,
                                          unsigned elements) {
  unsigned round = width * count;
  return elements / round * width + smem_run_below(rank * width, width, elements % round);
}

SMEM_ARITHMETIC bool smem_contiguous_defines(unsigned width, unsigned i) { return i < width; }

SMEM_ARITHMETIC unsigned smem_contiguous_index(unsigned width, unsigned rank, unsigned i) {
  return rank * width + i;
}

SMEM_ARITHMETIC unsigned smem_contiguous_size(unsigned width, unsigned count, unsigned rank,
                                              unsigned elements) {
  // The first case is only there to fold to a constant.
  return width * count <= elements ? width : smem_run_below(rank * width, width, elements);
}

// A thread at (x, y) in a block of `width` by `height` threads.
typedef struct {
  unsigned x, y, width, height;
} smem_position;

SMEM_ARITHMETIC unsigned smem_tiled2d_column(smem_position at, unsigned i) {
  return i * at.width + at.x;
}

SMEM_ARITHMETIC unsigned smem_tiled2d_row(smem_position at, unsigned j) {
  return j * at.height + at.y;
}

SMEM_ARITHMETIC bool smem_tiled2d_defines(unsigned row, smem_position at, unsigned i, unsigned j) {
  unsigned long long row_start = (unsigned long long)smem_tiled2d_row(at, j) * row;
  unsigned column = smem_tiled2d_column(at, i);
  return (i < SMEM_MAP_MAX_EXTENT) & (j < SMEM_MAP_MAX_EXTENT) & (column < row) &
         (row_start < SMEM_MAP_MAX_ELEMENTS);
}

SMEM_ARITHMETIC unsigned smem_tiled2d_index(unsigned row, smem_position at, unsigned i,
                                            unsigned j) {
  return smem_tiled2d_row(at, j) * row + smem_tiled2d_column(at, i);
}

SMEM_ARITHMETIC unsigned smem_tiled2d_columns(unsigned row, smem_position at) {
  return smem_linear_size(1, at.width, at.x, row);
}

// Whole rows only.
SMEM_ARITHMETIC unsigned smem_tiled2d_rows(unsigned row, smem_position at, unsigned elements) {
  return smem_linear_size(1, at.height, at.y, elements / row);
}

// A single local index k stands for (k % pitch, k / pitch). Never zero.
SMEM_ARITHMETIC unsigned smem_tiled2d_pitch(unsigned row, smem_position at) {
  unsigned columns = smem_tiled2d_columns(row, at);
  return columns + (columns == 0);
}

SMEM_ARITHMETIC unsigned smem_tiled2d_size(unsigned row, smem_position at, unsigned elements) {
  unsigned has_partial_row = elements / row % at.height == at.y;
  return smem_tiled2d_columns(row, at) * smem_tiled2d_rows(row, at, elements) +
         has_partial_row * smem_tiled2d_columns(elements % row, at);
}

// One digit of a reshape. It counts to `extent`; only values below `kept` have an element; and it
// takes `room` places in the layout.
typedef struct {
  unsigned extent, kept, room;
  bool reversed;
} smem_digit;

SMEM_ARITHMETIC bool smem_digit_valid(smem_digit digit) {
  return (digit.kept >= 1) & (digit.kept <= digit.extent) & (digit.kept <= digit.room);
}

// Whether `product` may take one more extent or room.
SMEM_ARITHMETIC bool smem_product_fits(unsigned product, unsigned factor) {
  return (unsigned long long)product * factor <= SMEM_MAP_MAX_ELEMENTS;
}

SMEM_ARITHMETIC bool smem_offset_valid(unsigned offset) { return offset <= SMEM_MAP_MAX_ELEMENTS; }

// The digit's value in `number`; `weight` is the product of the less significant extents. The
// most significant digit does not wrap, so that too large a number is not kept.
SMEM_ARITHMETIC unsigned smem_digit_value(smem_digit digit, unsigned number, unsigned weight,
                                          bool most_significant) {
  return most_significant ? number / weight : number / weight % digit.extent;
}

SMEM_ARITHMETIC bool smem_digit_defines(smem_digit digit, unsigned value) {
  return value < digit.kept;
}

// What the digit adds to the index; `stride` is the product of the rooms laid out before it.
SMEM_ARITHMETIC unsigned smem_digit_term(smem_digit digit, unsigned value, unsigned stride) {
  return (digit.reversed ? digit.kept - 1 - value : value) * stride;
}

// Each changed bit depends only on a bit to one side of it, so a valid swizzle is a permutation.
#define SMEM_SWIZZLE_VALID(bits, base, shift)                                                      \
  ((bits) >= 0 && (bits) <= 30 && (base) >= 0 && (base) <= 30 - (bits) && (shift) >= -(base) &&    \
   (shift) <= 30 - (bits) - (base) && ((shift) != 0 || (bits) == 0))

SMEM_ARITHMETIC unsigned smem_swizzle_index(int bits, int base, int shift, unsigned index) {
  return index ^ ((index >> (base + shift) & ((1u << bits) - 1)) << base);
}

#endif
